"""The simple evolution strategy: sample around a candidate, and move to the best sample.

Beyer and Schwefel, "Evolution strategies: a comprehensive introduction", Natural Computing 1, 2002.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

from deap import tools
from pydantic import Field, PositiveFloat

from deap_hpo import operators
from deap_hpo.errors import unknown
from deap_hpo.space.encodings import Encoding, RealEncoding
from deap_hpo.space.individual import Individual
from deap_hpo.space.space import Space
from deap_hpo.strategies.base import State, Steps, Strategy
from deap_hpo.strategies.toolbox import Toolbox


def samples_for(space: Space) -> int:
    """The usual population of an evolution strategy."""
    return 4 + int(3 * math.log(len(space)))


class Spread(Strategy):
    """How far the evolution strategies sample from their centre."""

    sigma: PositiveFloat | None = None  # a share of each range; None suits it to the space
    deviations: dict[str, PositiveFloat] = Field(default_factory=dict)  # by name, in steps if it has them

    def check(self, encoding: Encoding) -> None:
        super().check(encoding)
        if stray := self.deviations.keys() - encoding.space.keys():
            raise unknown("parameter in deviations", min(stray), encoding.space)

    def sigmas(self, space: Space) -> list[float]:
        """Return each gene's standard deviation."""
        sigmas = []
        for name, parameter in space.items():
            one_step = 1 / parameter.size if parameter.size else 0
            if name in self.deviations:
                sigmas.append(self.deviations[name] * (one_step or 1))
            else:  # among few values, a small deviation would never reach the next one
                sigmas.append(self.sigma or max(0.25 / math.sqrt(len(space)), 0.4 * one_step))
        return sigmas


class Sampler(Spread):
    bounded: bool = True  # False lets the search leave the ranges that it starts in

    def population_size(self, space: Space) -> int:
        return self.population or samples_for(space)

    def equip(self, toolbox: Toolbox) -> None:
        toolbox.register("mutate", operators.gaussian_step)

    def make_encoding(self, space: Space) -> Encoding:
        return RealEncoding(space, self.bounded)

    def sample_around(self, centre: Individual, count: int) -> list[Individual]:
        mutate = self.toolbox.offering("mutate", sigma=self.sigmas(centre.encoding.space))
        return [mutate(centre.with_genes(centre))[0] for _ in range(count)]


@dataclass
class Walk(State):
    candidate: Individual


class ES(Sampler):
    """Simple evolution strategy: a greedy walk by Gaussian samples."""

    name: ClassVar[str] = "es"

    keep_candidate: bool = True  # False moves to the best sample even when that is worse

    def start(self, population: list[Individual]) -> Walk:
        return Walk(population, candidate=tools.selBest(population, 1)[0])

    def evolve(self, state: Walk) -> Steps:
        state.population = self.sample_around(state.candidate, len(state.population))
        yield state.population
        if not self.keep_candidate or state.best.fitness >= state.candidate.fitness:
            state.candidate = state.best
