"""The curves of finished runs, in a table with a row for each improvement."""

import csv
import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

Curve = list[tuple[float, float]]  # seconds since the start, and the best score by then


class Run(NamedTuple):
    course: str
    runner: str
    seed: int
    length: int  # of the race, in seconds


def improvements(scores: Iterable[tuple[float, float]], sign: int) -> Curve:
    curve: Curve = []
    for seconds, exact in sorted(scores):
        score = round(exact, 5)  # so that the last bits of a float do not tell equal accuracies apart
        if math.isfinite(score) and (not curve or sign * score > sign * curve[-1][1]):
            curve.append((round(seconds, 1), score))
    return curve


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.curves: dict[Run, Curve] = {}
        for row in csv.DictReader(path.read_text().splitlines() if path.exists() else []):
            run = Run(row["course"], row["runner"], int(row["seed"]), int(row["length"]))
            curve = self.curves.setdefault(run, [])
            if row["score"]:
                curve.append((float(row["seconds"]), float(row["score"])))

    def add(self, run: Run, curve: Curve) -> None:
        self.curves[run] = curve
        self._save()

    def forget(self, unwanted: Callable[[Run], bool]) -> None:
        self.curves = {run: curve for run, curve in self.curves.items() if not unwanted(run)}
        self._save()

    def by_runner(self, course: str, length: int) -> dict[str, list[Curve]]:
        """The curve of each seed."""
        found: dict[str, list[Curve]] = {}
        for run, curve in sorted(self.curves.items()):
            if (run.course, run.length) == (course, length):
                found.setdefault(run.runner, []).append(curve)
        return found

    def _save(self) -> None:
        """All or nothing. A run that never scored keeps one empty row, as it is finished too."""
        draft = self.path.with_name(f"{self.path.name}.draft")
        with draft.open("w", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow([*Run._fields, "seconds", "score"])
            for run, curve in sorted(self.curves.items()):
                table.writerows([[*run, *point] for point in curve] or [[*run, "", ""]])
        draft.replace(self.path)
