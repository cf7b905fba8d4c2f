"""Where the epochs go: how long a new trial trains at first, and which paused trial goes on."""

import math

import numpy as np

from deap_hpo.strategies.base import Proposal, Situation
from deap_hpo.strategies.surrogate.curves import Curves
from deap_hpo.trials import Trial

HOPE = 1.0  # a trial goes on while its forecast is within this many deviations of the best forecast
GENEROUS_HOPE = 2.0  # where epochs that are saved would buy no further trial
TIME_MARGIN = 1.3
STALLED = 2 / 3  # a trial has stalled if its best epoch lies within this first share of its epochs


class Pacing:
    def __init__(self, situation: Situation, curves: Curves) -> None:
        self._situation, self._curves = situation, curves
        self._counted = situation.trials_left < math.inf and situation.seconds_left is None
        pauses = curves.rungs[-2:-1] if self._counted else curves.rungs[:-1]
        shortest = max(2, (situation.restart or 0) / 3)  # or pausing costs more than it saves
        self._stops = [rung for rung in pauses if rung >= shortest] + [situation.epochs]
        self.ending = situation.trials_left <= 0 or self._short_of_time()

    def first_epochs(self) -> int:
        """The later pause, until the run's curves show that the earlier one tells enough."""
        if len(self._stops) > 2 and not self._curves.foretell(self._stops[0]):
            return self._stops[1]
        return self._stops[0]

    def continuation(self) -> Proposal | None:
        """The paused trial that is likeliest to end as the best, if it has a fair chance."""
        situation, mean, deviation = self._situation, self._curves.mean, self._curves.deviation
        unfinished = np.flatnonzero(np.isfinite(mean) & (deviation > 0))
        behind = (mean[unfinished] - mean.min(initial=np.inf)) / deviation[unfinished]
        generous = self._counted or self.ending
        hope = GENEROUS_HOPE if generous else HOPE
        for index in behind.argsort(kind="stable")[: (behind <= hope).sum()]:
            trial = situation.trials[place := int(unfinished[index])]
            if not generous and _has_stalled(trial):
                continue  # even the leader: by the end a better one may have spared it the epochs
            done = len(trial.curve)
            if situation.is_paused(place) and (behind[index] == 0 or self._has_time(trial, done)):
                stops = (stop for stop in self._stops if stop > done)
                return Proposal(trial.config, None if self.ending else next(stops))
        return None

    def _short_of_time(self) -> bool:
        """Whether a new trial that is as costly as the leaders could no longer be finished."""
        leaders = (self._situation.trials[place] for place in self._curves.mean.argsort(kind="stable")[:3])
        return not all(self._has_time(trial, 0, TIME_MARGIN) for trial in leaders if trial.fitness)

    def _has_time(self, trial: Trial, done: int, margin: float = 1) -> bool:
        seconds_left = self._situation.seconds_left
        needed = (self._situation.epochs - done) * trial.seconds / len(trial.curve)
        return seconds_left is None or margin * needed <= seconds_left


def _has_stalled(trial: Trial) -> bool:
    return trial.score in trial.curve[: int(STALLED * len(trial.curve))]
