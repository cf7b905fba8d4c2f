"""Particle swarm optimisation: each particle flies on, pulled towards its own best and the swarm's.

Kennedy and Eberhart, "Particle swarm optimization", ICNN, 1995.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from deap import tools
from pydantic import NonNegativeFloat, PositiveFloat

from deap_hpo import operators
from deap_hpo.space.individual import Individual, fitter
from deap_hpo.strategies.base import State, Steps, Strategy
from deap_hpo.strategies.toolbox import Toolbox


@dataclass
class Swarm(State):
    own_bests: list[Individual]

    @property
    def leader(self) -> Individual:
        return tools.selBest(self.own_bests, 1)[0]

    def remember_bests(self) -> None:
        self.own_bests = list(map(fitter, self.population, self.own_bests, strict=True))


@dataclass
class Flock(Swarm):
    velocities: np.ndarray


class PSO(Strategy):
    """Particle swarm optimisation."""

    name: ClassVar[str] = "pso"

    inertia: NonNegativeFloat = 0.6  # omega
    cognitive: NonNegativeFloat = 1.5  # phi_p
    social: NonNegativeFloat = 1.5  # phi_g
    normalizer: PositiveFloat = 1.0  # a particle moves by its velocity divided by this
    speed_limit: PositiveFloat = 0.3  # for each gene, as a share of its range

    def equip(self, toolbox: Toolbox) -> None:
        toolbox.register("accelerate", operators.accelerate)

    def start(self, population: list[Individual]) -> Flock:
        speed = min(self.speed_limit, 1)
        return Flock(population, population, np.random.uniform(-speed, speed, np.shape(population)))

    def evolve(self, state: Flock) -> Steps:
        leader, pulls = state.leader, (self.inertia, self.cognitive, self.social)
        velocities = [
            self.toolbox.accelerate(particle, velocity, own_best, leader, *pulls)
            for particle, velocity, own_best in zip(
                state.population, state.velocities, state.own_bests, strict=True
            )
        ]
        state.velocities = np.clip(velocities, -self.speed_limit, self.speed_limit)
        positions = state.population + state.velocities / self.normalizer
        state.population = [leader.with_genes(position) for position in positions]
        yield state.population
        state.remember_bests()

    def grow(self, state: Flock) -> None:
        new_genes = state.encoding.length - state.velocities.shape[1]
        state.velocities = np.pad(state.velocities, [(0, 0), (0, new_genes)])
