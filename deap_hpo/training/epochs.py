"""One epoch of training and validation, in compiled calls over data that stays on the device."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
from keras.src.trainers.data_adapters.data_adapter_utils import class_weight_to_sample_weights

from deap_hpo.datasets.dataset import Split, arrays_in
from deap_hpo.datasets.splitting import count_rows
from deap_hpo.errors import InputError
from deap_hpo.seeds import derive_seed
from deap_hpo.training.backends import backend
from deap_hpo.training.fit_call import FitCall
from deap_hpo.training.saving import Weights


class Residents:
    """The search's arrays, put on the device once. Others, which a `fit` has made, go there for one trial."""

    def __init__(self, splits: Iterable[Split] = ()) -> None:
        arrays = (array for split in splits for part in split for array in arrays_in(part))
        self._known = {
            id(array): (array, _on_device(array)) for array in arrays if isinstance(array, np.ndarray)
        }

    def of(self, split: Split) -> Any:
        return keras.tree.map_structure(
            lambda array: self._known[id(array)][1] if id(array) in self._known else _on_device(array),
            keras.utils.pack_x_y_sample_weight(*split),
        )

    def for_call(self, call: FitCall) -> tuple[Any, Any]:
        """Its training and its validation set."""
        assert call.validation is not None
        train = _weighted_by_class(call.train, call.options.get("class_weight"))
        return self.of(train), self.of(call.validation)

    def holds(self, split: Split) -> bool:
        return all(id(array) in self._known for part in split for array in arrays_in(part))


class Epochs(ABC):
    """A way to take a model through its epochs. Most train the model's own variables."""

    def __init__(self, model: keras.Model, call: FitCall, seed: int) -> None:
        self._model, self._call, self._seed = model, call, seed

    @abstractmethod
    def run(self, epoch: int) -> dict[str, float]:
        """Return the logs that `fit` would give for this epoch."""

    def announce(self, epoch: int) -> None:  # noqa: B027
        """Hear which epoch comes next."""

    def settle(self) -> None:  # noqa: B027
        """Bring the model's variables up to date, and heed changes to them until the next epoch."""

    def weights(self) -> Weights:
        return self._model.get_weights()


class CompiledEpochs(Epochs):
    def __init__(self, model: keras.Model, call: FitCall, residents: Residents, seed: int) -> None:
        assert call.validation is not None
        super().__init__(model, call, seed)
        train, validation = residents.for_call(call)
        self._train_steps = backend.Steps(model, train, True, call.batch_size, call.epochs)
        self._test_steps = backend.Steps(model, validation, False, call.validation_batch_size, call.epochs)
        self._validation_rows = np.arange(count_rows(call.validation))

    def run(self, epoch: int) -> dict[str, float]:
        call = self._call
        logs = self._pass(self._train_steps, row_order(call, self._seed, epoch), call.batch_size)
        validation = self._pass(self._test_steps, self._validation_rows, call.validation_batch_size)
        return logs | {f"val_{name}": value for name, value in validation.items()}

    def _pass(self, steps: Any, order: np.ndarray, batch_size: int) -> dict[str, float]:
        cut = (len(order) - 1) // batch_size * batch_size
        self._model.reset_metrics()
        logs = steps(order[:cut].reshape(-1, batch_size), order[cut:])
        return as_numbers(self._model._get_metrics_result_or_logs(logs))


def row_order(call: FitCall, seed: int, epoch: int) -> np.ndarray:
    """It follows from the epoch, so a paused training need not remember it."""
    rows = np.arange(count_rows(call.train))
    return (
        np.random.default_rng(derive_seed(seed, "shuffle", epoch)).permutation(rows) if call.shuffle else rows
    )


def as_numbers(logs: dict[str, Any]) -> dict[str, float]:
    """A metric with a value for each class is logged as their mean, as the progress bar of `fit` shows it."""
    return {name: float(np.mean(value)) for name, value in logs.items()}


def _weighted_by_class(split: Split, class_weight: Any) -> Split:
    if class_weight is None:
        return split
    if split.sample_weight is not None or not isinstance(split.y, np.ndarray):
        raise InputError("class_weight is for a model with one output, and cannot go with sample_weight.")
    return split._replace(sample_weight=class_weight_to_sample_weights(split.y, class_weight))


def _on_device(array: np.ndarray) -> Any:
    floats = array.dtype.kind == "f"
    return backend.resident(array.astype(keras.config.floatx(), copy=False) if floats else array)
