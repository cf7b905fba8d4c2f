"""Network families: ordinary `build_model(hp, *, input_shape, classes)` functions, one a module.

This module imports no Keras, so the driver can use it.
"""

from typing import Any

import numpy as np

from deap_hpo.datasets.dataset import Dataset

FAMILIES = {
    "dense": "dense layers of one width, with an activation and a learning rule (paper 1)",
}


def default_family(dataset: Dataset) -> str:
    return "dense"


def family_arguments(dataset: Dataset) -> dict[str, Any]:
    """Return the keyword arguments that fit a family to a data set."""
    arguments = {"input_shape": dataset.train.x.shape[1:], "classes": dataset.classes}
    if dataset.classes is None:
        y = np.asarray(dataset.train.y, np.float64)
        arguments["target_scale"] = (float(y.mean()), float(y.std()) or 1.0)
    return arguments
