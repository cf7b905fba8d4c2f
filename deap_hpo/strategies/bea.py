"""The bacterial evolutionary algorithm: clones try out one segment at a time, then the fit infect the unfit.

Nawa and Furuhashi, "Fuzzy system parameters discovery by bacterial evolutionary algorithm",
IEEE Transactions on Fuzzy Systems 7, 1999.
"""

import math
import random
from typing import ClassVar

from deap import tools
from pydantic import NonNegativeInt, PositiveInt

from deap_hpo import operators
from deap_hpo.space.space import Space
from deap_hpo.strategies.base import State, Steps, Strategy
from deap_hpo.strategies.toolbox import Toolbox


class BEA(Strategy):
    """Bacterial evolutionary algorithm."""

    name: ClassVar[str] = "bea"

    clones: PositiveInt = 2
    segment: PositiveInt | None = None  # its length in genes; None makes up to eight segments
    infections: NonNegativeInt = 4

    def population_size(self, space: Space) -> int:
        return self.population or 4

    def equip(self, toolbox: Toolbox) -> None:
        toolbox.register("mutate", operators.redraw_segment)
        toolbox.register("infect", operators.splice)

    def evolve(self, state: State) -> Steps:
        yield from self.bacterial_mutation(state)
        yield from self.gene_transfer(state)

    def bacterial_mutation(self, state: State) -> Steps:
        for segment in self.segments(state.encoding.length):
            broods = [
                [self.toolbox.mutate(one, segment) for _ in range(self.clones)] for one in state.population
            ]
            yield [clone for brood in broods for clone in brood]
            state.population = [
                tools.selBest([one, *brood], 1)[0]
                for one, brood in zip(state.population, broods, strict=True)
            ]

    def gene_transfer(self, state: State) -> Steps:
        for _ in range(self.infections):
            ranked = state.population = tools.selBest(state.population, len(state.population))
            half = len(ranked) // 2
            donor, receiver = random.randrange(half), random.randrange(half, len(ranked))
            segment = self.segments(state.encoding.length)[0]
            ranked[receiver] = self.toolbox.infect(ranked[receiver], ranked[donor], segment)
            yield [ranked[receiver]]

    def segments(self, genes: int) -> list[list[int]]:
        """Deal the genes out at random, each into one segment."""
        order, length = random.sample(range(genes), genes), self.segment or math.ceil(genes / 8)
        return [order[start : start + length] for start in range(0, genes, length)]
