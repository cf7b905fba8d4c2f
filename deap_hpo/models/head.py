"""The end that the families share: an output layer, with its loss and metrics."""

import keras
from keras import layers

Scale = tuple[float, float]  # the mean and standard deviation of a regression's training targets
UNSCALED = (0.0, 1.0)


def finish(
    body: list[layers.Layer],
    optimizer: keras.Optimizer,
    classes: int | None,
    target_scale: Scale = UNSCALED,
    smoothing: float = 0,
) -> keras.Model:
    """Return the compiled classifier, or for `classes=None` the regressor, that ends these layers."""
    if classes is not None:
        model = keras.Sequential([*body, layers.Dense(classes, "softmax")])
        loss = keras.losses.SparseCategoricalCrossentropy(label_smoothing=smoothing)
        model.compile(optimizer, loss, metrics=["accuracy"])
        return model
    # The network and the loss work at unit scale; predictions and errors are in the target's units.
    mean, deviation = target_scale
    model = keras.Sequential([*body, layers.Dense(1), layers.Rescaling(deviation, mean)])
    errors = [keras.metrics.RootMeanSquaredError("rmse"), keras.metrics.MeanAbsoluteError("mae")]
    model.compile(optimizer, "mean_squared_error", loss_weights=deviation**-2, metrics=errors)
    return model
