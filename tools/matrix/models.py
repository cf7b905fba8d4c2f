"""One network of each kind, and made-up data of its shape. They are for timing; they learn nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_hpo.datasets.dataset import Split

WORDS = 10_000


@dataclass(frozen=True)
class Kind:
    body: Callable[[Any], list[Any]]  # from `keras.layers`, which only a process that trains should import
    shape: tuple[int, ...]
    classes: int
    batch_size: int
    rows: int  # in the small data
    text: bool = False
    arithmetic: bool = True  # whether its work is that of dense and convolutional layers

    def build(self, hp: Any) -> Any:
        import keras

        inputs = keras.Input(self.shape, dtype="int32" if self.text else None)
        output = keras.layers.Dense(self.classes, "softmax")
        model = keras.Sequential([inputs, *self.body(keras.layers), output])
        optimizer = keras.optimizers.Adam(hp.Float("rate", 5e-4, 1e-3))
        model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
        return model

    def data(self, rows: int) -> Split:
        rng, shape = np.random.default_rng(rows), (rows, *self.shape)
        x = rng.integers(WORDS, size=shape, dtype=np.int32) if self.text else rng.random(shape, np.float32)
        return Split(x, rng.integers(self.classes, size=rows))


def dense(depth: int, units: int) -> Callable[[Any], list[Any]]:
    return lambda layers: [layers.Dense(units, "relu") for _ in range(depth)]


def with_dropout(layers: Any) -> list[Any]:
    return [layer for _ in range(2) for layer in (layers.Dense(256, "relu"), layers.Dropout(0.2))]


def convolutional(layers: Any) -> list[Any]:
    blocks = [(layers.Conv2D(filters, 3, activation="relu"), layers.MaxPooling2D()) for filters in (32, 64)]
    return [*(layer for block in blocks for layer in block), layers.Flatten(), layers.Dropout(0.3)]


def normalised(layers: Any) -> list[Any]:
    body = []
    for filters in (32, 64, 128):
        convolution = layers.Conv2D(filters, 3, padding="same", use_bias=False)
        body += [convolution, layers.BatchNormalization(), layers.ReLU(), layers.MaxPooling2D()]
    return [*body, layers.Flatten()]


def conv1d(layers: Any) -> list[Any]:
    blocks = [(layers.Conv1D(filters, 7, activation="relu"), layers.MaxPooling1D(4)) for filters in (32, 64)]
    return [*(layer for block in blocks for layer in block), layers.GlobalAveragePooling1D()]


def embedding(layers: Any) -> list[Any]:
    return [layers.Embedding(WORDS, 32), layers.GlobalAveragePooling1D(), layers.Dense(32, "relu")]


KINDS = {
    "tiny dense": Kind(dense(2, 32), (20,), 3, 32, 1000),
    "small dense": Kind(dense(4, 96), (784,), 1623, 100, 2000),
    "dense with dropout": Kind(with_dropout, (784,), 10, 64, 2000),
    "large dense": Kind(dense(7, 527), (784,), 1623, 100, 600),
    "convolutional": Kind(convolutional, (28, 28, 1), 10, 64, 500),
    "with batch norm": Kind(normalised, (28, 28, 1), 10, 64, 200),
    "Conv1D": Kind(conv1d, (500, 3), 5, 32, 400),
    "recurrent": Kind(lambda layers: [layers.LSTM(64)], (40, 8), 5, 32, 400, arithmetic=False),
    "embedding": Kind(embedding, (100,), 2, 32, 1000, text=True, arithmetic=False),
}
