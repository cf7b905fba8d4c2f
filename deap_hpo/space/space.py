"""A search space: parameters by name, in the order in which they were found."""

import json
import math
import random
from collections.abc import Iterator, Mapping
from typing import Any, Self

from deap_hpo.errors import InputError, unknown
from deap_hpo.space.parameters import Choice, Float, Int, Parameter
from deap_hpo.space.trees.tree import Tree
from deap_hpo.trials import Config

_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Int, Float, Choice, Tree)}


class Space(Mapping[str, Parameter]):
    """Never changed in place: a space that grows is a new one, with the old names first."""

    def __init__(self, parameters: Mapping[str, Parameter] | None = None) -> None:
        self._parameters = dict(parameters or {})

    @classmethod
    def checked(cls, parameters: Any) -> Self:
        """Return the space that a user's dict describes, or say what is wrong with it."""
        if not isinstance(parameters, Mapping) or not parameters:
            raise InputError("A space is a dict with at least one parameter, such as {'x': dh.Float(0, 1)}.")
        earlier: dict[str, Parameter] = {}
        for name, parameter in parameters.items():
            if not isinstance(name, str) or not isinstance(parameter, Parameter):
                raise InputError(
                    f"A space maps names to dh.Float, Int, Choice or Tree, not {name!r}: {parameter!r}."
                )
            if not isinstance(parameter.when, Mapping | None):
                raise InputError(f"The `when` of {name!r} is a dict such as {{'rule': 'sgd'}}.")
            for parent, values in _conditions(parameter):
                if parent not in earlier:
                    raise InputError(
                        f"{name!r} depends on {parent!r}, which must come before it in the space."
                    )
                if illegal := [value for value in values if value not in earlier[parent]]:
                    raise InputError(
                        f"{name!r} depends on {parent!r} being {illegal[0]!r}, which it never is."
                    )
            earlier[name] = parameter
        return cls(earlier)

    @classmethod
    def from_description(cls, description: Mapping[str, Mapping[str, Any]]) -> Self:
        def parameter(kind: str, **arguments: Any) -> Any:
            return _KINDS[kind](**arguments)

        return cls({name: parameter(**entry) for name, entry in description.items()})

    def describe(self) -> dict[str, dict[str, Any]]:
        """Return the space just as it reads after being stored."""
        return json.loads(json.dumps({name: parameter.describe() for name, parameter in self.items()}))

    def as_described(self, description: Mapping[str, Mapping[str, Any]]) -> Space:
        """Return this space as it was when it gave the description: perhaps smaller, or in another order."""
        stored, now = Space.from_description(description), self.describe()
        return Space({n: self[n] if now.get(n) == description[n] else stored[n] for n in stored}) or self

    @property
    def size(self) -> float:
        """How many genomes there are. Where some genes are inactive, there are fewer configurations."""
        return math.prod(float(parameter.size or math.inf) for parameter in self.values())

    def sample(self, rng: random.Random) -> Config:
        """Draw a genome: a value for every parameter, active or not."""
        return {name: parameter.sample(rng) for name, parameter in self._parameters.items()}

    def active(self, genome: Config) -> Config:
        """Keep the genes whose conditions hold."""
        config: Config = {}
        for name, parameter in self._parameters.items():
            if all(
                parent in config and config[parent] in values for parent, values in _conditions(parameter)
            ):
                config[name] = genome[name]
        return config

    def grown(self, declared: Mapping[str, Parameter]) -> Space:
        """Return a space that covers these declarations too; this very one if it already does."""
        merged = self._parameters | {
            name: self[name].widened(parameter) if name in self else parameter
            for name, parameter in declared.items()
        }
        return self if merged == self._parameters else Space(merged)

    def legal(self, config: Mapping[str, Any]) -> Config:
        """Return a user's configuration with each value in its parameter's own type, or refuse it."""
        for name, value in config.items():
            if name not in self:
                raise unknown("parameter", name, self)
            if value not in self[name]:
                raise InputError(f"{name} = {value!r} is outside the space: {self[name]}.")
        return {name: self[name].nearest(value) for name, value in config.items()}

    def __getitem__(self, name: str) -> Parameter:
        return self._parameters[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parameters)

    def __len__(self) -> int:
        return len(self._parameters)

    def __repr__(self) -> str:
        return f"Space({self._parameters})"


def _conditions(parameter: Parameter) -> list[tuple[str, Any]]:
    return [
        (parent, values if isinstance(values, list | tuple) else [values])
        for parent, values in (parameter.when or {}).items()
    ]
