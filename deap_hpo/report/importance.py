"""Which parameters the scores depend on.

The trials' ranks are fitted by a sum of one curve for each parameter. A parameter's importance is how much
worse the fit gets without it, less what any curve would gain by chance. Evolution makes parameters converge
together, so judging each one alone would credit all of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from deap_hpo.report.columns import Column, columns
from deap_hpo.trials import Trial

FEWEST_TRIALS, MOST_TRIALS, MOST_PARAMETERS, MOST_CATEGORIES = 12, 3000, 200, 20
LEAST_EXPLAINED = 0.1  # below this, shares would only divide noise
_RIDGE = 0.3


@dataclass(frozen=True)
class Importances:
    shares: dict[str, float]  # the largest first; they sum to 1
    explained: float  # how much of the ranks' variance the fit predicts, by generalised cross-validation
    beyond_chance: bool


def importances(space: Mapping[str, Any], scored: Sequence[Trial]) -> Importances | None:
    """Return None if there are too few trials, or their scores follow no parameter."""
    trials = scored[:: len(scored) // MOST_TRIALS + 1]
    varying = columns(space, trials)[:MOST_PARAMETERS]
    if len(trials) < FEWEST_TRIALS or not varying:
        return None
    ranks = _centred_ranks([trial.fitness[0] for trial in trials])
    blocks = [_curve_basis(column) for column in varying]
    features = np.hstack(blocks)
    inverse = np.linalg.inv(features.T @ features + _RIDGE * np.eye(features.shape[1]))
    weights = inverse @ (features.T @ ranks)
    freedoms = 1 - _RIDGE * np.diag(inverse)
    spare = len(trials) - 1 - freedoms.sum()
    if spare < 1 or not ranks.any():
        return None
    noise = np.sum((ranks - features @ weights) ** 2) / spare
    explained = 1 - noise * len(trials) / spare / ranks.var(ddof=1)

    gains = {}
    edges = accumulate((block.shape[1] for block in blocks), initial=0)
    for column, (start, stop) in zip(varying, pairwise(edges), strict=True):
        own = slice(start, stop)
        loss_without = weights[own] @ np.linalg.solve(inverse[own, own], weights[own])
        gains[column.name] = max(float(loss_without - noise * freedoms[own].sum()), 0.0)
    if explained < LEAST_EXPLAINED or not (total := sum(gains.values())):
        return None
    ordered = sorted(gains, key=lambda name: -gains[name])
    chance = 2 * np.sqrt(2 * freedoms.sum()) / spare  # two standard deviations of `explained` for pure noise
    shares = {name: gains[name] / total for name in ordered}
    return Importances(shares, float(explained), bool(explained > chance))


def _centred_ranks(costs: Sequence[float]) -> np.ndarray:
    _, group, sizes = np.unique(costs, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(sizes) - sizes / 2)[group]  # ties share their mean rank
    return ranks - ranks.mean()


def _curve_basis(column: Column) -> np.ndarray:
    """An indicator for each category, or the tents of a piecewise linear curve."""
    values = (column.values if column.categories else column.scaled)[column.active]
    if column.categories:
        kinds, counts = np.unique(values, return_counts=True)
        basis = (values[:, None] == kinds[np.argsort(-counts)[:MOST_CATEGORIES]]).astype(float)
    else:
        knots = np.unique(np.quantile(values, np.linspace(0, 1, min(3 + len(values) // 50, 7))))
        basis = np.column_stack([np.interp(values, knots, tent) for tent in np.eye(len(knots))])
    # Zero where inactive, and centred elsewhere: so a conditional parameter cannot take its parent's credit.
    block = np.zeros((len(column.values), basis.shape[1]))
    block[column.active] = basis - basis.mean(axis=0)
    return block
