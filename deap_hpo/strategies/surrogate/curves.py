"""Forecasts where each paused training would end, by what the run's longer curves did from there."""

import math

import numpy as np
from scipy import special

from deap_hpo.space.individual import FAILED
from deap_hpo.strategies.base import Situation
from deap_hpo.trials import Trial

SHARES = (1 / 9, 1 / 3, 1)  # of a full training: the rungs, at which curves are compared
RECENT = 2 / 3  # a curve's trend is its fall since this share of its epochs
# What is still to gain is a + b * level + c * trend + noise. Until the run's curves say otherwise:
PRIOR, PRIOR_SPREAD = np.array([-0.1, 0.0, 0.6]), np.array([0.3, 0.2, 0.3])
PRIOR_NOISE, PRIOR_CURVES = 0.25, 3
TELLING, WITNESSES = 0.5, 10  # a rank correlation, and the fewest trials that can show it


class Curves:
    """Forecasts each trial's end: `mean` and `deviation` in normal scores, and `final` as a cost."""

    def __init__(self, situation: Situation) -> None:
        self.rungs = sorted({max(round(share * situation.epochs), 1) for share in SHARES})
        known: dict[int, tuple[Trial, np.ndarray]] = situation.memo.setdefault("curves", {})
        for place, trial in enumerate(situation.trials):
            if place not in known or known[place][0] is not trial:
                known[place] = trial, _read(trial, self.rungs, situation)
        table = np.array([rows for _, rows in known.values()]).reshape(-1, 2, len(self.rungs))
        self._costs, self._extrapolated = table.clip(-FAILED, FAILED).swapaxes(0, 1)
        self._scale = _scale(self._costs[np.isfinite(self._costs)])
        self.mean, self.deviation = self._forecast()
        costs, scores = self._scale
        self.final = np.where(np.isfinite(self.mean), np.interp(self.mean, scores[1:], costs[1:]), np.inf)

    def foretell(self, rung: int) -> bool:
        """Whether this rung has ordered the better half of the trials much as the next one did."""
        early, late = self._costs[:, self.rungs.index(rung) :].T[:2]
        count = np.isfinite(late).sum() // 2
        if count < WITNESSES:
            return False
        better = late.argsort(kind="stable")[:count]
        if np.ptp(early[better]) == 0 or np.ptp(late[better]) == 0:  # as when all are still at chance
            return False
        correlation = np.corrcoef(_ranks(early[better]), _ranks(late[better]))[0, 1]
        return correlation > math.tanh(math.atanh(TELLING) + 1 / math.sqrt(count - 3))  # by a standard error

    def _forecast(self) -> tuple[np.ndarray, np.ndarray]:
        """From the last rung back: the trials that went further teach about those that paused here."""
        reached = np.isfinite(self._costs)
        mean, variance = np.full(len(reached), np.inf), np.zeros(len(reached))
        levels, extrapolated = np.interp([self._costs, self._extrapolated], *self._scale)
        mean[reached[:, -1]] = levels[reached[:, -1], -1]
        for rung in reversed(range(len(self.rungs) - 1)):
            further, paused = reached[:, rung + 1], reached[:, rung] & ~reached[:, rung + 1]
            level, trend = levels[:, rung], extrapolated[:, rung] - levels[:, rung]
            spread = np.hypot(1, trend)  # a steep curve is harder to foretell than a flat one
            inputs = np.column_stack([np.ones_like(level), level, trend]) / spread[:, None]
            weights, doubt, noise = _regression(inputs[further], ((mean - level) / spread)[further])
            inputs, spread = inputs[paused], spread[paused]
            mean[paused] = level[paused] + np.minimum(inputs @ weights * spread, 0)
            inherited = variance[further].mean() if further.any() else 0
            variance[paused] = (noise + (inputs @ doubt * inputs).sum(axis=1)) * spread**2 + inherited
        return mean, np.sqrt(variance)


def _ranks(values: np.ndarray) -> np.ndarray:
    """From a half upwards. Equal values share their mean rank."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def _scale(observed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Costs and their normal scores, led by a point below them all for a curve that heads there."""
    costs = np.sort(observed) if len(observed) else np.zeros(1)
    scores = special.ndtri(_ranks(costs) / len(costs))
    return np.append(2 * costs[0] - costs[len(costs) // 2], costs), np.append(scores[0] - 2, scores)


def _regression(inputs: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the mean and the covariance of the weights, and the variance of the noise."""
    noise = PRIOR_NOISE**2
    for _ in range(2):
        doubt = np.linalg.inv(inputs.T @ inputs / noise + np.diag(PRIOR_SPREAD**-2))
        weights = PRIOR + doubt @ inputs.T @ (gains - inputs @ PRIOR) / noise
        errors = gains - inputs @ weights
        noise = (errors @ errors + PRIOR_CURVES * PRIOR_NOISE**2) / (len(gains) + PRIOR_CURVES)
    return weights, doubt, noise


def _read(trial: Trial, rungs: list[int], situation: Situation) -> np.ndarray:
    """At each rung, the best cost so far, and where its recent fall would take it by the end.

    Both are NaN at a rung that is still to come, and for a failure.
    """
    if not trial.fitness or len(rungs) == 1:
        return np.full((2, len(rungs)), trial.fitness[0] if trial.fitness else np.nan)
    costs = np.fmin([situation.fitness_at(trial, epoch) for epoch in range(len(trial.curve))], FAILED)
    costs = np.minimum.accumulate(costs).clip(trial.fitness[0])  # a user's fitness may favour another epoch
    costs = np.append(costs, np.nan if trial.status == "stopped" else costs[-1])
    now = np.array(rungs)
    before = np.maximum((RECENT * now).astype(int), 1)
    ahead = np.log(rungs[-1] / now) / np.log(np.maximum(now, before + 1) / before)
    cost, earlier = costs.take([now - 1, before - 1], mode="clip")
    return np.array([cost, cost + ahead * (cost - earlier)])
