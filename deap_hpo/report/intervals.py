"""Means of repeated runs, and how far they can be trusted."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from deap_hpo.report.wording import number

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Sample:
    """One result from each of several seeds."""

    values: Sequence[float]

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self.values) if self.values else None

    @property
    def margin(self) -> float | None:
        """Half the width of Student's 95% interval for the mean; None for fewer than two values."""
        if len(self.values) < 2:
            return None
        return _student(len(self.values) - 1) * math.sqrt(self._variance_of_mean)

    def clearly_below(self, other: Sample) -> bool:
        """Whether Welch's 95% interval for the difference of the two means lies below zero."""
        if min(len(self.values), len(other.values)) < 2:
            return False
        gap = statistics.fmean(other.values) - statistics.fmean(self.values)
        variance = self._variance_of_mean + other._variance_of_mean
        if not variance:
            return gap > 0
        shares = ((each._variance_of_mean / variance) ** 2 / (len(each.values) - 1) for each in (self, other))
        return gap > _student(1 / sum(shares)) * math.sqrt(variance)

    def __str__(self) -> str:
        if self.margin is None:
            return number(self.mean) if self.values else "no score"
        return f"{number(self.mean)} ± {number(float(f'{self.margin:.2g}'))}"

    @property
    def _variance_of_mean(self) -> float:
        return statistics.variance(self.values) / len(self.values)


def _student(degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2))
