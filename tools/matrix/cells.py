"""One backend's rows of the matrix. It runs in a process of its own, on one core.

A cell is a whole training, from building the model to its last validation, in seconds of the CPU. So `fit`
is not charged for the time that it sleeps.
"""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import deap_hpo as dh
from deap_hpo.datasets.dataset import Dataset
from deap_hpo.training.backends import keras
from deap_hpo.training.problem import KerasProblem, TrainingRules
from deap_hpo.training.shapes import build_for_training
from deap_hpo.trials import Job
from tools.matrix.models import KINDS, Kind

EPOCHS, LARGER = 5, 10
CONFIG = {"rate": 1e-3}


def timed(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def matrix_rate() -> float:
    """Operations a second in a large float32 product, by NumPy or the backend, whichever is faster."""
    square = np.ones((2000, 2000), np.float32)
    tensor = keras.ops.convert_to_tensor(square)
    products = [lambda: square @ square, lambda: np.asarray(keras.ops.matmul(tensor, tensor))]
    return 2 * 2000**3 / min(timed(product) for product in 5 * products)


def operations(model: Any, data: Dataset) -> float:
    """In the products of a training's dense and convolutional layers. The inputs need no gradient."""
    layers = [layer for layer in model.layers if hasattr(layer, "kernel")]
    forward = [2 * math.prod(layer.kernel.shape) * math.prod(layer.output.shape[1:-1]) for layer in layers]
    training = (3 * sum(forward) - forward[0]) * len(data.train.x)
    return EPOCHS * (training + sum(forward) * len(data.validation.x))


def cell(kind: Kind, rows: int) -> tuple[float, float, float]:
    """Our seconds, those of `fit`, and the operations."""
    data = Dataset(kind.data(rows), kind.data(rows // 5))
    trainer = KerasProblem(kind.build, data, TrainingRules(epochs=EPOCHS, batch_size=kind.batch_size)).start()

    def build() -> Any:
        return kind.build(dh.HyperParameters(CONFIG))

    def fit() -> None:
        build().fit(*data.train[:2], kind.batch_size, EPOCHS, verbose=0, validation_data=data.validation[:2])

    # Ours goes first, so that only `fit` can profit from what the other has compiled.
    seconds = timed(lambda: list(trainer(Job(0, CONFIG, range(EPOCHS))))), timed(fit)
    build_for_training(model := build(), data.train)
    return *seconds, operations(model, data)


def main(names: list[str]) -> None:
    peak = matrix_rate()
    print(f"| {keras.backend.backend()} | Small: seconds | faster by | Large: seconds | faster by ", end="")
    print(f"| Share of {peak / 1e9:.0f} GFLOP/s |\n" + "| --- " * 6 + "|")
    cell(KINDS["tiny dense"], 100)  # what a process does only once
    for name in names:
        kind = KINDS[name]
        small, large = cell(kind, kind.rows), cell(kind, LARGER * kind.rows)
        times = " | ".join(f"{ours:.1f} | {theirs / ours:.2f}x" for ours, theirs, _ in (small, large))
        # The difference between the two sizes leaves out what a training costs once.
        rate = (large[2] - small[2]) / (large[0] - small[0]) / peak
        print(f"| {name} | {times} | {f'{rate:.0%}' if kind.arithmetic else ''} |", flush=True)
