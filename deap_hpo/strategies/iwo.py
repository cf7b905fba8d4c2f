"""Invasive weed optimisation: fitter weeds drop more seeds, which fall ever closer to them.

Mehrabian and Lucas, "A novel numerical optimization algorithm inspired from weed colonization",
Ecological Informatics 1, 2006.
"""

import math
from typing import ClassVar, Self

from deap import tools
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from deap_hpo import operators
from deap_hpo.space.individual import Individual
from deap_hpo.space.space import Space
from deap_hpo.strategies.base import State, Steps, Strategy
from deap_hpo.strategies.toolbox import Toolbox


class IWO(Strategy):
    """Invasive weed optimisation."""

    name: ClassVar[str] = "iwo"

    min_seeds: NonNegativeInt = 1
    max_seeds: PositiveInt = 4
    first_sigma: PositiveFloat = 0.3  # as a share of each range
    last_sigma: PositiveFloat = 0.03
    iterations: PositiveInt = 30  # until the last sigma is reached; it then stays
    exponent: PositiveFloat = 2.0

    @model_validator(mode="after")
    def _seeds_in_order(self) -> Self:
        if self.min_seeds > self.max_seeds:
            raise ValueError("min_seeds is above max_seeds.")
        return self

    def population_size(self, space: Space) -> int:
        return self.population or min(4 + len(space) // 4, 10)

    def equip(self, toolbox: Toolbox) -> None:
        toolbox.register("disperse", operators.gaussian_step)
        toolbox.register("survive", tools.selBest)

    def evolve(self, state: State) -> Steps:
        """Let each weed seed by its fitness, then keep the fittest plants."""
        weeds = state.population
        disperse = self.toolbox.offering("disperse", sigma=self.spread_at(state.generation))
        parents = [weed for weed, count in zip(weeds, self.broods(weeds), strict=True) for _ in range(count)]
        seeds = [disperse(weed.with_genes(weed))[0] for weed in parents]
        yield seeds
        state.population = self.toolbox.survive(weeds + seeds, len(weeds))

    def spread_at(self, generation: int) -> float:
        remaining = max(1 - (generation - 1) / self.iterations, 0)
        return self.last_sigma + remaining**self.exponent * (self.first_sigma - self.last_sigma)

    def broods(self, weeds: list[Individual]) -> list[int]:
        """The count of seeds rises in a straight line from the worst weed that has a score to the best."""
        costs = [weed.cost for weed in weeds if not weed.failed] or [weeds[0].cost]
        best, worst = min(costs), max(costs)
        shares = [max(worst - w.cost, 0) / (worst - best) if worst > best else w.cost == best for w in weeds]
        return [self.min_seeds + math.floor(share * (self.max_seeds - self.min_seeds)) for share in shares]
