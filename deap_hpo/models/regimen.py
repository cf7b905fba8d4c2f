"""What the modern families search besides their layers: augmentation, weight decay and a schedule."""

import math
from collections.abc import Callable
from functools import partial

import keras
from keras import layers

from deap_hpo.space.hp import HyperParameters


def augmentation(hp: HyperParameters, input_shape: tuple[int, ...]) -> list[layers.Layer]:
    """Random distortions of an image, which act only in training. Other examples get none."""
    if len(input_shape) != 3:
        return []
    distortions: list[tuple[float, Callable[[float], layers.Layer]]] = [
        (hp.Boolean("mirror"), lambda _: layers.RandomFlip("horizontal")),
        (hp.Int("degrees", 0, 20, step=5) / 360, partial(layers.RandomRotation, fill_mode="constant")),
        (hp.Float("zoom", 0, 0.25, step=0.05), lambda by: layers.RandomZoom(by, by, "constant")),
        # By whole pixels, which does not blur.
        (
            hp.Float("shift", 0, 0.16, step=0.04),
            lambda by: layers.RandomTranslation(by, by, "constant", "nearest"),
        ),
    ]
    return [distortion(amount) for amount, distortion in distortions if amount]


def scheduled_optimizer(hp: HyperParameters, training_steps: int) -> keras.Optimizer:
    """AdamW whose rate rises to a peak, and then falls along a cosine to nothing at the last step."""
    peak = hp.Float("learning_rate", 3e-4, 3e-2, sampling="log", default=3e-3)
    rising = math.ceil(training_steps * hp.Float("warmup", 0.02, 0.4, default=0.1))
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, max(training_steps - rising, 1), warmup_target=peak, warmup_steps=rising
    )
    return keras.optimizers.AdamW(schedule, hp.Float("weight_decay", 1e-3, 1, sampling="log", default=0.05))


def normalised(layer: layers.Layer) -> list[layers.Layer]:
    return [layer, layers.BatchNormalization(momentum=0.9)]  # the usual 0.99 lags behind a short training
