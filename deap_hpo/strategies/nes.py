"""The natural evolution strategy: estimate the gradient from Gaussian samples, and step down it.

Salimans, Ho, Chen, Sidor and Sutskever, "Evolution strategies as a scalable alternative to
reinforcement learning", 2017.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from deap import tools
from pydantic import PositiveFloat

from deap_hpo.space.individual import Individual
from deap_hpo.strategies.base import State, Steps
from deap_hpo.strategies.es import Sampler


@dataclass
class Descent(State):
    centre: Individual  # never scored itself


class NES(Sampler):
    """Natural evolution strategy: gradient descent on the scores of samples."""

    name: ClassVar[str] = "nes"

    alpha: PositiveFloat = 1.0  # the learning rate
    # True moves by alpha * sigma. False is the published alpha / sigma, counted in each parameter's
    # own steps, under which a parameter with a wide range hardly moves.
    scale_by_sigma: bool = True

    def start(self, population: list[Individual]) -> Descent:
        best = tools.selBest(population, 1)[0]
        return Descent(population, centre=best.with_genes(best))

    def evolve(self, state: Descent) -> Steps:
        centre, space = state.centre, state.encoding.space
        state.population = self.sample_around(centre, len(state.population))
        sigmas = np.array(self.sigmas(space))
        noise = np.subtract(state.population, centre) / sigmas
        yield state.population
        gradient = standardised_costs(state.population) @ noise / len(noise)
        steps = np.array([parameter.size or 1 for parameter in space.values()], float)
        scale = sigmas if self.scale_by_sigma else 1 / (sigmas * steps**2)
        centre[:] = centre - self.alpha * scale * gradient
        state.encoding.repair(centre)


def standardised_costs(samples: list[Individual]) -> np.ndarray:
    """A sample that failed or could not be built counts as a little worse than the worst of the rest."""
    costs = np.array([np.nan if sample.failed or sample.replaced else sample.cost for sample in samples])
    if np.isnan(costs).all():
        return np.zeros(len(costs))
    costs = np.nan_to_num(costs, nan=np.nanmax(costs) + (np.nanstd(costs) or 1))
    return (costs - costs.mean()) / (costs.std() or 1)
