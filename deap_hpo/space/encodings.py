"""Ways to write a genome as a list of genes: real numbers, integers, a mix of the two, or bits."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from deap_hpo.space.individual import Individual
from deap_hpo.space.parameters import Int, Parameter
from deap_hpo.space.space import Space
from deap_hpo.trials import Config

CONTINUOUS_LEVELS = 1024  # how finely integers and bits divide a range that has no step


class Encoding(ABC):
    def __init__(self, space: Space) -> None:
        self.space = space

    @abstractmethod
    def genes(self, parameter: Parameter, value: Any) -> list[Any]:
        """Write one value as genes."""

    @abstractmethod
    def value(self, parameter: Parameter, genes: Sequence[Any]) -> Any:
        """Read one value from legal genes."""

    @abstractmethod
    def legal(self, parameter: Parameter, genes: Sequence[Any]) -> list[Any]:
        """Bring genes into range, whatever an operator did to them."""

    def width(self, parameter: Parameter) -> int:
        return 1

    def span(self, parameter: Parameter) -> float:
        """The width of the range that a gene of this parameter has."""
        return 1

    def encode(self, genome: Config) -> Individual:
        return Individual(
            (gene for name, p in self.space.items() for gene in self.genes(p, genome[name])), self
        )

    def decode(self, genes: Sequence[Any]) -> Config:
        return {name: self.value(parameter, part) for name, parameter, part in self._parts(genes)}

    def repair(self, individual: Individual) -> None:
        individual[:] = [gene for _, p, part in self._parts(individual) for gene in self.legal(p, part)]

    def sample(self) -> Individual:
        """Draw an individual, using the global generator as DEAP's operators do."""
        return self.encode(self.space.sample(random))  # type: ignore[arg-type]

    def adopt(self, individual: Individual) -> None:
        """Move an individual from the encoding of a smaller space into this one, gene by name."""
        old = individual.encoding
        kept = {name: part for name, p, part in old._parts(individual) if self.space[name] == p}
        genome = self.sample().genome() | individual.genome()
        individual[:] = [
            gene for name, p in self.space.items() for gene in kept.get(name) or self.genes(p, genome[name])
        ]
        individual.encoding, individual.found = self, {}

    def to_array(self, individuals: Sequence[Individual]) -> np.ndarray:
        return np.array(individuals)

    def from_array(self, array: np.ndarray) -> list[Individual]:
        return [Individual(genes, self) for genes in array.tolist()]

    @cached_property
    def parameters(self) -> list[Parameter]:
        return list(self.space.values())

    @cached_property
    def length(self) -> int:
        return sum(map(self.width, self.parameters))

    @cached_property
    def _slices(self) -> list[slice]:
        ends = np.cumsum([0, *map(self.width, self.parameters)]).tolist()
        return [slice(*pair) for pair in pairwise(ends)]

    def _parts(self, genes: Sequence[Any]) -> Iterator[tuple[str, Parameter, Sequence[Any]]]:
        return zip(self.space, self.parameters, (genes[part] for part in self._slices), strict=True)


class RealEncoding(Encoding):
    """One gene a parameter: its position from 0 to 1. Unless `bounded`, it may lie beyond them."""

    def __init__(self, space: Space, bounded: bool = True) -> None:
        super().__init__(space)
        self.bounded = bounded

    def genes(self, parameter: Parameter, value: Any) -> list[float]:
        return [parameter.position(value)]

    def value(self, parameter: Parameter, genes: Sequence[float]) -> Any:
        return parameter.at(genes[0])

    def legal(self, parameter: Parameter, genes: Sequence[float]) -> list[float]:
        gene = float(genes[0]) if math.isfinite(genes[0]) else 0.5
        return [min(max(gene, 0.0), 1.0) if self.bounded else gene]


class IntegerEncoding(Encoding):
    """One gene a parameter: the index of its value, from 0."""

    def genes(self, parameter: Parameter, value: Any) -> list[int]:
        return [_index(parameter, value)]

    def value(self, parameter: Parameter, genes: Sequence[int]) -> Any:
        return _value_at(parameter, genes[0])

    def legal(self, parameter: Parameter, genes: Sequence[float]) -> list[int]:
        return [min(max(round(genes[0]), 0), levels(parameter) - 1)]

    def span(self, parameter: Parameter) -> float:
        return levels(parameter)


class MixedEncoding(Encoding):
    """An index for a parameter with steps or choices, and a position from 0 to 1 for any other."""

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self._integers, self._reals = IntegerEncoding(space), RealEncoding(space)

    def genes(self, parameter: Parameter, value: Any) -> list[Any]:
        return self._for(parameter).genes(parameter, value)

    def value(self, parameter: Parameter, genes: Sequence[Any]) -> Any:
        return self._for(parameter).value(parameter, genes)

    def legal(self, parameter: Parameter, genes: Sequence[Any]) -> list[Any]:
        return self._for(parameter).legal(parameter, genes)

    def span(self, parameter: Parameter) -> float:
        return self._for(parameter).span(parameter)

    def from_array(self, array: np.ndarray) -> list[Individual]:
        individuals = super().from_array(array)
        for individual in individuals:
            self.repair(individual)  # an array has one type, so the indices came back as floats
        return individuals

    def _for(self, parameter: Parameter) -> Encoding:
        return self._integers if parameter.has_equal_bins else self._reals


class BinaryEncoding(Encoding):
    """Each parameter's index in as few bits as hold it, the highest bit first."""

    def width(self, parameter: Parameter) -> int:
        return max((levels(parameter) - 1).bit_length(), 1)

    def genes(self, parameter: Parameter, value: Any) -> list[int]:
        return self._bits(parameter, _index(parameter, value))

    def value(self, parameter: Parameter, genes: Sequence[int]) -> Any:
        return _value_at(parameter, _number(genes))

    def legal(self, parameter: Parameter, genes: Sequence[float]) -> list[int]:
        index = _number(genes)
        # Reflecting an index that is too high, unlike clipping it, does not crowd the top value.
        return self._bits(parameter, min(index, 2 * levels(parameter) - 1 - index))

    def _bits(self, parameter: Parameter, index: int) -> list[int]:
        return [index >> shift & 1 for shift in reversed(range(self.width(parameter)))]


ENCODINGS: dict[str, type[Encoding]] = {
    "mixed": MixedEncoding,
    "real": RealEncoding,
    "integer": IntegerEncoding,
    "binary": BinaryEncoding,
}


def require(individual: Individual, *kinds: str) -> None:
    """For an operator that would quietly do nonsense to genes of another encoding."""
    if not isinstance(individual.encoding, tuple(ENCODINGS[kind] for kind in kinds)):
        raise TypeError(f"the operator is for encoding = {' or '.join(map(repr, kinds))}.")


def levels(parameter: Parameter) -> int:
    """How many values integers and bits can tell apart."""
    return parameter.size or CONTINUOUS_LEVELS


def _index(parameter: Parameter, value: Any) -> int:
    if isinstance(parameter, Int) and not parameter.has_equal_bins:
        return int(value - parameter.low)
    return min(math.floor(parameter.position(value) * levels(parameter)), levels(parameter) - 1)


def _value_at(parameter: Parameter, index: int) -> Any:
    if isinstance(parameter, Int) and not parameter.has_equal_bins:
        return int(parameter.low + index)
    return parameter.at((index + 0.5) / levels(parameter))


def _number(bits: Sequence[float]) -> int:
    return int("".join("1" if bit >= 0.5 else "0" for bit in bits), 2)
