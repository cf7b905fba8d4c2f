"""Everything that is known about one run, as plain data."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from deap_hpo.objectives import Objective
from deap_hpo.trials import Trial

Arrays = dict[str, np.ndarray]
NO_TRIAL = -1  # in place of a trial's number, for an individual that has none
FINALISTS = 3


@dataclass(frozen=True)
class Generation:
    """The population at the end of a generation."""

    number: int
    members: list[int]  # trial numbers, with repeats

    @property
    def diversity(self) -> float:
        """The share of the members that are different configurations."""
        return len(set(self.members)) / len(self.members)


@dataclass(frozen=True)
class Facts:
    """What is stored about the run as a whole. Every value is JSON."""

    settings: dict[str, Any] = field(default_factory=dict)  # these may not change on resume
    budget: dict[str, Any] = field(default_factory=dict)
    experiment: dict[str, Any] | None = None  # how the command line starts this run again
    space: dict[str, Any] = field(default_factory=dict)  # every parameter found so far
    state_space: dict[str, Any] = field(default_factory=dict)  # those that the open generation breeds
    objectives: list[list[str]] = field(default_factory=list)  # name and direction
    seconds: float = 0.0  # wall-clock, summed over resumes
    stop_reason: str | None = None  # None while the run is unfinished
    tested_trial: list[int] | None = None  # the trial and its epochs, for which `test_metrics` hold
    test_metrics: dict[str, float] = field(default_factory=dict)
    retrained: dict[str, dict[str, Any]] = field(default_factory=dict)  # by trial, then by seed


@dataclass
class History:
    facts: Facts = field(default_factory=Facts)
    trials: dict[int, Trial] = field(default_factory=dict)
    generations: list[Generation] = field(default_factory=list)
    state: Arrays = field(default_factory=dict)  # the strategy's, after the last generation
    rejections: dict[int, str] = field(default_factory=dict)  # a hash of each unbuildable genome -> why
    best: Trial | None = field(init=False)

    def __post_init__(self) -> None:
        self._find_best()

    def add_trial(self, trial: Trial) -> None:
        """Add a trial, or replace what was known of it before."""
        self.trials[trial.number] = trial
        if self.best and self.best.number == trial.number:
            self._find_best()
        elif trial.fitness and (self.best is None or rank(trial) < rank(self.best)):
            self.best = trial

    def in_order(self) -> list[Trial]:
        return [self.trials[number] for number in sorted(self.trials)]

    def scored(self) -> list[Trial]:
        return [trial for trial in self.trials.values() if trial.fitness]

    def scored_in_order(self) -> list[Trial]:
        return [trial for trial in self.in_order() if trial.fitness]

    def finalists(self) -> list[Trial]:
        """Return the best few trials, the winner first."""
        return best_of(FINALISTS, self.scored())

    def pareto(self) -> list[Trial]:
        """Return the trials that no other beats in every objective, best in the first one first."""
        trials = sorted(self.scored(), key=rank)  # so only an earlier trial can dominate
        costs = np.array([trial.fitness for trial in trials]).T.copy()
        unbeaten = np.ones(len(trials), bool)
        for place in range(len(trials)):
            if unbeaten[place]:
                own, later = costs[:, place, None], costs[:, place:]
                unbeaten[place:] &= (later < own).any(axis=0) | (later == own).all(axis=0)
        return list(compress(trials, unbeaten))

    @property
    def objectives(self) -> list[Objective]:
        return [Objective(*objective) for objective in self.facts.objectives]

    @property
    def test_metrics(self) -> dict[str, float]:
        """Empty unless the trial that was tested is still the winner."""
        winner = self.best and [self.best.number, len(self.best.curve)]
        return self.facts.test_metrics if winner and winner == self.facts.tested_trial else {}

    @property
    def unbuildable_share(self) -> float:
        """Of all the models that were drawn."""
        return len(self.rejections) / (len(self.rejections) + len(self.trials) or 1)

    @property
    def seconds(self) -> float:
        """The wall-clock time spent, also by a run that was killed."""
        return max([self.facts.seconds, *(trial.finished_at for trial in self.trials.values())])

    def _find_best(self) -> None:
        self.best = min(self.scored(), key=rank, default=None)


def best_of(count: int, trials: Iterable[Trial]) -> list[Trial]:
    return heapq.nsmallest(count, trials, key=rank)


def rank(trial: Trial) -> tuple[bool, tuple[float, ...], int]:
    """Sort key: the best first, failures last, the earlier of two equals first."""
    return not trial.fitness, trial.fitness, trial.number
