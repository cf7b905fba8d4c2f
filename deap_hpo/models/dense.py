"""The networks of paper 1: dense layers of one width, with no dropout and no normalisation."""

from functools import partial

import keras
from keras import layers, optimizers

from deap_hpo.models.head import UNSCALED, Scale, finish
from deap_hpo.space.hp import HyperParameters

ACTIVATIONS = ["relu", "leaky_relu", "elu", "selu"]
RULES = {
    "sgd": partial(optimizers.SGD, 0.15),
    "momentum": partial(optimizers.SGD, 0.001, momentum=0.9),
    "rmsprop": optimizers.RMSprop,
    "adam": optimizers.Adam,
}


def build_model(
    hp: HyperParameters, *, input_shape: tuple[int, ...], classes: int | None, target_scale: Scale = UNSCALED
) -> keras.Model:
    depth = hp.Int("layers", 1, 8)
    units = hp.Int("units", 32, 128)
    activation = hp.Choice("activation", ACTIVATIONS)
    rule = hp.Choice("rule", list(RULES))

    # An evolution strategy may leave the ranges, even downwards.
    hidden = [layers.Dense(max(units, 1), activation) for _ in range(max(depth, 1))]
    return finish([keras.Input(input_shape), layers.Flatten(), *hidden], RULES[rule](), classes, target_scale)
