"""How much an untried configuration promises: its expected improvement, and what it would cost."""

from collections.abc import Sequence

import numpy as np

from deap_hpo.space.individual import FAILED
from deap_hpo.strategies.surrogate.genes import Genes
from deap_hpo.strategies.surrogate.process import GaussianProcess, expected_improvement
from deap_hpo.trials import Trial

MODELLED = 100  # trials; the work of a Gaussian process grows with their cube
THRIFT = 0.5  # the power of the seconds that a promise is divided by
MARGIN = 0.3  # how much better counts as an improvement, on average; with none, a search creeps
RIDGE = 0.3


class Promise:
    """`rows` are the genes of the trials that are modelled, the best first."""

    def __init__(self, genes: Genes, costs: np.ndarray) -> None:
        self._genes, self._places = genes, _most_telling(costs)
        self.rows, targets = genes.tried[self._places], _tamed(costs)[self._places]
        self.targets = (targets - targets.mean()) / (targets.std() or 1)
        self._features, pending = genes.features(self.rows), genes.features(genes.pending[-MODELLED:])
        self._model = GaussianProcess(self._features, genes.groups, self.targets)
        self._model.expect(pending)
        # The model's best rather than the lowest score, which may have been luck.
        best = self._model.predict(np.vstack([self._features, pending]))[0].min()
        self._goal = best - np.random.exponential(MARGIN)
        self._slowness = np.zeros(len(genes.groups))

    def weigh_time(self, trials: Sequence[Trial]) -> None:
        """Fit the logarithm of an epoch's seconds as a linear function of the features."""
        modelled = [trials[place] for place in self._places]
        seconds = np.array([t.seconds / len(t.curve) if t.fitness else 0 for t in modelled])
        if (timed := np.isfinite(seconds) & (seconds > 0)).any():
            centred = self._features[timed] - self._features[timed].mean(axis=0)
            gram = centred @ centred.T + RIDGE * np.eye(len(centred))
            self._slowness = centred.T @ np.linalg.solve(gram, np.log(seconds[timed]))

    def ranked(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows made legal, the most promising first."""
        rows = self._genes.snapped(rows)
        features = self._genes.features(self._genes.masked(rows))
        improvement = expected_improvement(*self._model.predict(features), self._goal)
        promise = improvement / np.exp(THRIFT * features @ self._slowness)
        return rows[np.argsort(-promise, kind="stable")]


def _tamed(costs: np.ndarray) -> np.ndarray:
    """A scale that is nearly linear among the better half, and logarithmic for outliers and failures."""
    scored = costs[np.isfinite(costs)].clip(-FAILED, FAILED)
    gaps = costs.clip(scored.min(), scored.max() + (np.ptp(scored) or 1)) - scored.min()
    return np.log1p(gaps / (np.median(gaps) or gaps.mean() or 1))


def _most_telling(costs: np.ndarray) -> np.ndarray:
    """The places of the best trials, and of an even sample of the rest."""
    ranked = costs.argsort(kind="stable")
    if len(ranked) <= MODELLED:
        return ranked
    best = 2 * MODELLED // 3
    return np.append(ranked[:best], ranked[np.linspace(best, len(ranked) - 1, MODELLED - best).astype(int)])
