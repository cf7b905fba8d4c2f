"""Random search: the baseline that every other strategy has to beat.

Bergstra and Bengio, "Random search for hyper-parameter optimization", JMLR 13, 2012.
"""

from typing import ClassVar

from deap_hpo.space.encodings import Encoding
from deap_hpo.space.space import Space
from deap_hpo.space.trees.encoding import TreeEncoding
from deap_hpo.strategies.base import State, Steps, Strategy
from deap_hpo.strategies.toolbox import Toolbox


class RandomSearch(Strategy):
    """Independent draws from the space."""

    name: ClassVar[str] = "random"

    def population_size(self, space: Space) -> int:
        return self.population or 200  # large, so that workers seldom wait for a generation to end

    def equip(self, toolbox: Toolbox) -> None:
        toolbox.register("individual", Encoding.sample)

    def make_encoding(self, space: Space) -> Encoding:
        return TreeEncoding(space)  # real genes, and trees where there are any

    def evolve(self, state: State) -> Steps:
        state.population = [self.toolbox.individual(state.encoding) for _ in state.population]
        yield state.population
