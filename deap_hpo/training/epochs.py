"""One epoch of training and validation, in a compiled call over data that stays on the device."""

from typing import Any

import keras
import numpy as np

from deap_hpo.datasets.dataset import Split
from deap_hpo.seeds import derive_seed
from deap_hpo.training.backends import backend


class Rows:
    """A split on the device, in the types that `fit` would give it."""

    def __init__(self, split: Split) -> None:
        arrays = keras.tree.map_structure(_as_fit_would, keras.utils.pack_x_y_sample_weight(*split))
        self.count = len(keras.tree.flatten(arrays)[0])
        self.first = keras.tree.map_structure(lambda array: array[:1].copy(), arrays)
        self.data = keras.tree.map_structure(backend.resident, arrays)


class CompiledEpochs:
    def __init__(
        self, model: keras.Model, train: Rows, validation: Rows, batch_size: int, seed: int, epochs: int
    ) -> None:
        self._model, self._train, self._validation = model, train, validation
        self._batch_size, self._seed = batch_size, seed
        self._train_steps = backend.Steps(model, train.data, training=True, epochs=epochs)
        self._test_steps = backend.Steps(model, validation.data, training=False, epochs=epochs)

    def run(self, epoch: int) -> dict[str, float]:
        """Return the logs that `fit` would give for this epoch."""
        logs = self._pass(self._train_steps, shuffled(self._train.count, self._seed, epoch))
        validation = self._pass(self._test_steps, np.arange(self._validation.count))
        return logs | {f"val_{name}": value for name, value in validation.items()}

    def _pass(self, steps: Any, order: np.ndarray) -> dict[str, float]:
        cut = (len(order) - 1) // self._batch_size * self._batch_size
        self._model.reset_metrics()
        logs = steps(order[:cut].reshape(-1, self._batch_size), order[cut:])
        return as_numbers(self._model._get_metrics_result_or_logs(logs))


def shuffled(count: int, seed: int, epoch: int) -> np.ndarray:
    """The order of the rows follows from the epoch, so a paused training need not remember it."""
    return np.random.default_rng(derive_seed(seed, "shuffle", epoch)).permutation(count)


def as_numbers(logs: dict[str, Any]) -> dict[str, float]:
    """A metric with a value for each class is logged as their mean, as the progress bar of `fit` shows it."""
    return {name: float(np.mean(value)) for name, value in logs.items()}


def _as_fit_would(array: Any) -> np.ndarray:
    array = np.asarray(array)
    return array.astype(keras.config.floatx(), copy=False) if array.dtype.kind == "f" else array
