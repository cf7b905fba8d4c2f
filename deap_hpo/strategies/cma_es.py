"""CMA-ES: an evolution strategy that learns the shape and the size of its own Gaussian.

Hansen and Ostermeier, "Completely derandomized self-adaptation in evolution strategies",
Evolutionary Computation 9, 2001. The update is `deap.cma`'s.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from deap import cma, tools
from pydantic import PositiveFloat

from deap_hpo.space.individual import FAILED, Cost, Individual
from deap_hpo.space.space import Space
from deap_hpo.strategies.base import State, Steps, Strategy
from deap_hpo.strategies.es import samples_for
from deap_hpo.strategies.toolbox import Toolbox

_LEARNT = ("centroid", "sigma", "C", "pc", "ps", "update_count")
_LEAST_STEPS = 0.25  # the least deviation of a countable parameter, lest it freeze inside one value
_LEAST_SHARE, _MOST_SHARE = 1e-6, 0.5  # of any range


@dataclass
class Gaussian(State):
    """The fields have DEAP's names."""

    centroid: np.ndarray
    sigma: float
    C: np.ndarray
    pc: np.ndarray
    ps: np.ndarray
    update_count: int = 0


class CMAES(Strategy):
    """Covariance matrix adaptation."""

    name: ClassVar[str] = "cma-es"

    sigma: PositiveFloat = 0.25  # at the start, as a share of each range

    def population_size(self, space: Space) -> int:
        return self.population or samples_for(space)

    def equip(self, toolbox: Toolbox) -> None:
        toolbox.register("generate", cma.Strategy.generate)
        toolbox.register("update", cma.Strategy.update)

    def start(self, population: list[Individual]) -> Gaussian:
        centroid = np.array(tools.selBest(population, 1)[0])
        genes = len(centroid)
        return Gaussian(
            population, centroid, self.sigma, np.identity(genes), np.zeros(genes), np.zeros(genes)
        )

    def evolve(self, state: Gaussian) -> Steps:
        gaussian = cma.Strategy(state.centroid, state.sigma, cmatrix=state.C, lambda_=len(state.population))
        vars(gaussian).update({name: getattr(state, name) for name in _LEARNT})
        draws = self.toolbox.generate(gaussian, state.best.with_genes)
        state.population = [draw.with_genes(draw) for draw in draws]
        yield state.population
        # The update needs the points as they were drawn, not as they were repaired or replaced.
        for draw, scored in zip(draws, state.population, strict=True):
            draw.fitness = Cost([FAILED]) if scored.replaced else scored.fitness
        self.toolbox.update(gaussian, draws)
        vars(state).update({name: getattr(gaussian, name) for name in _LEARNT})
        _keep_in_range(state)

    def grow(self, state: Gaussian) -> None:
        known = len(state.centroid)
        grown = self.start(state.population)
        grown.C *= (self.sigma / state.sigma) ** 2
        grown.C[:known, :known] = state.C
        grown.centroid[:known] = state.centroid
        state.centroid, state.C, state.pc, state.ps = grown.centroid, grown.C, grown.pc, grown.ps


def _keep_in_range(state: Gaussian) -> None:
    """Clipping and rounding make plateaus, on which the Gaussian would drift away, swell or collapse."""
    sizes = np.array([parameter.size or np.inf for parameter in state.encoding.parameters], float)
    deviations = state.sigma * np.sqrt(np.diag(state.C))
    stretch = np.clip(deviations, np.maximum(_LEAST_STEPS / sizes, _LEAST_SHARE), _MOST_SHARE) / deviations
    covariance = state.C * np.outer(stretch, stretch)
    covariance += 1e-12 * covariance.max() * np.identity(len(sizes))  # keeps its eigenvalues above rounding
    scale = math.sqrt(covariance.max())  # moved into sigma, so that neither can overflow
    state.C, state.sigma, state.pc = covariance / scale**2, state.sigma * scale, state.pc / scale
    state.centroid = state.centroid.clip(0, 1)
