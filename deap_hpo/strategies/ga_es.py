"""GA+ES: the genetic algorithm searches widely, and an evolution strategy refines its best.

Group G52, "MLP Coursework 4: Final Report", section 3.6.
"""

from typing import ClassVar

from deap import tools
from pydantic import PositiveInt

from deap_hpo import operators
from deap_hpo.space.encodings import RealEncoding
from deap_hpo.strategies.base import Steps
from deap_hpo.strategies.es import Spread
from deap_hpo.strategies.ga import GA, Herd
from deap_hpo.strategies.toolbox import Toolbox


class GAES(Spread, GA):
    """A genetic algorithm with one generation of ES around each generation's best."""

    name: ClassVar[str] = "ga-es"

    samples: PositiveInt = 10

    def equip(self, toolbox: Toolbox) -> None:
        super().equip(toolbox)
        toolbox.register("refine", operators.gaussian_step)

    def evolve(self, state: Herd) -> Steps:
        yield from super().evolve(state)

        # Gaussian noise needs real genes, whatever the GA's encoding is.
        best, real = state.best, RealEncoding(state.encoding.space)
        genome, refine = best.genome(), self.toolbox.offering("refine", sigma=self.sigmas(real.space))
        samples = []
        for _ in range(self.samples):
            (sample,) = refine(real.encode(genome))
            real.repair(sample)
            samples.append(state.encoding.encode(sample.genome()))
        yield samples

        (winner,) = tools.selBest([best, *samples], 1)
        state.population = [winner if member is best else member for member in state.population]
