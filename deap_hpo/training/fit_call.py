"""The arguments of one call of `model.fit`, sorted out."""

from dataclasses import dataclass
from typing import Any, Self

import keras
import numpy as np

from deap_hpo.datasets.dataset import Split, map_arrays
from deap_hpo.training.problem import TrainingRules
from deap_hpo.training.streams import is_batched

_KERAS_BATCH_SIZE = 32


@dataclass(frozen=True)
class FitCall:
    train: Split  # x holds arrays, a `tf.data.Dataset` or a `PyDataset`
    validation: Split | None
    epochs: int
    batch_size: int
    validation_batch_size: int
    shuffle: bool
    callbacks: list[keras.callbacks.Callback]
    options: dict[str, Any]  # the rest, which mean the same to a call for each epoch
    spans_epochs: bool  # it has arguments that do not

    @classmethod
    def of(cls, arguments: dict[str, Any]) -> Self:
        given = {name: value for name, value in arguments.items() if value is not None}
        validation = given.get("validation_data")
        if validation is not None:
            validation = _split(*keras.utils.unpack_x_y_sample_weight(validation))
        batch_size = given.get("batch_size", _KERAS_BATCH_SIZE)
        return cls(
            train=_split(given.get("x"), given.get("y"), given.get("sample_weight")),
            validation=validation,
            epochs=given["epochs"],
            batch_size=batch_size,
            validation_batch_size=given.get("validation_batch_size", batch_size),
            shuffle=bool(given.get("shuffle", True)),
            callbacks=keras.tree.flatten(given.get("callbacks", [])),
            options={
                name: given[name]
                for name in ("class_weight", "steps_per_epoch", "validation_steps")
                if name in given
            },
            spans_epochs=given.get("initial_epoch", 0) != 0 or given.get("validation_freq", 1) != 1,
        )

    def fits_within(self, rules: TrainingRules) -> bool:
        """Whether the trainer can make this call epoch by epoch, in the epochs that a trial has."""
        return self.validation is not None and not self.spans_epochs and self.epochs <= rules.epochs


def _split(x: Any, y: Any, sample_weight: Any) -> Split:
    if is_batched(x):
        return Split(x)
    return Split(*(map_arrays(np.asarray, part) for part in (x, y, sample_weight)))
