"""Checks, as a worker starts, that its device trains."""

import os
import warnings
from pathlib import Path

import keras
import numpy as np

from deap_hpo.datasets.dataset import Split
from deap_hpo.training.backends import backend, silenced
from deap_hpo.training.epochs import Residents
from deap_hpo.training.shapes import build_for_training


def check_device() -> None:
    """Train a tiny model as real ones are trained, so that a broken device fails here and not in a trial."""
    with silenced():
        split = Split(np.ones((2, 1)), np.ones((2, 1)))
        model = keras.Sequential(
            [keras.Input([1]), keras.layers.Dense(1, use_bias=False, kernel_initializer="zeros")]
        )
        model.compile("sgd", "mse")
        build_for_training(model, split)
        steps = backend.Steps(model, Residents().of(split), training=True, batch_size=1, epochs=1)
        steps(np.array([[0]]), np.array([1]))
    if _gpu_is_visible() and not backend.has_gpu():
        warnings.warn(
            f"There is a GPU, but {keras.backend.backend()} cannot use it, so training runs on the CPU. "
            f'Install its CUDA libraries: pip install ".[{backend.GPU_EXTRA}]"',
            stacklevel=1,
        )


def _gpu_is_visible() -> bool:
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and any(Path("/dev").glob("nvidia[0-9]*"))
