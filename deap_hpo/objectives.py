"""Which metric a search optimises, and in which direction."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

from deap_hpo.errors import InputError

_LOWER_IS_BETTER = re.compile(
    r"loss|error|entropy|divergence|hinge|poisson|cosh|false_(pos|neg)|(^|_)(r?mse|mae|mape|msle|kld)$"
    r"|^(parameters|seconds)$"
)
_HIGHER_IS_BETTER = re.compile(
    r"accuracy|precision|recall|sensitivity|specificity|similarity|correlation|true_(pos|neg)"
    r"|(^|_)(acc|auc|f1|fbeta|r2|iou|io_u|dice)(_|$)"
)


@dataclass(frozen=True)
class Objective:
    """A metric's name, and whether to find its `"min"` or its `"max"`."""

    name: str
    direction: str

    def __post_init__(self) -> None:
        if self.direction not in ("min", "max"):
            raise InputError(f"The direction of {self.name!r} is 'min' or 'max', not {self.direction!r}.")

    @classmethod
    def parse(cls, objective: Any) -> Self:
        """Read `"val_auc"`, `"max:val_mine"`, or any object with a name and a direction."""
        if not isinstance(objective, str):
            if not hasattr(objective, "direction"):
                raise InputError(f"An objective is a metric's name, not {objective!r}.")
            return cls(objective.name, objective.direction)
        direction, _, name = objective.rpartition(":")
        return cls(name, direction or _infer_direction(name))

    @classmethod
    def default(cls, metrics: Collection[str]) -> Self:
        """Validation accuracy where the model reports it, else validation loss."""
        for kind in (
            "accuracy",
            "acc",
            "sparse_categorical_accuracy",
            "categorical_accuracy",
            "binary_accuracy",
        ):
            if f"val_{kind}" in metrics:
                return cls(f"val_{kind}", "max")
        return cls("val_loss", "min")

    def cost(self, score: float) -> float:
        """Turn a score into a value to minimise."""
        return -score if self.direction == "max" else score

    def best_epoch(self, curve: Sequence[float]) -> int | None:
        """Return the first epoch with the best finite score, or None if there is no finite score."""
        finite = (epoch for epoch, score in enumerate(curve) if math.isfinite(score))
        return min(finite, key=lambda epoch: self.cost(curve[epoch]), default=None)


SCORE = Objective("score", "min")  # the objective of a plain function


def _infer_direction(name: str) -> str:
    """The last telling word decides, as an output's name comes first; but "error_at_recall" is an error."""
    for part in (name.lower().partition("_at_")[0], name.lower()):
        lower, higher = (
            max((word.end() for word in words.finditer(part)), default=0)
            for words in (_LOWER_IS_BETTER, _HIGHER_IS_BETTER)
        )
        if lower or higher:
            return "max" if higher > lower else "min"
    raise InputError(f"Is a higher or a lower {name!r} better? Write 'max:{name}' or 'min:{name}'.")
