"""The search algorithms, one to a file."""

from typing import Any

from deap_hpo.errors import InputError, unknown
from deap_hpo.strategies.base import AsyncStrategy, BaseStrategy, Proposal, Situation, State, Steps, Strategy
from deap_hpo.strategies.ga import GA, BinaryGA
from deap_hpo.strategies.random_search import RandomSearch
from deap_hpo.strategies.toolbox import Toolbox, import_named

__all__ = [
    "GA",
    "STRATEGIES",
    "AsyncStrategy",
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
    strategy.name: strategy for strategy in (GA, BinaryGA, RandomSearch)
}


def create(name: str, /, **settings: Any) -> BaseStrategy:
    """Make a strategy from its name, or from `module:Class` for one of your own."""
    kind = import_named(name) if ":" in name else STRATEGIES.get(name)
    if kind is None:
        raise unknown("strategy", name, STRATEGIES)
    if not (isinstance(kind, type) and issubclass(kind, BaseStrategy)):
        raise InputError(f"{name} is not a subclass of Strategy or AsyncStrategy.")
    return kind(**settings)
