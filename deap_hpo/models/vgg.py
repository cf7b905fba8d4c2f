"""The VGG of paper 2: blocks of convolutions whose filters double, then dense layers of one width."""

from functools import partial

import keras
from keras import layers, optimizers

from deap_hpo.errors import InputError
from deap_hpo.models.head import UNSCALED, Scale, finish
from deap_hpo.space.hp import HyperParameters

OPTIMIZERS = {
    "adam": optimizers.Adam,
    "nadam": optimizers.Nadam,
    "sgd": optimizers.SGD,
    "rmsprop": optimizers.RMSprop,
}


def build_model(
    hp: HyperParameters, *, input_shape: tuple[int, ...], classes: int | None, target_scale: Scale = UNSCALED
) -> keras.Model:
    if len(input_shape) != 3 or min(input_shape[:2]) < 3:
        raise InputError(
            f"The vgg family takes images (height, width, channels), not examples {input_shape}."
        )
    weight_decay = hp.Float("weight_decay", 1e-5, 0.1, sampling="log")
    dropout = hp.Float("dropout", 0, 0.99)
    learning_rate = hp.Float("learning_rate", 1e-4, 1, sampling="log")
    blocks = hp.Int("blocks", 1, 3)
    convolutions = hp.Int("convolutions", 1, 6)
    dense_layers = hp.Int("dense_layers", 1, 6)
    units = hp.Int("units", 1, 501)
    kernel = hp.Int("kernel", 1, 11)
    filters = hp.Int("filters", 1, 51)
    activation = hp.Choice("activation", ["relu", "sigmoid", "tanh"])
    optimizer = OPTIMIZERS[hp.Choice("optimizer", list(OPTIMIZERS))](learning_rate)

    if min(input_shape[:2]) < 3 * 2 ** (blocks - 1):
        raise ValueError(f"{blocks} blocks pool an image of {input_shape} down to nothing.")
    convolution = partial(layers.Conv2D, kernel_size=kernel, padding="same", activation=activation)
    body = [keras.Input(input_shape)]
    for block in range(blocks):
        body += [convolution(filters * 2**block) for _ in range(convolutions)]
        body.append(layers.MaxPooling2D(3 if block == blocks - 1 else 2))
    body.append(layers.Flatten())
    for _ in range(dense_layers):
        decay = keras.regularizers.L1L2(weight_decay, weight_decay)
        body += [layers.Dense(units, activation, kernel_regularizer=decay), layers.Dropout(dropout)]
    return finish(body, optimizer, classes, target_scale)
