"""Ranges given from outside a model's code, as in the `[space]` table of an experiment."""

from collections.abc import Mapping
from dataclasses import fields, replace
from fnmatch import fnmatchcase
from typing import Any

from deap_hpo.errors import InputError, unknown
from deap_hpo.space.parameters import Choice, Parameter


def matches(name: str, pattern: str) -> bool:
    """A pattern is a name, or covers several with a star: `units_*`."""
    return name == pattern or fnmatchcase(name, pattern)


def overridden(name: str, declared: Parameter, overrides: Mapping[str, Any]) -> Parameter:
    """Apply what matches a name: a table changes fields, a list gives the choices, a value fixes it."""
    for pattern, override in overrides.items():
        if matches(name, pattern):
            try:
                declared = _apply(declared, override)
            except InputError as error:
                raise InputError(f"space.{pattern}: {error}") from None
    return declared


def _apply(declared: Parameter, override: Any) -> Parameter:
    if isinstance(override, Parameter):
        return override
    if isinstance(override, Mapping):
        keys = [field.name for field in fields(declared) if field.name != "when"]
        if stray := [key for key in override if key not in keys]:
            raise unknown("key", stray[0], keys)
        return replace(declared, **override)
    choice = Choice(override if isinstance(override, list) else [override])
    for value in choice.values:
        if isinstance(value, str) and value not in declared:  # numbers may go beyond a range; typos may not
            if isinstance(declared, Choice):
                raise unknown("value", value, map(str, declared.values))
            raise InputError(f"{value!r} is not a value of {declared}.")
    return choice
