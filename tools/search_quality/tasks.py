"""Tuning tasks whose trainings are looked up: grids, pools of random configurations, and surrogates."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import deap_hpo as dh
from deap_hpo.space.parameters import Parameter
from deap_hpo.trials import Config


class Training(NamedTuple):
    """One value for each epoch."""

    seen: np.ndarray  # the best error so far, in one repeat
    true: np.ndarray  # the same in the mean over repeats
    cost: np.ndarray  # so far


class Task(ABC):
    def __init__(self, meta: dict[str, Any]) -> None:
        self.meta = meta
        self.name, self.epochs, self.full_cost = meta["name"], len(meta["fidelities"]), meta["mean_full_cost"]
        self.space = {entry["name"]: _parameter(entry) for entry in meta["space"]}

    def start(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    @abstractmethod
    def train(self, config: Config) -> Training: ...

    def is_unbeatable(self, seen: float) -> bool:
        """Whether nothing can look better, so that the rest of a search would change nothing."""
        return False

    def regret(self, error: float) -> float:
        """0 for the best configuration, 1 for the median one and all that are worse."""
        best, median = self.meta["best_error"], self.meta["median_error"]
        return min((error - best) / (median - best), 1.0)


class Table(Task):
    def __init__(self, meta: dict[str, Any], arrays: Any) -> None:
        super().__init__(meta)
        self.configs, self.errors, self.costs = arrays["configs"], arrays["error"], arrays["cost"]
        self._lowest = np.nanmin(self.errors)

    def is_unbeatable(self, seen: float) -> bool:
        return seen <= self._lowest

    @abstractmethod
    def row(self, config: Config) -> int: ...

    def train(self, config: Config) -> Training:
        row = self.row(config)
        repeats = self.errors[row][~np.isnan(self.errors[row, :, 0])].astype(float)
        seen = repeats[self.rng.integers(len(repeats))]
        best_so_far = np.minimum.accumulate
        return Training(best_so_far(seen), best_so_far(repeats.mean(axis=0)), self.costs[row].astype(float))


class Grid(Table):
    def row(self, config: Config) -> int:
        values = [entry["values"] for entry in self.meta["space"]]
        indices = [choices.index(config[name]) for name, choices in zip(self.space, values, strict=True)]
        return int(np.ravel_multi_index(indices, list(map(len, values))))


class Pool(Table):
    """A point stands for the nearest row that has not been trained yet."""

    def start(self, seed: int) -> None:
        super().start(seed)
        self._positions = np.array([self._position(values) for values in self.configs.tolist()])
        self._trained = np.zeros(len(self.configs), bool)

    def row(self, config: Config) -> int:
        distances = ((self._positions - self._position([config[name] for name in self.space])) ** 2).sum(1)
        row = int(np.argmin(distances + self._trained * len(self.space)))
        self._trained[row] = True
        return row

    def _position(self, values: list[float]) -> list[float]:
        return [p.position(value) for p, value in zip(self.space.values(), values, strict=True)]


class Surrogate(Task):
    def __init__(self, meta: dict[str, Any], folder: Path) -> None:
        import onnxruntime

        super().__init__(meta)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._model = onnxruntime.InferenceSession(folder / meta["model"], options)

    def train(self, config: Config) -> Training:
        values = [config[name] for name in self.space]
        inputs = {
            "x_cat": np.full((self.epochs, 1), self.meta["task_code"], np.int32),
            "x_cont": np.array([[epoch, *values] for epoch in self.meta["fidelities"]], np.float32),
        }
        seconds, accuracy = self._model.run(None, inputs)[0].astype(float).T[:2]
        errors = np.minimum.accumulate(1 - accuracy / 100)
        return Training(errors, errors, np.maximum.accumulate(seconds))


def task_files(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.iterdir()) if path.suffix in (".npz", ".json")}


def load(path: Path) -> Task:
    if path.suffix == ".json":
        return Surrogate(json.loads(path.read_text()), path.parent)
    with np.load(path) as arrays:
        meta = json.loads(str(arrays["meta"]))
        return (Grid if meta["type"] == "grid" else Pool)(meta, arrays)


def _parameter(entry: dict[str, Any]) -> Parameter:
    if "values" in entry:
        return dh.Choice(entry["values"])
    return (dh.Int if entry["kind"] == "int" else dh.Float)(entry["low"], entry["high"], entry["log"])
