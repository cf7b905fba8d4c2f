"""One job: epochs until the training ends or has to pause, keeping the best epoch's weights."""

import math
import time
from collections.abc import Iterator

import numpy as np

from deap_hpo.errors import unknown
from deap_hpo.objectives import Objective
from deap_hpo.training import saving
from deap_hpo.training.learner import Learner
from deap_hpo.training.patience import on_plateau, out_of_patience
from deap_hpo.training.problem import TrainingRules
from deap_hpo.training.shapes import count_parameters
from deap_hpo.trials import Job, Result

INTERIM_SECONDS = 45.0  # how much of a long training a kill can cost


class Training:
    """Folds and repeats train side by side, so their mean curve can be paused and judged like any other.

    The first of them provides the model that is kept.
    """

    def __init__(self, job: Job, rules: TrainingRules, learners: list[Learner], started: float) -> None:
        self._job, self._rules, self._learners, self._started = job, rules, learners, started
        self._model = learners[0].model
        self._metrics = {"parameters": float(count_parameters(self._model))}
        self._objective = job.objective
        self._logs = {name: list(curve) for name, curve in job.logs.items()}
        self._finished = False
        self._best = self._restore(job.state) if job.state else self._model.get_weights()
        if rules.plateau_patience:
            learners[0].lower_learning_rate(1.0)  # a rate that cannot be set is refused before any epoch

    def results(self, cohort_size: int) -> Iterator[Result | None]:
        """Yield a safety copy now and then, and last where the job ended.

        None comes before each epoch, and gives the other jobs of a cohort their turn.
        """
        saved = time.monotonic()
        for epoch in self._job.epochs:
            before = time.monotonic()
            for learner in self._learners:
                learner.begin(epoch)
            yield None
            each = [learner.run(epoch) for learner in self._learners]
            self._record(epoch, {name: _mean(name, each) for name in each[0]})
            now = time.monotonic()
            # A cohort's first round is nearly all building and compiling, which says nothing of the next.
            pace = 0 if cohort_size and epoch == self._job.epochs[0] else now - before
            if self._finished or epoch == self._job.epochs[-1] or self._too_late(now + pace):
                break
            if now - saved >= INTERIM_SECONDS + cohort_size:  # many copies take long to save
                yield self._result(interim=True)
                saved = time.monotonic()
        if self._finished:
            for learner in self._learners:
                learner.finish()
        yield self._result()

    def _record(self, epoch: int, logs: dict[str, float]) -> None:
        self._objective = objective = self._objective or Objective.default(logs)
        if objective.name not in (known := self._logs | logs):
            raise unknown("objective", objective.name, known)
        diverged = not math.isfinite(logs.get("loss", 0))
        if diverged:
            logs[objective.name] = math.nan
        for name in self._logs | logs:  # a callback may log something only now and then
            self._logs.setdefault(name, [math.nan] * epoch).append(logs.get(name, math.nan))
        curve = self._logs[objective.name]
        if objective.best_epoch(curve) == len(curve) - 1:
            self._best = self._learners[0].weights()
        if on_plateau(self._rules, self._logs):
            for learner in self._learners:
                learner.lower_learning_rate(self._rules.plateau_factor)
        ended = all(learner.ended for learner in self._learners)
        self._finished = ended or diverged or out_of_patience(self._rules, self._logs)

    def _too_late(self, moment: float) -> bool:
        return self._job.seconds_left is not None and moment > self._started + self._job.seconds_left

    def _result(self, interim: bool = False) -> Result:
        return Result(
            logs={name: list(curve) for name, curve in self._logs.items()},
            metrics=self._metrics,
            objective=self._objective,
            finished=self._finished,
            interim=interim,
            state=None if self._finished else self._state(),
            model=saving.model_file(self._model, self._best),
            seconds=time.monotonic() - self._started,
        )

    def _state(self) -> bytes:
        return saving.pack([*(np.frombuffer(each.state(), np.uint8) for each in self._learners), *self._best])

    def _restore(self, state: bytes) -> saving.Weights:
        """Put the learners back where they were, and return the best weights up to then."""
        parts = saving.unpack(state)
        for learner in self._learners:
            learner.restore(parts.pop(0).tobytes())
        return parts


def _mean(name: str, each: list[dict[str, float]]) -> float:
    return sum(logs.get(name, math.nan) for logs in each) / len(each)
