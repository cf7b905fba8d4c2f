"""What one process of a run knows, and where it starts."""

import os
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from time import monotonic
from typing import Any

import numpy as np

from tools.race.courses import Course


@dataclass(frozen=True)
class Lane:
    function: str  # the runner, as "module:name"; it is called with this lane
    model: str  # the `build_model`, likewise
    course: Course
    arrays: Path
    folder: Path  # shared by the processes of this run
    seed: int
    deadline: float  # on `time.monotonic`, which all processes of a machine share
    worker: int = 0

    @property
    def build_model(self) -> Callable[[Any], Any]:
        return resolve_name(self.model)

    @property
    def worker_seed(self) -> int:
        """Processes with one seed would try the same networks."""
        return 1000 * self.seed + self.worker

    def fit_arguments(self) -> dict[str, Any]:
        """These go alike to `model.fit`, `tuner.search` and `dh.tune`."""
        with np.load(self.arrays) as arrays:
            x, y, *validation = arrays.values()
        rules = {"epochs": self.course.epochs, "batch_size": self.course.batch_size}
        return {"x": x, "y": y, "validation_data": tuple(validation), **rules}

    def record(self, score: float) -> None:
        with (self.folder / f"{os.getpid()}.scores").open("a") as file:
            file.write(f"{monotonic()} {score}\n")

    def recorded(self) -> list[tuple[float, float]]:
        """The moments and scores of all the run's processes."""
        lines = (line for path in self.folder.glob("*.scores") for line in path.read_text().splitlines())
        return [(float(moment), float(score)) for moment, score in map(str.split, lines)]


if __name__ == "__main__":
    lane = pickle.loads(bytes.fromhex(sys.argv[1]))
    resolve_name(lane.function)(lane)
