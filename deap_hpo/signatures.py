"""Reads what a user's function takes."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """Leaves annotations unevaluated: they may name what is imported only for a type checker."""
    return inspect.signature(function, annotation_format=Format.STRING)
