"""The CNN-CNN sleep stager of paper 2: one network encodes each epoch, a second labels the sequence."""

import keras
from keras import layers, ops

from deap_hpo.errors import InputError
from deap_hpo.models.f1 import MacroF1
from deap_hpo.space.hp import HyperParameters

# For each block: the kernel, the fewest filters, and the filters of the original network.
BLOCKS = [(5, 4, 16), (3, 8, 32), (3, 8, 32), (3, 32, 256)]


def build_model(
    hp: HyperParameters, *, input_shape: tuple[int, ...], classes: int | None, target_scale: object = None
) -> keras.Model:
    if len(input_shape) != 3 or input_shape[1] < 100 or classes is None:
        raise InputError(
            "The sleep family classifies windows shaped (epochs, at least 100 samples, channels); "
            f"these examples are shaped {input_shape}."
        )
    window, *epoch_shape = input_shape
    encoder = _encoder(hp, epoch_shape)

    # Folding the window into the batch encodes all epochs at once, where TimeDistributed would loop.
    signal = keras.Input(input_shape)
    x = encoder(ops.reshape(signal, (-1, *epoch_shape)))
    x = ops.reshape(x, (-1, window, x.shape[-1]))
    for _ in range(2):
        x = layers.Conv1D(128, 3, padding="same", activation="relu")(x)
    model = keras.Model(signal, layers.Conv1D(classes, 3, padding="same", activation="softmax")(x))

    # Weighted, because the epochs that a night's last window repeats must not count twice.
    metrics = ["accuracy", MacroF1(classes)]
    model.compile(keras.optimizers.Adam(1e-3), "sparse_categorical_crossentropy", weighted_metrics=metrics)
    _save_without_f1(model)
    return model


def _encoder(hp: HyperParameters, epoch_shape: list[int]) -> keras.Model:
    body = [keras.Input(epoch_shape)]
    for block, (kernel, fewest, original) in enumerate(BLOCKS, start=1):
        filters = hp.Int(f"filters_{block}", fewest, 2 * original, default=original)
        body += [layers.Conv1D(filters, kernel, activation="relu") for _ in range(2)]
        if block < len(BLOCKS):
            body += [layers.MaxPooling1D(2), layers.SpatialDropout1D(0.01)]
    units = hp.Int("units", 16, 128, default=64)
    return keras.Sequential([*body, layers.GlobalMaxPooling1D(), layers.Dense(units, "relu")], name="encoder")


def _save_without_f1(model: keras.Model) -> None:
    """Leave our own metric out of saved files, so that they load in plain Keras."""
    config = model.get_compile_config() | {"weighted_metrics": ["accuracy"]}
    model.get_compile_config = config.copy
