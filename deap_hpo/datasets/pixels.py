"""Images as the networks take them: float32 from 0 to 1, shaped (rows, height, width, channels)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_hpo.datasets.dataset import Dataset, Split


def image_dataset(
    splits: Sequence[Split], labels: Sequence[str], *, brightest: int = 255, invert: bool = False
) -> Dataset:
    """Make a data set of the training, validation and test pixels.

    `invert` notes that the pixels are the negatives of the image files, for later predictions.
    """
    train, validation, *test = (Split(scaled(x, brightest), y.astype(np.int32)) for x, y, _ in splits)
    preprocessing: dict[str, Any] = {
        "kind": "images",
        "shape": list(train.x.shape[1:]),
        "invert": invert,
        "labels": list(labels),
    }
    return Dataset(train, validation, test[0] if test else None, len(labels), preprocessing)


def scaled(pixels: np.ndarray, brightest: int = 255) -> np.ndarray:
    x = np.divide(pixels, brightest, dtype=np.float32)
    return x[..., None] if x.ndim == 3 else x
