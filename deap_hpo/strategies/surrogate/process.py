"""A Gaussian process with a Matérn 5/2 kernel and a length scale for each group of features.

Rasmussen and Williams, "Gaussian Processes for Machine Learning", 2006, chapters 2, 4 and 5.
"""

import math
from contextlib import AbstractContextManager

import numpy as np
from scipy import linalg, optimize, special
from threadpoolctl import ThreadpoolController

FIT_STEPS = 6  # the settings stay near their prior, and a proposal stays quick
_JITTER = 1e-6
_LIBRARIES = ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """Small matrices gain nothing from more, and the other cores are the workers'."""
    return _LIBRARIES.limit(limits=1, user_api="blas")


class GaussianProcess:
    """`groups` numbers each column's length scale. `targets` should have a spread of about 1."""

    def __init__(self, features: np.ndarray, groups: np.ndarray, targets: np.ndarray) -> None:
        self._features, self._groups, self._mean = features, groups, targets.mean()
        self._targets = targets - self._mean
        # The logarithms of the length scales, the signal's variance and the noise's have normal priors.
        count = groups.max(initial=-1) + 1
        self._prior = np.log([0.4 * math.sqrt(count)] * count + [1.0, 0.03])
        self._prior_spread = np.array([1.0] * count + [1.0, 2.0])
        best = optimize.fmin_l_bfgs_b(self._surprise, np.zeros(count + 2), maxfun=FIT_STEPS, factr=1e12)[0]
        self._lengths, self._signal, self._noise = self._unpack(best)
        self._condition()

    def predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and the standard deviation of the noise-free value at each row."""
        covariance = self._covariance(features)
        explained = linalg.solve_triangular(self._root, covariance.T, lower=True, check_finite=False)
        variance = self._signal - (explained**2).sum(axis=0)
        return self._mean + covariance @ self._weights, np.sqrt(np.maximum(variance, _JITTER))

    def expect(self, features: np.ndarray) -> None:
        """Take pending rows to score as predicted, which leaves little to learn near them."""
        if len(features):
            self._targets = np.append(self._targets, self.predict(features)[0] - self._mean)
            self._features = np.vstack([self._features, features])
            self._condition()

    def _condition(self) -> None:
        covariance = self._covariance(self._features) + self._noise * np.eye(len(self._features))
        self._root = linalg.cholesky(covariance, lower=True, check_finite=False)
        self._weights = linalg.cho_solve((self._root, True), self._targets, check_finite=False)

    def _covariance(self, features: np.ndarray) -> np.ndarray:
        return self._signal * _matern(features / self._lengths, self._features / self._lengths)[0]

    def _unpack(self, deviations: np.ndarray) -> tuple[np.ndarray, float, float]:
        values = np.exp(self._prior + self._prior_spread * deviations.clip(-6, 6))
        return values[self._groups], values[-2], values[-1] + _JITTER

    def _surprise(self, deviations: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log posterior of the settings, in deviations from their prior, and its gradient."""
        lengths, signal, noise = self._unpack(deviations)
        scaled = self._features / lengths
        shape, slope = _matern(scaled, scaled)
        root = linalg.cholesky(signal * shape + noise * np.eye(len(shape)), lower=True, check_finite=False)
        inverse_root = linalg.lapack.dtrtri(root, lower=True)[0]
        inverse = inverse_root.T @ inverse_root
        weights = inverse @ self._targets
        misfit = inverse - np.outer(weights, weights)
        pull = misfit * slope
        by_column = 2 * signal * (pull.sum(axis=0) @ scaled**2 - (scaled * (pull @ scaled)).sum(axis=0))
        by_variance = signal * np.vdot(misfit, shape), noise * np.trace(misfit)
        gradient = np.append(np.bincount(self._groups, by_column), by_variance) / 2
        surprise = (self._targets @ weights + deviations @ deviations) / 2 + np.log(root.diagonal()).sum()
        return surprise, gradient * self._prior_spread + deviations


def _matern(rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kernel, and its derivative by a log length scale for each unit of squared distance along it."""
    squared = 5 * np.abs((rows**2).sum(axis=1)[:, None] + (columns**2).sum(axis=1) - 2 * rows @ columns.T)
    distance = np.sqrt(squared)
    decay = np.exp(-distance)
    near = (1 + distance) * decay
    return near + squared * decay / 3, near * (5 / 3)


def expected_improvement(mean: np.ndarray, deviation: np.ndarray, best: float) -> np.ndarray:
    gain = (best - mean) / deviation
    return deviation * (gain * special.ndtr(gain) + np.exp(-(gain**2) / 2) / math.sqrt(2 * math.pi))
