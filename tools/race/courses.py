"""What is raced: the data, the score, and the rules that every runner keeps."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from deap_hpo.datasets import load_dataset


@dataclass(frozen=True)
class Course:
    data: str
    objective: str
    epochs: int
    batch_size: int
    seconds: int
    sizes: dict[str, Any] = field(default_factory=dict)

    @property
    def direction(self) -> str:
        return "min" if self.objective == "val_loss" else "max"

    @property
    def sign(self) -> int:
        """A score times this is larger when it is better."""
        return -1 if self.direction == "min" else 1

    def prepare(self, path: Path) -> None:
        """Save the arrays, so that no runner's clock pays for decoding them."""
        data = load_dataset(self.data, **self.sizes)
        np.savez(path, *data.train[:2], *data.validation[:2])


# Each has a `build_model` of the same name in models.py.
COURSES = {
    "omniglot": Course("omniglot", "val_accuracy", epochs=40, batch_size=100, seconds=600),
    "fashion": Course(
        "fashion-mnist",
        "val_accuracy",
        epochs=12,
        batch_size=64,
        seconds=600,
        sizes={"train_size": 10_000, "validation_size": 4_000},
    ),
    # Scored by loss, because a few hundred validation rows give many networks the same accuracy.
    "table": Course("digits", "val_loss", epochs=50, batch_size=32, seconds=120),
}
