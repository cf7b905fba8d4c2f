"""Differential evolution: each member is challenged by a mix of itself and a difference of others.

Storn and Price, "Differential evolution", Journal of Global Optimization 11, 1997.
"""

import random
from typing import ClassVar

from pydantic import Field

from deap_hpo import operators
from deap_hpo.space.individual import fitter
from deap_hpo.space.space import Space
from deap_hpo.strategies.base import State, Steps, Strategy
from deap_hpo.strategies.toolbox import Toolbox


class DE(Strategy):
    """Differential evolution, rand/1/bin."""

    name: ClassVar[str] = "de"

    population: int | None = Field(None, ge=4, le=100_000)  # a member and three others
    weight: float = Field(0.6, gt=0, le=2)  # F
    crossover: float = Field(0.6, ge=0, le=1)  # CR

    def population_size(self, space: Space) -> int:
        return self.population or min(8 + len(space) // 2, 20)

    def equip(self, toolbox: Toolbox) -> None:
        toolbox.register("challenge", operators.differential)

    def evolve(self, state: State) -> Steps:
        members = state.population
        challengers = []
        for index, member in enumerate(members):
            others = random.sample(members[:index] + members[index + 1 :], 3)
            challengers.append(self.toolbox.challenge(member, *others, self.weight, self.crossover))
        yield challengers
        # A tie goes to the challenger, so that the population can cross a plateau.
        state.population = list(map(fitter, challengers, members, strict=True))
