"""Forecasts where each paused training would end, by what the run's longer curves did from there."""

import math

import numpy as np

from deap_hpo.strategies.base import Situation
from deap_hpo.strategies.surrogate.process import normal_scores
from deap_hpo.trials import Trial

SHARES = (1 / 27, 1 / 9, 1 / 3, 1)  # of a full training: the rungs, at which curves are compared
# The step to the next rung is a + b * level + c * the step before + noise. Until curves say otherwise:
PRIOR, PRIOR_SPREAD = np.array([-0.2, 0.0, 0.6]), np.array([0.4, 0.2, 0.3])
PRIOR_NOISE, PRIOR_CURVES = 0.35, 3
TELLING = 0.5  # a rank correlation


class Curves:
    """`mean` and `deviation` forecast each trial's final cost, on a scale that keeps only the order."""

    def __init__(self, situation: Situation) -> None:
        self.rungs = sorted({max(round(share * situation.epochs), 1) for share in SHARES})
        known: dict[int, tuple[Trial, list[float]]] = situation.memo.setdefault("curves", {})
        for place, trial in enumerate(situation.trials):
            if place not in known or known[place][0] is not trial:
                known[place] = trial, _costs_at(self.rungs, trial)
        self._costs = np.array([costs for _, costs in known.values()]).reshape(-1, len(self.rungs))
        self.mean, self.deviation = self._forecast()

    def foretell(self, rung: int) -> bool:
        """Whether this rung has ordered the better half of the trials much as the next one did."""
        early, late = self._costs[:, self.rungs.index(rung) :].T[:2]
        count = (np.isfinite(late).sum() + 1) // 2
        if count <= 3:
            return False
        better = late.argsort(kind="stable")[:count]
        correlation = np.corrcoef(early[better].argsort(kind="stable").argsort(), np.arange(count))[0, 1]
        return correlation > math.tanh(math.atanh(TELLING) + 1 / math.sqrt(count - 3))  # by a standard error

    def _forecast(self) -> tuple[np.ndarray, np.ndarray]:
        reached = np.isfinite(self._costs)
        levels, variance = np.zeros(reached.shape), np.zeros(len(reached))
        levels[reached] = normal_scores(self._costs[reached])
        for rung in range(1, len(self.rungs)):
            level, known = levels[:, rung - 1], reached[:, rung]
            inputs = np.column_stack([np.ones_like(level), level, level - levels[:, max(rung - 2, 0)]])
            weights, doubt, noise = _regression(inputs[known], (levels[:, rung] - level)[known])
            levels[~known, rung] = (level + np.minimum(inputs @ weights, 0))[~known]
            variance *= (1 + weights[1] + weights[2]) ** 2
            variance += ~known * (noise + (inputs @ doubt * inputs).sum(axis=1))
        return np.where(reached[:, 0], levels[:, -1], np.inf), np.sqrt(variance)


def _regression(inputs: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the mean and the covariance of the weights, and the variance of the noise."""
    noise = PRIOR_NOISE**2
    for _ in range(2):
        doubt = np.linalg.inv(inputs.T @ inputs / noise + np.diag(PRIOR_SPREAD**-2))
        weights = PRIOR + doubt @ inputs.T @ (steps - inputs @ PRIOR) / noise
        errors = steps - inputs @ weights
        noise = (errors @ errors + PRIOR_CURVES * PRIOR_NOISE**2) / (len(steps) + PRIOR_CURVES)
    return weights, doubt, noise


def _costs_at(rungs: list[int], trial: Trial) -> list[float]:
    """The best cost so far at each rung; NaN at those still to come, and infinity for a failure."""
    if not trial.fitness:
        return [math.inf] * len(rungs)
    if len(rungs) == 1:
        return [trial.fitness[0]]
    # Measured from its best epoch, a curve falls whichever way the objective points.
    gaps = np.fmin.accumulate(np.abs(np.array(trial.curve) - trial.score))
    costs = trial.fitness[0] + np.fmin(gaps, 1e300)
    beyond = math.nan if trial.status == "stopped" else costs[-1]
    return [costs[rung - 1] if rung <= len(costs) else beyond for rung in rungs]
