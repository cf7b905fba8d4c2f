"""Raw examples in and original labels out, by the preprocessing that a run stored."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from deap_hpo.datasets import arrays, pictures, table
from deap_hpo.errors import InputError

Columns = dict[str, list[Any]]


def read_examples(path: Path, preprocessing: dict[str, Any]) -> tuple[np.ndarray, Columns]:
    """Return the network's inputs, and a column of file names where the examples have them."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    kind, suffix = preprocessing["kind"], path.suffix.lower()
    is_images = path.is_dir() or suffix in pictures.SUFFIXES
    if kind == "table" and not is_images and suffix != ".npz":
        return table.read_inputs(path, preprocessing), {}
    if kind != "table" and suffix == ".npz":
        return arrays.read_inputs(path, preprocessing), {}
    if kind == "images" and is_images:
        files = pictures.image_files(path) if path.is_dir() else [path]
        if not files:
            raise InputError(f"{path} holds no images.")
        return pictures.read_inputs(files, preprocessing), {"file": [str(file) for file in files]}
    takes = {"table": "a CSV file", "arrays": "an .npz file", "images": "an image, a folder of them, or .npz"}
    raise InputError(f"This model takes {takes[kind]}, not {path}.")


def decode(outputs: np.ndarray, preprocessing: dict[str, Any]) -> Columns:
    """Return the predictions, and for classes their probabilities: a row an example, or a step of one."""
    name, labels = preprocessing.get("target", "prediction"), preprocessing["labels"]
    if labels is None:
        return {name: _shortest(outputs.ravel())}
    scores = outputs.reshape(-1, outputs.shape[-1])
    if scores.shape[1] == 1:  # a user's own model with one sigmoid
        scores = np.hstack([1 - scores, scores])
    if scores.min() < 0 or not np.allclose(scores.sum(axis=1), 1, atol=0.01):  # or one that gives logits
        scores = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
    # A negative number is no formula, and must not be guarded like one.
    labels = [int(label) if re.fullmatch(r"-[1-9][0-9]{0,17}", label) else label for label in labels]
    confidence = "probability" if name != "probability" else "probability of it"
    return {name: [labels[best] for best in scores.argmax(axis=1)], confidence: _shortest(scores.max(axis=1))}


def _shortest(values: np.ndarray) -> list[float]:
    """Drop the digits that float32 does not have."""
    return [float(f"{value:.7g}") for value in values]
