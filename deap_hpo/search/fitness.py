"""Fitness functions: from a trial's score and metrics to the number that a strategy minimises."""

import math
from collections.abc import Callable, Mapping

Fitness = Callable[[float, Mapping[str, float]], float]


def exponential(accuracy: float, metrics: Mapping[str, float]) -> float:
    """Spread close accuracies apart, so that a roulette wheel can tell them from each other."""
    return 2 ** (10 * (1 - accuracy))


def size_penalised(accuracy: float, metrics: Mapping[str, float]) -> float:
    """The error in percent; ten times the parameters cost as much as 0.2 points of it."""
    return 100 * (1 - accuracy) + math.log10(max(metrics["parameters"], 1)) / 5


FITNESS_FUNCTIONS: dict[str, Fitness] = {"exponential": exponential, "size-penalised": size_penalised}
