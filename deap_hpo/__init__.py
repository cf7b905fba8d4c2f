"""Find good Keras networks by evolution."""

from deap_hpo import operators, strategies
from deap_hpo.api.ask_tell import Search
from deap_hpo.api.compare import compare
from deap_hpo.api.minimize import minimize
from deap_hpo.api.run import Run, load
from deap_hpo.errors import InputError, RunError
from deap_hpo.objectives import Objective
from deap_hpo.space.hp import HyperParameters
from deap_hpo.space.parameters import Choice, Float, Int
from deap_hpo.space.tree import Tree
from deap_hpo.training.hypermodel import FailedTrialError, HyperModel
from deap_hpo.trials import Job, Trial
from deap_hpo.tuning import tune

__all__ = [
    "Choice",
    "FailedTrialError",
    "Float",
    "HyperModel",
    "HyperParameters",
    "InputError",
    "Int",
    "Job",
    "Objective",
    "Run",
    "RunError",
    "Search",
    "Tree",
    "Trial",
    "compare",
    "load",
    "minimize",
    "operators",
    "strategies",
    "tune",
]
