"""What makes a run the same run, so that a resume cannot mix two different searches."""

import ast
import hashlib
import inspect
import json
import textwrap
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

from deap_hpo.errors import InputError

_SHOWN_DIFFERENCES = 10
_ABSENT = "(none)"


def source_fingerprint(function: Any) -> str:
    """Hash a function's, or an object's class's, code. Comments and layout do not count."""
    if isinstance(function, partial):
        bound = json.dumps(
            [function.args, function.keywords], sort_keys=True, default=lambda v: type(v).__name__
        )
        return _hash(source_fingerprint(function.func) + bound)
    target = inspect.unwrap(function if inspect.isroutine(function) else type(function))
    if getattr(target, "__name__", "") != "<lambda>":  # its source is the whole line, budget and all
        try:
            return text_fingerprint(inspect.getsource(target))
        except (OSError, TypeError, SyntaxError):  # typed at a prompt, or not written in Python
            pass
    methods = vars(target).values() if inspect.isclass(target) else [target]
    return _hash(repr([_essence(method.__code__) for method in methods if hasattr(method, "__code__")]))


def text_fingerprint(source: str) -> str:
    return _hash(ast.unparse(ast.parse(textwrap.dedent(source))))


def refuse_changes(folder: Path, stored: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    changes = list(_differences(stored, settings))
    if changes:
        more = [f"and {len(changes) - _SHOWN_DIFFERENCES} more"] if len(changes) > _SHOWN_DIFFERENCES else []
        listed = "".join(f"  {change}\n" for change in changes[:_SHOWN_DIFFERENCES] + more)
        raise InputError(
            f"{folder} holds a run with other settings:\n{listed}"
            "To continue it, undo the change. For a new run, choose another folder with --out (out=); "
            f"--start-from {folder} (start_from=) begins it from this one's best trials."
        )


def _differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        # A setting that only one release knows is no change. A parameter that only one space has is.
        for key in {**old, **new} if path.startswith("space") else [key for key in old if key in new]:
            yield from _differences(old.get(key, _ABSENT), new.get(key, _ABSENT), f"{path}{key}.")
    elif json.dumps(old) != json.dumps(new):
        yield f"{path[:-1]}: was {textwrap.shorten(str(old), 200)}, is now {textwrap.shorten(str(new), 200)}"


def _essence(code: CodeType) -> tuple[Any, ...]:
    constants = [
        _essence(value)
        if isinstance(value, CodeType)
        else sorted(map(repr, value))
        if isinstance(value, frozenset)
        else value
        for value in code.co_consts
    ]
    return code.co_code, code.co_names, constants


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
