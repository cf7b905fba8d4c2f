"""A limit on what a network may compute, so that no one training takes a search's whole budget."""

import math
from collections.abc import Iterable

from keras import layers

WORK_A_VALUE = 30  # writing a value takes a CPU about as long as this many multiply-adds


def limit_work(stack: Iterable[layers.Layer], max_work: float) -> None:
    """Raise if these built layers take more than `max_work` million operations for one example."""
    if (work := sum(map(_work, stack)) / 1e6) > max_work:
        raise ValueError(f"An example takes {work:.1f} million operations, and max_work is {max_work}.")


def _work(layer: layers.Layer) -> int:
    weights = math.prod(layer.kernel.shape) if hasattr(layer, "kernel") else 0
    *positions, channels = layer.output.shape[1:]
    return math.prod(positions) * (weights + WORK_A_VALUE * channels)
