"""A user's .npz file: x and y, or x_train, y_train and perhaps x_validation, ... and x_test, ..."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.datasets.pixels import image_dataset, scaled
from deap_hpo.datasets.splitting import SPLIT_NAMES, completed, count_rows
from deap_hpo.datasets.targets import encode_targets
from deap_hpo.errors import InputError

MAX_BYTES = 16_000_000_000  # once unpacked


def load(path: Path, task: str = "auto") -> Dataset:
    arrays = _read(path)
    given = {role: split for role in SPLIT_NAMES if (split := _pair(path, arrays, role))}
    if "train" not in given:
        raise InputError(f"{path} needs arrays x and y, or x_train and y_train. It has: {', '.join(arrays)}.")
    for part in (0, 1):
        if len(shapes := {split[part].shape[1:] for split in given.values()}) > 1:
            raise InputError(f"The splits of {path} differ in the shape of an example: {sorted(shapes)}.")

    y, labels = _targets(path, np.concatenate([split.y for split in given.values()]), task)
    ends = np.cumsum([count_rows(split) for split in given.values()])
    given = {role: Split(given[role].x, part) for role, part in zip(given, np.split(y, ends), strict=False)}
    splits = completed(given, stratify=labels is not None)

    x = splits[0].x
    if x.dtype == np.uint8 and (x.ndim == 3 or (x.ndim == 4 and x.shape[-1] in (1, 3))):
        return image_dataset(splits, labels)
    preprocessing = _learn_scaling(x) | {"labels": labels}
    train, validation, test = (Split(standardised(split.x, preprocessing), split.y) for split in splits)
    return Dataset(train, validation, test, None if labels is None else len(labels), preprocessing)


def read_inputs(path: Path, preprocessing: dict[str, Any]) -> np.ndarray:
    """Prepare the array x, or else x_test or the only array, as the training examples were."""
    arrays, shape = _read(path), tuple(preprocessing["shape"])
    names = [name for name in ("x", "x_test") if name in arrays]
    if not names and len(arrays) != 1:
        raise InputError(f"{path} needs an array x. It has: {', '.join(arrays)}.")
    name, *_ = names or arrays
    x = _numbers(path, name, arrays[name])
    if shape not in (x.shape[1:], (*x.shape[1:], 1)):
        raise InputError(f"The model takes examples shaped {shape}, and those of {path} are {x.shape[1:]}.")
    if preprocessing["kind"] == "arrays":
        return standardised(x, preprocessing)
    already_scaled = x.dtype.kind == "f" and x.max() <= 1
    return scaled(x, 1 if already_scaled else preprocessing["brightest"])


def _read(path: Path) -> dict[str, np.ndarray]:
    try:
        with ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_BYTES:
            with np.load(path) as file:  # refuses pickles
                return {name.lower(): np.asarray(file[name]) for name in file}
    except (BadZipFile, ValueError, EOFError, MemoryError, zlib.error) as error:
        raise InputError(f"{path} cannot be read as an .npz file of numbers and text: {error}") from None
    raise InputError(f"{path} holds {size / 1e9:.0f} GB, and the limit is {MAX_BYTES / 1e9:.0f} GB.")


def _pair(path: Path, arrays: dict[str, np.ndarray], role: str) -> Split | None:
    for suffix in [f"_{name}" for name in SPLIT_NAMES[role]] + [""] * (role == "train"):
        x, y = f"x{suffix}", f"y{suffix}"
        if (x in arrays) != (y in arrays):
            raise InputError(f"{path} needs both {x} and {y}. It has: {', '.join(arrays)}.")
        if x in arrays:
            split = Split(_numbers(path, x, arrays[x]), arrays[y])
            count_rows(split)
            return split
    return None


def _numbers(path: Path, name: str, x: np.ndarray) -> np.ndarray:
    if x.dtype.kind not in "biuf" or not x.ndim or not x.size:
        raise InputError(f"{name} in {path} must be rows of numbers, not {x.dtype} shaped {x.shape}.")
    if not np.isfinite(x).all():
        raise InputError(
            f"{name} in {path} holds NaN or infinity, first in row {np.argwhere(~np.isfinite(x))[0, 0]}."
        )
    return x


def _targets(path: Path, y: np.ndarray, task: str) -> tuple[np.ndarray, list[str] | None]:
    y = _numbers(path, "y", y) if y.dtype.kind not in "US" else y.astype(str)
    y = y.reshape(len(y), -1)
    if y.shape[1] > 1:
        if not (np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all()):
            raise InputError(
                f"y in {path} must hold one value, or one one-hot vector, a row. For more, use tune()."
            )
        y, task = y.argmax(axis=1), "classification"
    elif task == "auto" and y.dtype.kind in "iu" and y.min() in (0, 1):
        distinct = len(np.unique(y))
        no_gap = distinct == int(y.max()) - int(y.min()) + 1
        if no_gap and distinct <= len(y) / 4:  # class numbers
            task = "classification"
    return encode_targets(y.ravel(), task, f"y in {path}")


def _learn_scaling(x: np.ndarray) -> dict[str, Any]:
    """Standardise each column or channel. Square examples are taken for images of one channel."""
    if x.ndim == 1 or (x.ndim == 3 and x.shape[1] == x.shape[2]):
        x = x[..., None]
    values = x.reshape(-1, x.shape[-1])
    varies = values.max(axis=0) > values.min(axis=0)
    return {
        "kind": "arrays",
        "shape": list(x.shape[1:]),
        "mean": values.mean(axis=0, dtype=np.float64).tolist(),
        "deviation": np.where(varies, values.std(axis=0, dtype=np.float64), 1).tolist(),
    }


def standardised(x: np.ndarray, scaling: dict[str, Any]) -> np.ndarray:
    standard = (x.reshape(-1, *scaling["shape"]) - scaling["mean"]) / scaling["deviation"]
    limit = scaling.get("clip", np.inf)
    return standard.clip(-limit, limit).astype(np.float32)
