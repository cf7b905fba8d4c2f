"""What stands between a strategy and the scheduler: it offers candidates, and hears how they did."""

import random
from abc import ABC, abstractmethod
from dataclasses import dataclass

from deap_hpo.search.budget import Budget
from deap_hpo.seeds import derive_seed
from deap_hpo.space.individual import Individual
from deap_hpo.space.space import Space
from deap_hpo.storage.store import Store
from deap_hpo.trials import Config, Resolution, Trial

EXHAUSTED = "space exhausted"
MIN_DRAWS = 1000  # before a space counts as exhausted


@dataclass(eq=False)
class Candidate:
    """A genome on its way to a score."""

    genome: Config
    seed: int  # of its place in the search, so that its replacements do not depend on timing
    epochs: int | None = None  # None: a full training
    must_be_new: bool = False  # a repeat is replaced, rather than answered from the cache
    individual: Individual | None = None
    redraws: int = 0
    resolution: Resolution | None = None


@dataclass(frozen=True)
class Plan:
    """What a planner needs to know besides its strategy."""

    space: Space
    budget: Budget
    seed: int = 0
    epochs: int = 1
    start_from: tuple[Config, ...] = ()


class Planner(ABC):
    space: Space  # what candidates are drawn from
    generation: int | None = None

    def __init__(self, plan: Plan, store: Store) -> None:
        self.plan = plan
        self.store = store
        self.stop_reason: str | None = None
        self._met: set[int] = set()  # the trials that the search has come to so far

    @abstractmethod
    def propose(self, pending: list[Config]) -> Candidate | None:
        """Return the next candidate, or None until a pending one is settled."""

    @abstractmethod
    def settle(self, candidate: Candidate, trial: Trial) -> None:
        """Hear how a candidate did."""

    @abstractmethod
    def notice(self, space: Space) -> None:
        """Hear that more parameters have been found."""

    def accepts(self, candidate: Candidate, trial_number: int) -> bool:
        """Say whether a candidate may be this trial, and if so remember that."""
        if candidate.must_be_new and trial_number in self._met:
            return False
        self._met.add(trial_number)
        return True

    def redraw(self, candidate: Candidate) -> bool:
        """Put a random genome in place of an unbuildable or repeated one. False if none is left."""
        # A configuration as likely as those already met survives this many draws once in e^20 times.
        hopeful_draws = 20 * len(self._met) if len(self._met) < self.space.size else 0
        if candidate.redraws > MIN_DRAWS + hopeful_draws:
            self.stop_reason = EXHAUSTED
            return False
        candidate.redraws += 1
        candidate.seed = derive_seed(candidate.seed, candidate.redraws)
        candidate.genome = self.space.sample(random.Random(candidate.seed))
        candidate.resolution = None
        return True

    def _given_genomes(self) -> list[Config]:
        """The configurations to start from, with random values for whatever they leave out."""
        rng = random.Random(derive_seed(self.plan.seed, "start from"))
        return [self.space.sample(rng) | config for config in self.plan.start_from]
