"""Small regularised networks for tables, with ranges in which most settings learn within a few epochs."""

import keras
from keras import layers

from deap_hpo.models.head import UNSCALED, Scale, finish
from deap_hpo.space.hp import HyperParameters


def build_model(
    hp: HyperParameters, *, input_shape: tuple[int, ...], classes: int | None, target_scale: Scale = UNSCALED
) -> keras.Model:
    depth = hp.Int("layers", 1, 3, default=2)
    units = hp.Int("units", 16, 256, sampling="log", default=64)
    activation = hp.Choice("activation", ["relu", "silu"])
    dropout = hp.Float("dropout", 0, 0.4, default=0.1)
    optimizer = keras.optimizers.AdamW(
        hp.Float("learning_rate", 1e-3, 2e-2, sampling="log", default=3e-3),
        hp.Float("weight_decay", 1e-3, 1, sampling="log", default=0.03),
    )

    body = [keras.Input(input_shape), layers.Flatten()]
    for _ in range(depth):
        body += [layers.Dense(units, activation), layers.Dropout(dropout)]
    return finish(body, optimizer, classes, target_scale)
