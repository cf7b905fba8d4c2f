"""Runs a `fit` that does more than call `model.fit`. It runs as written, in one go, and cannot pause."""

import math
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import keras
import numpy as np

from deap_hpo.datasets.dataset import Split
from deap_hpo.errors import InputError, unknown
from deap_hpo.objectives import SCORE, Objective
from deap_hpo.training import saving
from deap_hpo.training.learner import is_numeric
from deap_hpo.training.recipe import KERAS_FIT, Recipe
from deap_hpo.training.shapes import count_parameters
from deap_hpo.training.streams import is_batched
from deap_hpo.trials import Logs, Result


class Outcome(NamedTuple):
    logs: Logs
    objective: Objective
    model: keras.Model  # with the weights that earned the score


def run_own_fit(
    recipe: Recipe, train: Split, validation: Split, objective: Objective | None, deadline: float
) -> Outcome:
    model = recipe.model
    keeper, timer = _BestWeights(objective), _Deadline(deadline)
    keeper.set_model(model)
    timer.set_model(model)

    def fit(fitted: keras.Model, **arguments: Any) -> Any:
        given = keras.tree.flatten(arguments.get("callbacks") or [])
        others = [each for each in given if each not in (keeper, timer)]
        arguments["callbacks"] = [*others, keeper, timer] if fitted is model else [*others, timer]
        if is_batched(arguments.get("x")):
            del arguments["batch_size"]
        return KERAS_FIT(fitted, **arguments)

    logs, objective = _read(recipe.fit(train, validation, fit, keeper, timer), objective)
    curve = logs[objective.name]
    best = objective.best_epoch(curve)
    # Any other score is taken to be that of the model as `fit` left it.
    if best is not None and math.isclose(curve[best], keeper.score, rel_tol=1e-6):
        model.set_weights(keeper.weights)
    return Outcome(logs, objective, model)


def result_of(outcomes: list[Outcome]) -> Result:
    """Folds and repeats count with their best epochs, as their curves may differ in length."""
    logs, objective, model = outcomes[0]
    if len(outcomes) > 1:
        bests = [(each.logs, objective.best_epoch(each.logs[objective.name]) or 0) for each in outcomes]
        logs = {name: [float(np.mean([own[name][best] for own, best in bests]))] for name in logs}
    model.built = True
    metrics = {"parameters": float(count_parameters(model))}
    return Result(logs, metrics, objective=objective, model=saving.model_file(model, model.get_weights()))


def _read(returned: Any, objective: Objective | None) -> tuple[Logs, Objective]:
    if isinstance(returned, keras.callbacks.History):
        curves = returned.history
    elif isinstance(returned, Mapping):
        curves = {name: [value] for name, value in returned.items()}
    elif hasattr(returned, "__float__") and np.ndim(returned) == 0:
        objective = objective or SCORE
        curves = {objective.name: [float(returned)]}
    else:
        raise InputError(f"fit must return the history of model.fit, a dict or a number, not {returned!r}.")
    numeric = {name: curve for name, curve in curves.items() if all(map(is_numeric, curve))}
    logs = {name: [float(np.mean(value)) for value in curve] for name, curve in numeric.items()}
    objective = objective or (Objective.parse(*logs) if len(logs) == 1 else Objective.default(logs))
    if objective.name not in logs:
        raise unknown("objective", objective.name, logs)
    return logs, objective


class _Deadline(keras.callbacks.Callback):
    """Ends a training rather than start an epoch that would end after this moment."""

    def __init__(self, moment: float) -> None:
        super().__init__()
        self._moment, self._before = moment, time.monotonic()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        now = time.monotonic()
        if now + (now - self._before) > self._moment:
            self.model.stop_training = True
        self._before = now


class _BestWeights(keras.callbacks.Callback):
    def __init__(self, objective: Objective | None) -> None:
        super().__init__()
        self._objective = objective
        self.on_train_begin()

    def on_train_begin(self, logs: Any = None) -> None:
        self.score = math.nan
        self.weights: saving.Weights = []

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        objective = self._objective or Objective.default(logs or {})
        score = float(np.mean((logs or {}).get(objective.name, math.nan)))
        if objective.best_epoch([self.score, score]) == 1:
            self.score, self.weights = score, self.model.get_weights()
