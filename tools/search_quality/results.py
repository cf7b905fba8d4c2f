"""The table of regrets, a row for each run, and the scores that follow from it."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tools.search_quality.simulation import BUDGETS

FLOOR = 0.01  # so that one task which is solved exactly does not decide a geometric mean
RESAMPLES = 2000


class Run(NamedTuple):
    method: str
    workers: int
    task: str
    seed: int


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.regrets: dict[Run, dict[int, float]] = {}
        if not path.exists():
            self._append([*Run._fields, *BUDGETS])
        with path.open(newline="") as file:
            for row in csv.DictReader(file):
                run = Run(row["method"], int(row["workers"]), row["task"], int(row["seed"]))
                self.regrets[run] = {b: float(row[str(b)]) for b in BUDGETS if row[str(b)]}

    def add(self, run: Run, regrets: dict[int, float]) -> None:
        self.regrets[run] = regrets
        self._append([*run, *(f"{regrets[b]:.3g}" if b in regrets else "" for b in BUDGETS)])

    def by_task(self, method: str, workers: int, budget: int) -> dict[str, list[float]]:
        """The regret of each seed."""
        found = defaultdict(list)
        for run, regrets in self.regrets.items():
            if run[:2] == (method, workers) and budget in regrets:
                found[run.task].append(regrets[budget])
        return found

    def _append(self, row: list[object]) -> None:
        with self.path.open("a", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow(row)


def score(tasks: list[list[float]]) -> tuple[float, float, float]:
    """The geometric mean over tasks of mean regret + 0.01, and its 95% interval by resampling seeds."""
    rng = np.random.default_rng(0)
    means = [[np.mean(seeds), *rng.choice(seeds, (RESAMPLES, len(seeds))).mean(axis=1)] for seeds in tasks]
    scores = np.exp(np.log(np.add(means, FLOOR)).mean(axis=0))
    low, high = np.quantile(scores[1:], [0.025, 0.975])
    return scores[0], low, high
