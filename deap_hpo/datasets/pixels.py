"""Images as the networks take them: float32 from 0 to 1, shaped (rows, height, width, channels)."""

from collections.abc import Sequence

import numpy as np

from deap_hpo.datasets.dataset import Dataset, Split


def image_dataset(
    splits: Sequence[Split],
    labels: Sequence[str] | None,
    *,
    brightest: int = 255,
    invert: bool = False,
    crop: bool = False,
) -> Dataset:
    """Make a data set of the training, validation and test pixels; with no labels, for regression.

    For later predictions, `invert` notes that the pixels are the negatives of the image files, and `crop`
    that they were cut to their ink.
    """
    kind = np.float32 if labels is None else np.int32
    train, validation, test = (Split(scaled(x, brightest), y.astype(kind)) for x, y, _ in splits)
    preprocessing = {
        "kind": "images",
        "shape": list(train.x.shape[1:]),
        "brightest": brightest,
        "invert": invert,
        "labels": None if labels is None else list(labels),
    }
    if crop:  # only then, as these notes are part of the fingerprint by which a stored run knows its data
        preprocessing["crop"] = True
    return Dataset(train, validation, test, None if labels is None else len(labels), preprocessing)


def scaled(pixels: np.ndarray, brightest: int = 255) -> np.ndarray:
    x = np.divide(pixels, brightest, dtype=np.float32)
    return x[..., None] if x.ndim == 3 else x
