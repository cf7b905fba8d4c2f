"""Network families: ordinary `build_model(hp, *, input_shape, classes)` functions, one a module.

This module imports no Keras, so the driver can use it.
"""

from typing import Any

import numpy as np

from deap_hpo.datasets.dataset import Dataset

FAMILIES = {
    "dense": "dense layers of one width, with an activation and a learning rule (paper 1)",
    "mlp": "up to four dense layers, each with its own width and dropout (paper 2)",
    "vgg": "blocks of convolutions, then dense layers (paper 2)",
    "sleep": "a CNN-CNN that labels each epoch in a window of EEG (paper 2)",
    "tabular": "small regularised dense networks; the default for tables",
    "cnn": "small convolutional networks; the default for images and sequences",
    "modern_mlp": "dense layers with batch norm; regularisation, schedule and augmentation are searched too",
    "modern_cnn": "convolutions with batch norm; regularisation, schedule and augmentation are searched too",
    "tree": "architectures as trees of blocks, in sequence, in branches or with skips; for gp",
}


def default_family(dataset: Dataset) -> str:
    if dataset.train.y.ndim == 2 and dataset.classes is not None:  # a label for each step of a window
        return "sleep"
    return "cnn" if dataset.train.x.ndim in (3, 4) else "tabular"


def family_arguments(dataset: Dataset) -> dict[str, Any]:
    """Return the keyword arguments that fit a family to a data set."""
    arguments = {"input_shape": dataset.train.x.shape[1:], "classes": dataset.classes}
    if dataset.classes is None:
        y = np.asarray(dataset.train.y, np.float64)
        arguments["target_scale"] = (float(y.mean()), float(y.std()) or 1.0)
    return arguments
