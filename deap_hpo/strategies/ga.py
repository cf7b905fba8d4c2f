"""The genetic algorithm: fit parents are crossed, their children mutated, and the best kept.

Whitley, "A genetic algorithm tutorial", Statistics and Computing 4, 1994.
"""

import random
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from deap import tools
from pydantic import Field, NonNegativeInt

from deap_hpo import operators
from deap_hpo.errors import InputError
from deap_hpo.space.encodings import ENCODINGS, Encoding
from deap_hpo.space.individual import Individual
from deap_hpo.space.space import Space
from deap_hpo.strategies.base import State, Steps, Strategy
from deap_hpo.strategies.toolbox import Toolbox

EncodingName = Literal["mixed", "real", "integer", "binary"]

VETERANS = 10  # how many of the last generation join the parents under modified elitism
_MATE_AND_MUTATE = {
    "mixed": (operators.mix, operators.perturb),
    "real": (operators.mix, operators.perturb),
    "integer": (operators.cut_or_average, operators.creep),
    "binary": (operators.cut_bits, operators.flip_one_bit),
}


@dataclass
class Herd(State):
    veterans: list[Individual] = field(default_factory=list)


class Breeder(Strategy):
    """What the strategies that select, cross and mutate have in common."""

    encoding: EncodingName = "mixed"
    crossover: float = Field(0.9, ge=0, le=1)  # the chance that two parents are crossed
    mutation: float = Field(0.6, ge=0, le=1)  # the chance that a child is mutated

    def equip(self, toolbox: Toolbox) -> None:
        mate, mutate = _MATE_AND_MUTATE[self.encoding]
        toolbox.register("select", operators.tournament)
        toolbox.register("mate", mate)
        toolbox.register("mutate", mutate)

    def make_encoding(self, space: Space) -> Encoding:
        return ENCODINGS[self.encoding](space)

    def check(self, encoding: Encoding) -> None:
        super().check(encoding)
        couple = encoding.sample(), encoding.sample()
        try:
            self._mutate(self._cross(*couple)[0])
        except (TypeError, ValueError, IndexError) as error:
            raise InputError(
                f"mate or mutate failed on {self.encoding} genes. Each changes its individuals in place "
                f"and returns them in a tuple. The error: {error}"
            ) from error

    def breed(self, parents: list[Individual], count: int) -> list[Individual]:
        chosen = list(map(self.toolbox.clone, self.toolbox.select(parents, count + count % 2)))
        # Some of DEAP's selections return each individual at most once, and so perhaps too few.
        children = chosen + list(map(self.toolbox.clone, random.choices(chosen, k=count - len(chosen))))
        for couple in zip(children[::2], children[1::2], strict=False):
            if random.random() < self.crossover:
                self._cross(*couple)
        for child in children:
            if random.random() < self.mutation:
                self._mutate(child)
        return children[:count]

    def _cross(self, one: Individual, other: Individual) -> tuple[Individual, Individual]:
        if len(one) > 1:  # DEAP's one- and two-point crossovers raise on a single gene
            one[:], other[:] = map(list, self.toolbox.mate(one, other))
            one.encoding.repair(one)
            other.encoding.repair(other)
        return one, other

    def _mutate(self, individual: Individual) -> None:
        (individual[:],) = self.toolbox.mutate(individual)


class GA(Breeder):
    """Genetic algorithm, on real numbers, integers or bits."""

    name: ClassVar[str] = "ga"

    # "best": the elites survive. "modified": the last generation's best and worst join the parents.
    elitism: Literal["best", "modified"] = "best"
    elites: NonNegativeInt = 2

    def start(self, population: list[Individual]) -> Herd:
        return Herd(population)

    def evolve(self, state: Herd) -> Steps:
        size = len(state.population)
        elites = tools.selBest(state.population, min(self.elites, size - 1)) if self.elitism == "best" else []
        children = self.breed(state.population + state.veterans, size - len(elites))
        yield children
        if self.elitism == "modified":
            state.veterans = operators.best_and_worst(state.population, VETERANS)
        state.population = elites + children


class BinaryGA(GA):
    """Genetic algorithm on a bitstring, where a cut inside a number gives values that no parent has."""

    name: ClassVar[str] = "ga-binary"

    encoding: EncodingName = "binary"
    mutation: float = Field(0.9, ge=0, le=1)
