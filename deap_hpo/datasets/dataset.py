"""What a search trains, validates and tests on."""

from dataclasses import dataclass
from typing import Any, NamedTuple


class Split(NamedTuple):
    """Examples as `model.fit` takes them: arrays, or lists or dicts of arrays, with the rows first."""

    x: Any
    y: Any = None
    sample_weight: Any = None


@dataclass(frozen=True)
class Dataset:
    train: Split
    validation: Split
    test: Split | None = None
    classes: int | None = None  # y holds class numbers below this; None for regression or unknown
