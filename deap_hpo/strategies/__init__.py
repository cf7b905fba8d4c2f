"""The search algorithms, one to a file."""

import inspect
from typing import Any

from deap_hpo.errors import InputError, unknown
from deap_hpo.strategies.auto import Auto
from deap_hpo.strategies.base import AsyncStrategy, BaseStrategy, Proposal, Situation, State, Steps, Strategy
from deap_hpo.strategies.bayes import Bayes
from deap_hpo.strategies.bea import BEA
from deap_hpo.strategies.cma_es import CMAES
from deap_hpo.strategies.de import DE
from deap_hpo.strategies.es import ES
from deap_hpo.strategies.ga import GA, BinaryGA
from deap_hpo.strategies.ga_es import GAES
from deap_hpo.strategies.gp import GP
from deap_hpo.strategies.iwo import IWO
from deap_hpo.strategies.nes import NES
from deap_hpo.strategies.nsga2 import NSGA2
from deap_hpo.strategies.pso import PSO
from deap_hpo.strategies.random_search import RandomSearch
from deap_hpo.strategies.sso import SSO
from deap_hpo.strategies.toolbox import Toolbox, import_named

__all__ = [
    "BEA",
    "CMAES",
    "DE",
    "ES",
    "GA",
    "GAES",
    "GP",
    "IWO",
    "NES",
    "NSGA2",
    "PSO",
    "SSO",
    "STRATEGIES",
    "AsyncStrategy",
    "Auto",
    "Bayes",
    "BinaryGA",
    "Proposal",
    "RandomSearch",
    "Situation",
    "State",
    "Steps",
    "Strategy",
    "Toolbox",
    "create",
]

STRATEGIES: dict[str, type[BaseStrategy]] = {
    strategy.name: strategy
    for strategy in (
        Auto,
        GA,
        BinaryGA,
        ES,
        NES,
        GAES,
        CMAES,
        DE,
        PSO,
        SSO,
        IWO,
        BEA,
        NSGA2,
        GP,
        Bayes,
        RandomSearch,
    )
}


def create(name: str, /, **settings: Any) -> BaseStrategy:
    """Make a strategy from its name, or from `module:Class` for one of your own."""
    kind = import_named(name) if ":" in name else STRATEGIES.get(name)
    if kind is None:
        raise unknown("strategy", name, STRATEGIES)
    if not (isinstance(kind, type) and issubclass(kind, BaseStrategy)):
        raise InputError(f"{name} is not a subclass of Strategy or AsyncStrategy.")
    if inspect.isabstract(kind):
        raise InputError(f"{name} must define {', '.join(sorted(kind.__abstractmethods__))}.")
    return kind(**settings)
