"""Operators given by name, and what a stored run remembers of a toolbox."""

import inspect
import json
import pkgutil
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from deap import base, tools

from deap_hpo import operators
from deap_hpo.errors import InputError, unknown
from deap_hpo.signatures import signature

# DEAP's wheels favour high values, which here are the worst, and its DCD needs a population of fours.
_STAND_INS = {
    tools.selRoulette: operators.roulette,
    tools.selStochasticUniversalSampling: operators.roulette,
    tools.selTournamentDCD: operators.crowded_tournament,
}


class Toolbox(base.Toolbox):
    """DEAP's toolbox, which also takes an operator's name and checks its arguments at once."""

    _sealed = False

    def seal(self) -> None:
        """From now on, an alias that nothing would call is a typo. DEAP's `expr` helpers are let through."""
        self._sealed = True

    def register(self, alias: str, function: Any, *arguments: Any, **keywords: Any) -> None:
        """`function` is callable, or a name, or a table such as `{"function": "creep", "shifts": [1]}`."""
        if self._sealed and not hasattr(self, alias) and not alias.startswith("expr"):
            raise unknown("operator of this strategy", alias, self.aliases())
        if isinstance(function, Mapping):
            keywords = {**function, **keywords}
            if "function" not in keywords:
                raise InputError(f"The operator {alias!r} needs a key named 'function'.")
            function = keywords.pop("function")
        if isinstance(function, str):
            function = import_named(function) if ":" in function else self.find(alias, function)
        if not callable(function):
            raise InputError(f"The operator {alias!r} must be a function or its name, not {function!r}.")
        if inspect.isfunction(function):
            function = _STAND_INS.get(function, function)
            _check_keywords(function, keywords)
            if hasattr(self, alias) and not arguments:
                _check_can_replace(getattr(self, alias), partial(function, **keywords))
        super().register(alias, function, *arguments, **keywords)

    def find(self, alias: str, name: str) -> Callable[..., Any]:
        """Look up a bare name among our operators and DEAP's."""
        stock = {key: value for key, value in vars(tools).items() if key.startswith(("sel", "cx", "mut"))}
        known = {key: value for key, value in stock.items() if callable(value)}
        known |= {key: getattr(operators, key) for key in operators.__all__}
        if name not in known:
            raise unknown("operator", name, known)
        return known[name]

    def offering(self, alias: str, **values: Any) -> Callable[..., Any]:
        """Return an operator, given those of the values that it takes and was not registered with."""
        operator = getattr(self, alias)
        wanted = signature(operator).parameters.keys() - operator.keywords.keys()
        return partial(operator, **{name: value for name, value in values.items() if name in wanted})

    def aliases(self) -> list[str]:
        return [alias for alias in vars(self) if alias not in ("clone", "map", "_sealed")]

    def describe(self) -> dict[str, str]:
        return {alias: _describe(getattr(self, alias)) for alias in self.aliases()}


def import_named(name: str) -> Any:
    """Import `module:name`."""
    module_name, _, attribute = name.partition(":")
    try:
        module = pkgutil.resolve_name(f"{module_name}:")
    except (ImportError, SyntaxError, ValueError) as error:
        raise InputError(f"Cannot import {name!r}: {error}.") from None
    if not hasattr(module, attribute):
        raise unknown(f"name in {module_name}", attribute, (key for key in vars(module) if key[0] != "_"))
    return getattr(module, attribute)


def _check_keywords(function: Callable[..., Any], keywords: Mapping[str, Any]) -> None:
    accepted = signature(function).parameters
    open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
    if not open_ended and (stray := keywords.keys() - accepted.keys()):
        raise unknown(f"argument of {function.__name__}", min(stray), accepted)


def _check_can_replace(old: Callable[..., Any], new: partial[Any]) -> None:
    """The strategy will pass the new operator what it passed the old one, and no more."""
    known = signature(old).parameters
    if missing := [name for name in _required(new)[len(_required(old)) :] if name not in known]:
        raise InputError(f"The operator {new.func.__name__} needs a value for: {', '.join(missing)}.")


def _required(function: Callable[..., Any]) -> list[str]:
    parameters = signature(function).parameters.values()
    return [
        p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]


def _describe(operator: Any) -> str:
    if not isinstance(operator, partial):
        return getattr(operator, "__name__", type(operator).__name__)
    arguments = [json.dumps(value, default=_describe) for value in operator.args]
    arguments += [f"{key}={json.dumps(v, default=_describe)}" for key, v in sorted(operator.keywords.items())]
    return f"{_describe(operator.func)}({', '.join(arguments)})"
