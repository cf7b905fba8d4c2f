"""Small convolutional networks for images and sequences, cheap enough to search on a CPU."""

import keras
from keras import layers

from deap_hpo.errors import InputError
from deap_hpo.models.head import UNSCALED, Scale, finish
from deap_hpo.space.hp import HyperParameters

BY_RANK = {2: (layers.Conv1D, layers.MaxPooling1D), 3: (layers.Conv2D, layers.MaxPooling2D)}


def build_model(
    hp: HyperParameters, *, input_shape: tuple[int, ...], classes: int | None, target_scale: Scale = UNSCALED
) -> keras.Model:
    if len(input_shape) not in BY_RANK:
        raise InputError(
            "The cnn family takes images (height, width, channels) or sequences (steps, channels), "
            f"not examples {input_shape}."
        )
    convolution, pooling = BY_RANK[len(input_shape)]
    blocks = hp.Int("blocks", 2, 4, default=3)
    filters = hp.Int("filters", 8, 32, step=8, default=16)
    dropout = hp.Float("dropout", 0, 0.5, default=0.2)
    optimizer = keras.optimizers.Adam(hp.Float("learning_rate", 3e-4, 5e-3, sampling="log", default=1e-3))

    body = [keras.Input(input_shape)]
    for block in range(blocks):
        body += [
            convolution(filters * 2**block, 3, padding="same", use_bias=False),
            layers.BatchNormalization(momentum=0.8),  # the usual 0.99 lags behind a short training
            pooling(2, padding="same"),
            layers.ReLU(),
        ]
    return finish([*body, layers.Flatten(), layers.Dropout(dropout)], optimizer, classes, target_scale)
