"""Models of a run's history, which `auto` and `bayes` decide by. They need SciPy, so import them late."""

from deap_hpo.strategies.surrogate.curves import Curves
from deap_hpo.strategies.surrogate.genes import Genes
from deap_hpo.strategies.surrogate.pacing import Pacing
from deap_hpo.strategies.surrogate.process import one_thread
from deap_hpo.strategies.surrogate.promise import Promise

__all__ = ["Curves", "Genes", "Pacing", "Promise", "one_thread"]
