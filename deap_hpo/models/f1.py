"""Macro F1 for class numbers of any shape; Keras's own takes only one one-hot label a row."""

from typing import Any

import keras
from keras import ops


class MacroF1(keras.Metric):
    """The mean F1 of the classes that occur or are predicted, as scikit-learn defines it."""

    def __init__(self, classes: int, name: str = "f1", dtype: Any = None) -> None:
        super().__init__(name=name, dtype=dtype)
        self.classes = classes
        self.hits = self.add_variable((classes,), "zeros", name="hits")
        self.mentions = self.add_variable((classes,), "zeros", name="mentions")  # true plus predicted

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        true = ops.one_hot(ops.cast(ops.reshape(y_true, (-1,)), "int32"), self.classes)
        predicted = ops.one_hot(ops.reshape(ops.argmax(y_pred, axis=-1), (-1,)), self.classes)
        weight = 1.0 if sample_weight is None else ops.reshape(ops.cast(sample_weight, self.dtype), (-1, 1))
        self.hits.assign_add(ops.sum(weight * true * predicted, axis=0))
        self.mentions.assign_add(ops.sum(weight * (true + predicted), axis=0))

    def result(self) -> Any:
        scores = ops.divide_no_nan(2 * self.hits, self.mentions)
        return ops.divide_no_nan(ops.sum(scores), ops.sum(ops.sign(self.mentions)))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"classes": self.classes}
