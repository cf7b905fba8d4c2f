"""The options that every search takes."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt

from deap_hpo import strategies
from deap_hpo.errors import InputError
from deap_hpo.search.budget import parse_duration
from deap_hpo.space.parameters import Parameter
from deap_hpo.space.trees.tree import has_trees
from deap_hpo.strategies import BaseStrategy
from deap_hpo.trials import Trial
from deap_hpo.validation import Settings

Duration = Annotated[float, BeforeValidator(parse_duration)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class SearchOptions(Settings):
    strategy: Any = None  # a name or an object
    trials: PositiveInt | None = None
    time: Duration | None = None
    workers: NonNegativeInt | None = None
    hostfile: UserPath | None = None
    seed: int = 0
    out: UserPath | None = None
    trial_timeout: Duration | None = None
    start_from: Any = ()  # configurations, or an earlier run or its folder
    on_trial: Callable[[Trial], object] | None = None
    progress: bool = False
    retrain: Annotated[int, Field(ge=2, le=100)] | None = None  # fresh seeds for each of the best few
    report: bool = True  # write report.html into `out`


def default_strategy(objectives: int, trees: bool) -> str:
    return "gp" if trees else "nsga2" if objectives > 1 else "auto"


def as_strategy(
    strategy: Any, objectives: int = 1, space: Mapping[str, Parameter] | None = None
) -> BaseStrategy:
    trees = has_trees(space or {})
    if strategy is None or (strategy == "auto" and trees):  # `Auto` itself breeds no trees
        strategy = default_strategy(objectives, trees)
    if isinstance(strategy, str):
        return strategies.create(strategy)
    if not isinstance(strategy, BaseStrategy):
        raise InputError(f"strategy is a name, or an object such as dh.strategies.GA(), not {strategy!r}.")
    return strategy
