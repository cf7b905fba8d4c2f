"""Dense networks with batch normalisation and dropout, trained on distorted images along a schedule."""

import keras
from keras import layers

from deap_hpo.models.head import UNSCALED, Scale, finish
from deap_hpo.models.regimen import augmentation, normalised, scheduled_optimizer
from deap_hpo.space.hp import HyperParameters


def build_model(
    hp: HyperParameters,
    *,
    input_shape: tuple[int, ...],
    classes: int | None,
    training_steps: int,
    target_scale: Scale = UNSCALED,
) -> keras.Model:
    depth = hp.Int("layers", 1, 6, default=3)
    units = hp.Int("units", 64, 1024, step=32, default=256)
    activation = hp.Choice("activation", ["relu", "silu", "elu"])
    dropout = hp.Float("dropout", 0, 0.5, default=0.1)

    body = [keras.Input(input_shape), *augmentation(hp, input_shape), layers.Flatten()]
    for _ in range(depth):
        body += normalised(layers.Dense(units, use_bias=False))
        body += [layers.Activation(activation), layers.Dropout(dropout)]
    return finish(body, scheduled_optimizer(hp, training_steps), classes, target_scale)
