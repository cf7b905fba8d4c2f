"""The `build_model` of each course, written as for KerasTuner. Every runner gets it unchanged."""

from typing import Any

import keras  # at the top, as in a user's script: so `dh.tune` waits for it once here and once in its workers
from keras import layers, optimizers

RULES = {"sgd": (optimizers.SGD, 0.1), "rmsprop": (optimizers.RMSprop, 1e-3), "adam": (optimizers.Adam, 1e-3)}


def omniglot(hp: Any) -> keras.Model:
    """Paper 1's networks, dense layers of one width, with a learning rate around each rule's usual one."""
    units = hp.Int("units", 32, 512, step=32)
    activation = hp.Choice("activation", ["relu", "leaky_relu", "elu", "selu"])
    body = [keras.Input((28, 28, 1)), layers.Flatten()]
    body += [layers.Dense(units, activation) for _ in range(hp.Int("layers", 1, 8))]
    rule, usual_rate = RULES[hp.Choice("rule", list(RULES))]
    return _classifier(body, 1623, rule(usual_rate * hp.Float("rate_factor", 0.2, 5.0, sampling="log")))


def fashion(hp: Any) -> keras.Model:
    filters = hp.Int("filters", 8, 32, step=8)
    normalise = hp.Boolean("batch_norm")
    body = [keras.Input((28, 28, 1))]
    for block in range(hp.Int("blocks", 1, 3)):
        body += [layers.Conv2D(filters * 2**block, 3, padding="same", activation="relu"), layers.MaxPool2D()]
        if normalise:
            body.append(layers.BatchNormalization(momentum=0.9))
    body += [
        layers.Flatten(),
        layers.Dense(hp.Int("units", 32, 256, step=32), "relu"),
        layers.Dropout(hp.Float("dropout", 0.0, 0.5)),
    ]
    return _classifier(body, 10, optimizers.Adam(hp.Float("learning_rate", 1e-4, 1e-2, sampling="log")))


def table(hp: Any) -> keras.Model:
    """The 8x8 digits that come with scikit-learn, taken as 64 columns."""
    units = hp.Int("units", 16, 256, step=16)
    activation = hp.Choice("activation", ["relu", "tanh", "elu"])
    dropout = hp.Float("dropout", 0.0, 0.5)
    body = [keras.Input((8, 8, 1)), layers.Flatten()]
    for _ in range(hp.Int("layers", 1, 4)):
        body += [layers.Dense(units, activation), layers.Dropout(dropout)]
    return _classifier(body, 10, optimizers.Adam(hp.Float("learning_rate", 1e-4, 3e-2, sampling="log")))


def _classifier(body: list[Any], classes: int, optimizer: keras.Optimizer) -> keras.Model:
    model = keras.Sequential([*body, layers.Dense(classes, "softmax")])
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model
