"""One job: epochs until the training ends or has to pause, keeping the best epoch's weights."""

import math
import time
from collections.abc import Iterator

import keras

from deap_hpo.errors import unknown
from deap_hpo.objectives import Objective
from deap_hpo.seeds import seeded
from deap_hpo.training import saving
from deap_hpo.training.epochs import CompiledEpochs
from deap_hpo.training.patience import on_plateau, out_of_patience
from deap_hpo.training.problem import TrainingRules
from deap_hpo.trials import Job, Result

INTERIM_SECONDS = 45.0  # how much of a long training a kill can cost


class Training:
    def __init__(
        self, job: Job, rules: TrainingRules, model: keras.Model, epochs: CompiledEpochs, started: float
    ) -> None:
        self._job, self._rules, self._model, self._epochs, self._started = job, rules, model, epochs, started
        self._metrics = {"parameters": float(model.count_params())}
        self._objective = job.objective
        self._logs = {name: list(curve) for name, curve in job.logs.items()}
        self._best = saving.restore_state(model, job.state) if job.state else model.get_weights()

    def results(self) -> Iterator[Result]:
        """Yield a safety copy now and then, and last where the job ended."""
        saved = time.monotonic()
        for epoch in self._job.epochs:
            before = time.monotonic()
            with seeded(self._job.seed, "epoch", epoch):
                self._record(self._epochs.run(epoch))
            now = time.monotonic()
            if self._finished or epoch == self._job.epochs[-1] or self._too_late(now + (now - before)):
                break
            if now - saved >= INTERIM_SECONDS:
                yield self._result(interim=True)
                saved = time.monotonic()
        yield self._result()

    def _record(self, logs: dict[str, float]) -> None:
        self._objective = objective = self._objective or Objective.default(logs)
        if objective.name not in logs and objective.name not in (*self._metrics, "seconds"):
            raise unknown("objective", objective.name, [*logs, *self._metrics, "seconds"])
        # A size or a time is the same at every epoch, so the usual metric picks the best one.
        judge = objective if objective.name in logs else Objective.default(logs)
        if not math.isfinite(logs.get("loss", 0)):
            logs[judge.name] = math.nan
        for name, value in logs.items():
            self._logs.setdefault(name, []).append(value)
        curve = self._logs[judge.name]
        if judge.best_epoch(curve) == len(curve) - 1:
            self._best = self._model.get_weights()
        if on_plateau(self._rules, self._logs):
            self._model.optimizer.learning_rate *= self._rules.plateau_factor

    @property
    def _finished(self) -> bool:
        losses = self._logs.get("loss", [])
        return bool(losses) and (
            len(losses) >= self._rules.epochs
            or not math.isfinite(losses[-1])
            or out_of_patience(self._rules, self._logs)
        )

    def _too_late(self, moment: float) -> bool:
        return self._job.seconds_left is not None and moment > self._started + self._job.seconds_left

    def _result(self, interim: bool = False) -> Result:
        return Result(
            logs={name: list(curve) for name, curve in self._logs.items()},
            metrics=self._metrics,
            objective=self._objective,
            finished=self._finished,
            interim=interim,
            state=None if self._finished else saving.pack_state(self._model, self._best),
            model=saving.model_file(self._model, self._best),
            seconds=time.monotonic() - self._started,
        )
