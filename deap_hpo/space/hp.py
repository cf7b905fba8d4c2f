"""The `hp` object that `build_model` receives, with the calls that KerasTuner users know."""

import copy
import random
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Self

from deap_hpo.errors import InputError
from deap_hpo.seeds import derive_seed
from deap_hpo.space import parameters
from deap_hpo.space.overrides import overridden
from deap_hpo.space.parameters import Parameter
from deap_hpo.space.trees import tree
from deap_hpo.trials import Config


class Declaration(NamedTuple):
    name: str  # with its name scopes
    parameter: Parameter
    conditions: tuple[tuple[str, Any], ...] = ()  # each parent, and its values that make this one active


class HyperParameters:
    """Hands a genome's values to a model's code, and notes which parameters the code declares.

    A gene that the genome lacks is drawn from `seed`; with no seed it takes its default.
    `space` is what the genome was drawn from, and `overrides` replace declared ranges.
    """

    def __init__(
        self,
        genome: Mapping[str, Any] | None = None,
        *,
        space: Mapping[str, Parameter] | None = None,
        overrides: Mapping[str, Any] | None = None,
        seed: int | None = None,
    ) -> None:
        self.values: Config = {}  # the active parameters
        self.declared: dict[str, Parameter] = {}
        self.declarations: list[Declaration] = []  # in order, so that `adopt` can repeat them
        self._conditions: tuple[tuple[str, Any], ...] = ()
        self._adopted: set[str] = set()
        self._genome = genome or {}
        self._space = space or {}
        self._overrides = overrides or {}
        self._seed = seed
        self._prefix = ""
        self._active = True

    def Int(
        self,
        name: str,
        min_value: int,
        max_value: int,
        step: int | None = None,
        sampling: str | None = "linear",
        default: int | None = None,
        parent_name: str | None = None,
        parent_values: Any = None,
    ) -> Any:
        with _naming(name):
            parameter = parameters.Int(min_value, max_value, *_scale(sampling, step, no_step=1))
        return self.declare(name, parameter, default, parent_name, parent_values)

    def Float(
        self,
        name: str,
        min_value: float,
        max_value: float,
        step: float | None = None,
        sampling: str | None = "linear",
        default: float | None = None,
        parent_name: str | None = None,
        parent_values: Any = None,
    ) -> Any:
        with _naming(name):
            parameter = parameters.Float(min_value, max_value, *_scale(sampling, step, no_step=None))
        return self.declare(name, parameter, default, parent_name, parent_values)

    def Choice(
        self,
        name: str,
        values: Iterable[Any],
        ordered: bool | None = None,  # numbers are ordered and all else is not, whatever this says
        default: Any = None,
        parent_name: str | None = None,
        parent_values: Any = None,
    ) -> Any:
        with _naming(name):
            parameter = parameters.Choice(values)
        return self.declare(name, parameter, default, parent_name, parent_values)

    def Boolean(
        self, name: str, default: bool = False, parent_name: str | None = None, parent_values: Any = None
    ) -> Any:
        return self.Choice(name, [False, True], None, default, parent_name, parent_values)

    def Fixed(self, name: str, value: Any, parent_name: str | None = None, parent_values: Any = None) -> Any:
        return self.Choice(name, [value], None, None, parent_name, parent_values)

    def Tree(
        self,
        name: str,
        pset: Any,
        default: str | None = None,
        parent_name: str | None = None,
        parent_values: Any = None,
    ) -> Any:
        """Return an expression as text. `pset` is a `deap.gp` primitive set, or a `dh.Tree`."""
        parameter = pset if isinstance(pset, tree.Tree) else tree.Tree(pset)
        return self.declare(name, parameter, default, parent_name, parent_values)

    def declare(
        self,
        name: str,
        parameter: Parameter,
        default: Any = None,
        parent_name: str | None = None,
        parent_values: Any = None,
    ) -> Any:
        """Return the value of a parameter of any kind, or None where it is inactive."""
        if parent_name is not None:
            with self.conditional_scope(parent_name, parent_values):
                return self.declare(name, parameter, default)
        name = self._prefix + name
        if name not in self.values and (self._active or name not in self._adopted):
            self.declarations.append(Declaration(name, parameter, self._conditions))
            parameter = overridden(name, parameter, self._overrides)
            self.declared[name] = self.declared.get(name, parameter).widened(parameter)
            if self._active:
                self.values[name] = self._value(name, parameter, default)
        return self.values[name] if self._active else None

    @contextmanager
    def name_scope(self, name: str) -> Iterator[None]:
        outer, self._prefix = self._prefix, f"{self._prefix}{name}/"
        try:
            yield
        finally:
            self._prefix = outer

    @contextmanager
    def conditional_scope(self, parent_name: str, parent_values: Any) -> Iterator[None]:
        """The body always runs; its parameters are active only for these values of the parent."""
        parent = self._prefix + parent_name
        if parent not in self.declared:
            raise InputError(f"The parent of a conditional scope, {parent!r}, must be declared before it.")
        allowed = parent_values if isinstance(parent_values, list | tuple) else [parent_values]
        outer = self._active, self._conditions
        self._active = self._active and parent in self.values and self.values[parent] in allowed
        self._conditions += ((parent, list(allowed)),)
        try:
            yield
        finally:
            self._active, self._conditions = outer

    def get(self, name: str) -> Any:
        name = self._prefix + name
        if name in self.declared and name not in self.values:
            raise ValueError(f"{name} is currently inactive.")
        return self.values[name]

    __getitem__ = get

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self.values

    is_active = __contains__

    def adopt(self, declarations: Iterable[Declaration]) -> None:
        """Declare a space ahead of the model's code. Its ranges win, as the first declaration always does."""
        for name, parameter, conditions in declarations:
            with ExitStack() as scopes:
                for parent, values in conditions:
                    scopes.enter_context(self.conditional_scope(parent, values))
                self.declare(name, parameter)
        self._adopted = set(self.declared)

    def copy(self) -> Self:
        """Return one with the values so far. What is declared on it takes its default and is not searched."""
        twin = copy.copy(self)
        twin.values, twin.declared, twin.declarations = dict(self.values), dict(self.declared), []
        twin._genome, twin._seed = {}, None
        return twin

    def _value(self, name: str, parameter: Parameter, default: Any) -> Any:
        if name in self._genome:
            value, known = self._genome[name], self._space.get(name, parameter)
            if isinstance(parameter, parameters.Choice) and value in parameter:
                return parameter.nearest(value)  # a tuple that was stored has come back as a list
            if known == parameter or value in parameter:
                return value
            # One name with several ranges: the gene keeps its place within the range.
            return parameter.at(min(max(known.position(value), 0), 1))
        if self._seed is not None:
            return parameter.sample(random.Random(derive_seed(self._seed, name)))
        if default is not None and default in parameter:
            return default
        return parameter.sample(random.Random(0)) if isinstance(parameter, tree.Tree) else parameter.at(0)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """A bad range may follow from other parameters' values, so it only makes this model unbuildable."""
    try:
        yield
    except InputError as error:
        raise ValueError(f"Parameter {name!r}: {error}") from None


def _scale(sampling: str | None, step: Any, no_step: int | None) -> tuple[bool, Any]:
    """Return `log` and `step`. A "reverse_log" range is searched on a linear scale."""
    if sampling not in (None, "linear", "log", "reverse_log"):
        raise InputError(f"sampling is 'linear', 'log' or 'reverse_log', not {sampling!r}.")
    return sampling == "log", no_step if step is None or sampling == "reverse_log" else step
