"""Simplified swarm optimisation: no velocity; each gene is kept, copied from a best, or drawn afresh.

Bae, Yeh, Wahid, Chung and Liu, "A new simplified swarm optimization (SSO) using exchange local
search scheme", International Journal of Innovative Computing, Information and Control 8, 2012.
"""

from typing import ClassVar

from pydantic import field_validator

from deap_hpo import operators
from deap_hpo.space.individual import Individual
from deap_hpo.strategies.base import Steps, Strategy
from deap_hpo.strategies.pso import Swarm
from deap_hpo.strategies.toolbox import Toolbox


class SSO(Strategy):
    """Simplified swarm optimisation."""

    name: ClassVar[str] = "sso"

    # Cw, Cp, Cg: a draw below them keeps the gene, takes the own best's, or takes the swarm's best's.
    # None redraws about one gene and a half, however many there are.
    thresholds: tuple[float, float, float] | None = None

    @field_validator("thresholds")
    @classmethod
    def _rising(cls, thresholds: tuple[float, float, float] | None) -> tuple[float, float, float] | None:
        if thresholds and not 0 <= thresholds[0] <= thresholds[1] <= thresholds[2] <= 1:
            raise ValueError("they are cumulative, so they must rise from 0 to 1.")
        return thresholds

    def equip(self, toolbox: Toolbox) -> None:
        toolbox.register("move", operators.imitate)

    def start(self, population: list[Individual]) -> Swarm:
        return Swarm(population, own_bests=population)

    def evolve(self, state: Swarm) -> Steps:
        leader = state.leader
        thresholds = self.thresholds or (0.1, 0.3, max(1 - 1.5 / len(leader), 0.6))
        state.population = [
            self.toolbox.move(particle, own_best, leader, thresholds)
            for particle, own_best in zip(state.population, state.own_bests, strict=True)
        ]
        yield state.population
        state.remember_bests()
