"""Convolutional networks with batch normalisation, trained on distorted images along a schedule."""

import keras
from keras import layers

from deap_hpo.errors import InputError
from deap_hpo.models.head import UNSCALED, Scale, finish
from deap_hpo.models.regimen import augmentation, normalised, scheduled_optimizer
from deap_hpo.models.work import limit_work
from deap_hpo.space.hp import HyperParameters

SUMMARIES = {"flatten": layers.Flatten, "average": layers.GlobalAveragePooling2D}


def build_model(
    hp: HyperParameters,
    *,
    input_shape: tuple[int, ...],
    classes: int | None,
    training_steps: int,
    target_scale: Scale = UNSCALED,
) -> keras.Model:
    if len(input_shape) != 3:
        raise InputError(
            f"The modern_cnn family takes images (height, width, channels), not examples {input_shape}."
        )
    blocks = hp.Int("blocks", 2, 4, default=3)
    convolutions = hp.Int("convolutions", 1, 3)
    filters = hp.Int("filters", 8, 64, step=8, default=16)
    summary = hp.Choice("summary", list(SUMMARIES))
    units = hp.Int("units", 0, 512, step=128)
    dropout = hp.Float("dropout", 0, 0.5, default=0.2)
    smoothing = hp.Float("smoothing", 0, 0.2, step=0.05) if classes else 0

    body = [keras.Input(input_shape), *augmentation(hp, input_shape)]
    for block in range(blocks):
        for place in range(1, convolutions + 1):
            body += normalised(layers.Conv2D(filters * 2**block, 3, padding="same", use_bias=False))
            if place == convolutions:
                body.append(layers.MaxPooling2D(2, padding="same"))  # first, so that ReLU has less to do
            body.append(layers.ReLU())
    body.append(SUMMARIES[summary]())
    if units:
        body += normalised(layers.Dense(units, use_bias=False))
        if not hp.Boolean("linear"):  # many classes with few examples each are told apart better without it
            body.append(layers.ReLU())
    body.append(layers.Dropout(dropout))
    model = finish(body, scheduled_optimizer(hp, training_steps), classes, target_scale, smoothing)
    if max_work := hp.Fixed("max_work", None):
        limit_work(model.layers, max_work)
    return model
