"""What a search trains, validates and tests on."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Split(NamedTuple):
    """Examples as `model.fit` takes them: arrays, or lists or dicts of arrays, with the rows first."""

    x: Any
    y: Any = None
    sample_weight: Any = None

    def take(self, rows: Any) -> Split:
        """Return these rows of every array."""
        return Split(*(map_arrays(lambda array: np.asarray(array)[rows], part) for part in self))


@dataclass(frozen=True)
class Dataset:
    train: Split
    validation: Split
    test: Split | None = None
    classes: int | None = None  # y holds class numbers below this; None for regression or unknown
    preprocessing: dict[str, Any] | None = None  # plain JSON: from raw examples to x, from y to labels

    def fingerprint(self) -> str:
        """Hash the content. A stream, such as `tf.data`, is not read: only its type counts."""
        digest = hashlib.sha256(json.dumps([self.classes, self.preprocessing], sort_keys=True).encode())
        for split in (self.train, self.validation, self.test):
            for part in split or [None]:
                digest.update(repr(map_arrays(_digest, part)).encode())
        return digest.hexdigest()[:32]


def map_arrays(function: Callable[[Any], Any], nest: Any) -> Any:
    """Apply a function to each array of a nest. A list of numbers, or of such lists, is one array."""
    if nest is None:
        return None
    if isinstance(nest, Mapping):
        return {key: map_arrays(function, nest[key]) for key in sorted(nest, key=str)}
    if isinstance(nest, list | tuple) and nest and _holds_arrays(nest[0]):
        parts = [map_arrays(function, part) for part in nest]
        return parts if isinstance(nest, list) else tuple(parts)
    return function(nest)


def arrays_in(nest: Any) -> list[Any]:
    found: list[Any] = []
    map_arrays(found.append, nest)
    return found


def _holds_arrays(part: Any) -> bool:
    if isinstance(part, list | tuple):
        return bool(part) and _holds_arrays(part[0])
    return part is None or isinstance(part, Mapping) or len(getattr(part, "shape", ())) > 0


def _digest(data: Any) -> str:
    if not (isinstance(data, list | tuple) or hasattr(data, "__array__")):
        return type(data).__name__
    array = np.asarray(data)
    if array.dtype.kind in "OUST":  # their bytes are pointers or padding
        return hashlib.sha256(repr(array.tolist()).encode()).hexdigest()
    content = hashlib.sha256(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return f"{array.dtype} {array.shape} {content.hexdigest()}"
