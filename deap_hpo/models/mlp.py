"""The multilayer perceptron of paper 2: a width for each hidden layer, and a dropout before every layer."""

import keras
from keras import layers

from deap_hpo.models.head import UNSCALED, Scale, finish
from deap_hpo.space.hp import HyperParameters


def build_model(
    hp: HyperParameters, *, input_shape: tuple[int, ...], classes: int | None, target_scale: Scale = UNSCALED
) -> keras.Model:
    depth = hp.Int("layers", 0, 4)
    body = [keras.Input(input_shape), layers.Flatten(), layers.Dropout(hp.Float("dropout_0", 0, 0.9))]
    for layer in range(1, depth + 1):
        body.append(layers.Dense(hp.Int(f"units_{layer}", 5, 1495), "relu"))
        body.append(layers.Dropout(hp.Float(f"dropout_{layer}", 0, 0.9)))
    optimizer = keras.optimizers.Adam(hp.Float("learning_rate", 1e-4, 1, sampling="log"))
    return finish(body, optimizer, classes, target_scale)
