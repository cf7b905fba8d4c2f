"""Raw examples in and original labels out, by the preprocessing that a run stored."""

import json
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from deap_hpo.datasets import arrays, pictures
from deap_hpo.datasets.tables import table
from deap_hpo.errors import InputError

Columns = dict[str, list[Any]]

_TAKES_PROBABILITIES = re.compile(r"crossentropy|divergence|squared_?error|\b(bce|kld|mse)\b", re.IGNORECASE)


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


def decode(outputs: np.ndarray, preprocessing: dict[str, Any], logits: bool = False) -> Columns:
    """Return the predictions, and for classes their probabilities: a row an example, or a step of one."""
    name, labels = preprocessing.get("target", "prediction"), preprocessing["labels"]
    if labels is None:
        return {name: _shortest(outputs.ravel())}
    scores = outputs.reshape(-1, outputs.shape[-1])
    if scores.shape[1] == 1:  # one output speaks for the second class
        scores = np.hstack([np.zeros_like(scores) if logits else 1 - scores, scores])
    if logits:
        scores = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
    # A negative number is no formula, and must not be guarded like one.
    labels = [int(label) if re.fullmatch(r"-[1-9][0-9]{0,17}", label) else label for label in labels]
    confidence = "probability" if name != "probability" else "probability of it"
    chosen = [labels[best] for best in scores.argmax(axis=1)]
    return {name: chosen, confidence: _shortest(scores.max(axis=1).clip(0, 1))}


def gives_logits(model: Any, file: Path) -> bool:
    """Judge a saved classifier by its last activation, else by the loss that it learnt under."""
    last = model
    while getattr(last, "layers", None):
        last = last.layers[-1]
    activation = getattr(last, "activation", type(last))
    if getattr(activation, "__name__", "").lower() in ("softmax", "sigmoid"):
        return False
    with zipfile.ZipFile(file) as archive:  # compiling would need the user's losses and metrics
        compiled = json.loads(archive.read("config.json")).get("compile_config") or {}
    loss = json.dumps(compiled.get("loss"))
    return '"from_logits": true' in loss or not _TAKES_PROBABILITIES.search(loss)


def _shortest(values: np.ndarray) -> list[float]:
    """Drop the digits that float32 does not have."""
    return [float(f"{value:.7g}") for value in values]
