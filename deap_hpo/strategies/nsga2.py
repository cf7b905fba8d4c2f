"""NSGA-II: survival by Pareto rank and then by elbow room, which spreads a population along the front.

Deb, Pratap, Agarwal and Meyarivan, "A fast and elitist multiobjective genetic algorithm: NSGA-II",
IEEE Transactions on Evolutionary Computation 6, 2002.
"""

from typing import ClassVar

from deap import tools

from deap_hpo import operators
from deap_hpo.strategies.base import State, Steps
from deap_hpo.strategies.ga import Breeder
from deap_hpo.strategies.toolbox import Toolbox


class NSGA2(Breeder):
    """A genetic algorithm for several objectives, which gives a Pareto front."""

    name: ClassVar[str] = "nsga2"

    def equip(self, toolbox: Toolbox) -> None:
        super().equip(toolbox)
        toolbox.register("select", operators.crowded_tournament)
        toolbox.register("survive", tools.selNSGA2)

    def evolve(self, state: State) -> Steps:
        size = len(state.population)
        parents = [member for member in state.population if not member.failed]
        children = self.breed(parents or state.population, size)
        yield children
        # Repeats and failures would only crowd the front, so they just fill what room is left.
        distinct = {member.trial: member for member in parents + children if not member.failed}
        state.population = (self.toolbox.survive(list(distinct.values()), size) + children)[:size]
