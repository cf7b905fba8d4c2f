"""Turns a worker's answer into a trial: its status, score, metrics and fitness."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from deap_hpo.errors import InputError, unknown
from deap_hpo.objectives import SCORE, Objective
from deap_hpo.search.fitness import FITNESS_FUNCTIONS, Fitness
from deap_hpo.trials import Failure, Logs, Result, Status, Trial

_WHOLE_TRIAL_METRICS = ("parameters", "seconds")  # they have no curve, so they cannot choose an epoch


class Scoring:
    """With no objective given, the first result settles it for the whole run."""

    def __init__(self, objective: Any = None, fitness: str | Fitness | None = None) -> None:
        given = [] if objective is None else objective if isinstance(objective, list | tuple) else [objective]
        self.objectives = sorted(map(Objective.parse, given), key=lambda o: o.name in _WHOLE_TRIAL_METRICS)
        if self.objectives and self.objectives[0].name in _WHOLE_TRIAL_METRICS:
            raise InputError(f"Pair {self.objectives[0].name!r} with a metric such as 'val_accuracy'.")
        if isinstance(fitness, str) and fitness not in FITNESS_FUNCTIONS:
            raise unknown("fitness", fitness, FITNESS_FUNCTIONS)
        if fitness and len(self.objectives) > 1:
            raise InputError("A fitness function gives one number, so it cannot go with several objectives.")
        self._fitness = FITNESS_FUNCTIONS[fitness] if isinstance(fitness, str) else fitness

    @property
    def lead(self) -> Objective | None:
        """The objective that picks a training's best epoch; None until it is settled."""
        return next(iter(self.objectives), None)

    def describe(self) -> dict[str, Any]:
        names = [f"{objective.direction}:{objective.name}" for objective in self.objectives]
        return {"objective": names, "fitness": self._fitness and getattr(self._fitness, "__name__", "custom")}

    def judge(self, blank: Trial, answer: Result | Failure) -> Trial:
        """Fill in a trial that has its number, configuration and times."""
        if isinstance(answer, Failure):
            return replace(blank, status="failed", error=answer.error)
        objectives = self.objectives or _objectives_of(answer)
        lead = objectives[0]
        curve = answer.logs.get(lead.name, [])
        blank = replace(blank, curve=curve, logs=answer.logs, metrics=answer.metrics)
        epoch = lead.best_epoch(curve)
        if epoch is None:
            cause = f"{lead.name} was {curve[-1]}" if curve else f"{lead.name} was not reported"
            return replace(blank, status="failed", error=f"No finite score: {cause}.")
        metrics = _logged_at(answer.logs, epoch) | answer.metrics
        try:
            fitness = self._fitness_of(objectives, metrics | {"seconds": blank.seconds})
        except InputError:
            raise
        except (ArithmeticError, ValueError) as error:  # or each resume would end at this same trial
            return replace(blank, status="failed", error=f"The fitness function raised {error!r}.")
        if not all(map(math.isfinite, fitness)):
            return replace(blank, status="failed", error=f"No finite score: the fitness was {fitness}.")
        self.objectives = objectives
        status: Status = "complete" if answer.finished else "stopped"
        return replace(blank, status=status, score=curve[epoch], metrics=metrics, fitness=fitness)

    def fitness_at(self, trial: Trial, epoch: int) -> float:
        """The first fitness that the trial would have if this were its best epoch; NaN for none."""
        if not math.isfinite(trial.curve[epoch]):
            return math.nan
        metrics = trial.metrics | _logged_at(trial.logs, epoch) | {"seconds": trial.seconds}
        try:
            return self._fitness_of(self.objectives, metrics)[0]
        except Exception:  # a user's function need not expect the scores of early epochs
            return math.nan

    def _fitness_of(self, objectives: Sequence[Objective], metrics: dict[str, float]) -> tuple[float, ...]:
        if missing := [objective.name for objective in objectives if objective.name not in metrics]:
            raise unknown("objective", missing[0], metrics)
        lead = objectives[0]
        if self._fitness is None:
            return tuple(objective.cost(metrics[objective.name]) for objective in objectives)
        if self._fitness in FITNESS_FUNCTIONS.values() and lead.direction == "min":
            raise InputError(f"This fitness function needs an objective like accuracy, not {lead.name!r}.")
        return (float(self._fitness(metrics[lead.name], metrics)),)


def _logged_at(logs: Logs, epoch: int) -> dict[str, float]:
    return {name: log[epoch] for name, log in logs.items() if len(log) > epoch}


def _objectives_of(result: Result) -> list[Objective]:
    """Every number that a plain function returns is an objective; a model has the one its trainer chose."""
    if result.objective in (None, SCORE):
        return [Objective(name, "min") for name in result.logs] or [SCORE]
    return [result.objective]
