"""Code and objects as JSON that changes when they do, and is the same in every process of one Python version.

Runs store these values and compare them on resume, so a change here must keep old ones valid.
"""

import ast
import hashlib
import inspect
import textwrap
from collections.abc import Mapping
from functools import partial
from pathlib import PurePath
from types import CodeType
from typing import Any

import numpy as np

from deap_hpo.space.parameters import Parameter
from deap_hpo.training.streams import inherits, is_py_dataset

_DEEPEST = 8  # levels of lists and attributes that are compared
_SAMPLED_VALUES = 10_000
_ONLY_WATCHING = ("CSVLogger", "ModelCheckpoint", "TensorBoard")  # their paths often hold the time of day


def source_fingerprint(function: Any, depth: int = _DEEPEST) -> str:
    """Hash a function's, or an object's class's, code and the values bound to it. Comments do not count."""
    if isinstance(function, partial):
        return _hash(
            source_fingerprint(function.func, depth), describe([function.args, function.keywords], depth)
        )
    owner = function if not inspect.isroutine(function) else getattr(function, "__self__", None)
    code = inspect.unwrap(function if inspect.isroutine(function) else type(function))
    return _hash(
        *map(_code_of, [code, *_helpers_of(code)]),
        describe([getattr(code, "__defaults__", None), _data_in(owner)], depth),
    )


def text_fingerprint(source: str) -> str:
    return _hash(ast.unparse(ast.parse(textwrap.dedent(source))))


def describe(thing: Any, depth: int = _DEEPEST) -> Any:
    if thing is None or isinstance(thing, str | int | bool):
        return thing
    if isinstance(thing, float | PurePath | np.generic):
        return str(thing)  # JSON has no infinity
    if isinstance(thing, np.ndarray):
        sample = thing.flat[:: thing.size // _SAMPLED_VALUES + 1]  # it may be larger than memory
        return [list(thing.shape), _hash(sample.tolist())]
    if isinstance(thing, Parameter):
        return thing.describe()
    if depth and (inspect.isroutine(thing) or isinstance(thing, partial)):
        return source_fingerprint(thing, depth - 1)
    if depth and isinstance(thing, Mapping):
        return [[str(key), describe(thing[key], depth - 1)] for key in sorted(thing, key=str)]
    if depth and isinstance(thing, list | tuple):
        return [describe(item, depth - 1) for item in thing if type(item).__name__ not in _ONLY_WATCHING]
    if depth and (inherits(thing, "Callback") or is_py_dataset(thing)):
        from_keras = type(thing).__module__.startswith("keras.")  # an upgrade is no change
        return [type(thing).__name__ if from_keras else _code_of(type(thing)), attributes(thing, depth - 1)]
    return type(thing).__name__


def attributes(thing: Any, depth: int = _DEEPEST) -> Any:
    public = {name: value for name, value in vars(thing).items() if name[0] != "_" and name != "build"}
    return describe(public, depth)


def _data_in(thing: Any) -> dict[str, Any]:
    """An object's arrays are its data. Its other attributes may change as it runs."""
    return {
        name: value for name, value in getattr(thing, "__dict__", {}).items() if isinstance(value, np.ndarray)
    }


def _helpers_of(code: Any) -> list[Any]:
    """The functions and classes of its own module that it names, and those that they name."""
    found = [code]
    for each in found:
        for function in filter(inspect.isfunction, vars(each).values() if inspect.isclass(each) else [each]):
            for name in _names_in(function.__code__):
                named = function.__globals__.get(name)
                is_code = inspect.isfunction(named) or inspect.isclass(named)
                if is_code and named.__module__ == code.__module__ and named not in found:
                    found.append(named)
    return found[1:]


def _names_in(code: CodeType) -> list[str]:
    inner = (name for each in code.co_consts if isinstance(each, CodeType) for name in _names_in(each))
    return [*code.co_names, *inner]


def _code_of(target: Any) -> str:
    if getattr(target, "__name__", "") != "<lambda>":  # its source is the whole line, budget and all
        try:
            return text_fingerprint(inspect.getsource(target))
        except OSError, TypeError, SyntaxError:  # typed at a prompt, or not written in Python
            pass
    methods = vars(target).values() if inspect.isclass(target) else [target]
    return _hash([_essence(method.__code__) for method in methods if hasattr(method, "__code__")])


def _essence(constant: Any) -> Any:
    """Compiled code without its line numbers and addresses."""
    if isinstance(constant, CodeType):
        return constant.co_code, constant.co_names, list(map(_essence, constant.co_consts))
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant


def _hash(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
