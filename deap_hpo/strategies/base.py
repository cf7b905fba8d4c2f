"""What a strategy is: its settings, a DEAP toolbox, and one method that proposes configurations."""

import inspect
import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from deap import tools
from pydantic import Field, PositiveInt

from deap_hpo.errors import InputError, unknown
from deap_hpo.space.encodings import Encoding, RealEncoding
from deap_hpo.space.individual import Individual
from deap_hpo.space.space import Space
from deap_hpo.strategies.toolbox import Toolbox
from deap_hpo.trials import Config, Trial
from deap_hpo.validation import Settings

Steps = Iterator[list[Individual]]


class BaseStrategy(Settings):
    """Fields are settings. Any operator of the toolbox can be given like one: `GA(select="roulette")`."""

    name: ClassVar[str] = ""
    toolbox_class: ClassVar[type[Toolbox]] = Toolbox

    patience: PositiveInt | None = None  # stop after this many generations (or trials) with no new best

    def __init__(self, /, **settings: Any) -> None:
        fields = type(self).model_fields
        super().__init__(**{key: value for key, value in settings.items() if key in fields})
        for key in settings.keys() - fields.keys():
            if key not in self.toolbox.aliases():
                raise unknown(f"setting of {self.label}", key, [*fields, *self.toolbox.aliases()])
            self.toolbox.register(key, settings[key])

    @property
    def label(self) -> str:
        return vars(type(self)).get("name") or type(self).__name__

    @cached_property
    def toolbox(self) -> Toolbox:
        toolbox = self.toolbox_class()
        self.equip(toolbox)
        if type(self).__module__.startswith("deap_hpo."):
            toolbox.seal()
        return toolbox

    def equip(self, toolbox: Toolbox) -> None:
        """Register the default operators."""

    def warm_up(self) -> None:
        """Make slow imports. This is called while the workers start, so that they need not wait later."""

    def make_encoding(self, space: Space) -> Encoding:
        return RealEncoding(space)

    def describe(self) -> dict[str, Any]:
        """Return what must not change on resume. Stop rules are budget, and may."""
        settings = self.model_dump(mode="json", exclude={"generations", "patience"})
        return {"name": self.label, **settings, **dict(sorted(self.toolbox.describe().items()))}


@dataclass
class State:
    """What a strategy carries between generations. A subclass adds numbers, arrays and individuals."""

    population: list[Individual]

    def __post_init__(self) -> None:
        self.generation = 0  # the one being bred; the search keeps it up to date

    @property
    def best(self) -> Individual:
        return tools.selBest(self.population, 1)[0]

    @property
    def encoding(self) -> Encoding:
        return self.population[0].encoding


class Strategy(BaseStrategy):
    """A strategy with generations. Generation 0 is a random population, which the search scores."""

    population: int | None = Field(None, ge=2, le=100_000)  # None suits it to the space
    generations: PositiveInt | None = None  # stop after this many, the first included

    def population_size(self, space: Space) -> int:
        return self.population or min(8 + len(space), 30)

    def check(self, encoding: Encoding) -> None:
        """Raise `InputError`, before any training, if a setting does not suit the space."""
        if not inspect.isgeneratorfunction(self.evolve):
            raise InputError(f"{self.label}.evolve must yield the individuals that it needs scored.")

    def start(self, population: list[Individual]) -> State:
        """Make the state from a scored population: at first, and whenever one has converged."""
        return State(population)

    @abstractmethod
    def evolve(self, state: Any) -> Steps:
        """Run one generation. Yield lists of individuals; each has its fitness when the yield returns."""

    def grow(self, state: Any) -> None:
        """Extend the state's own arrays after the space has grown. Its individuals already are."""


class Proposal(NamedTuple):
    """A configuration to train. To continue a trial, propose its `config` with more epochs."""

    genome: Config
    epochs: int | None = None  # in all; None trains it to the end
    reserves: Iterable[Config] = ()  # take its place in turn, should it be unbuildable or a repeat


@dataclass(frozen=True)
class Situation:
    """What a strategy without generations decides from."""

    encoding: Encoding
    trials: Sequence[Trial]  # those that have been told; each keeps its place
    pending: list[Config]  # proposed, and not yet told
    epochs: int  # of a full training
    seed: int = 0  # the same throughout a run, unlike the global generators
    running: Collection[int] = ()  # the places of the trials that a pending job continues
    trials_left: float = math.inf  # at 0, a proposal can only continue a trial
    timed: bool = False  # whether the trials' seconds may be heeded
    seconds_left: float | None = None
    restart: float | None = None  # what starting a job costs, in epochs, once that has been timed
    fitness_at: Callable[[Trial, int], float] = lambda trial, epoch: trial.curve[epoch]  # NaN for none
    memo: dict[str, Any] = field(default_factory=dict)  # for what can be recomputed; emptied at times

    def is_paused(self, place: int) -> bool:
        return self.trials[place].status == "stopped" and place not in self.running


class AsyncStrategy(BaseStrategy):
    """A strategy with no generations and no state: it proposes from the history when a worker is free."""

    @abstractmethod
    def ask(self, situation: Situation) -> Proposal | None:
        """Return what to train next; None to wait for a pending job or, with none pending, to end."""
