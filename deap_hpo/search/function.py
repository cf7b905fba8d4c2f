"""A plain function of a configuration, as a problem that workers can run."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from deap_hpo.execution.executor import Evaluator
from deap_hpo.objectives import SCORE
from deap_hpo.seeds import seeded
from deap_hpo.trials import Config, Job, Logs, Result, Task


@dataclass(frozen=True)
class FunctionProblem:
    function: Callable[[Config], Any]

    def start(self) -> Evaluator:
        return self._evaluate

    def _evaluate(self, job: Task) -> Iterator[Result]:
        assert isinstance(job, Job)
        began = time.perf_counter()
        with seeded(job.seed):
            score = self.function(job.config)
        yield Result(as_logs([score]), seconds=time.perf_counter() - began)


def as_logs(scores: Sequence[Any]) -> Logs:
    """Name the scores of each epoch: "score", and for several objectives "score_2" and so on."""
    table = np.array([float(score) if isinstance(score, Real) else score for score in scores])
    if table.dtype.kind not in "biuf":
        raise TypeError(
            f"A score is a number, or a tuple of numbers for several objectives, not {scores[-1]!r}."
        )
    columns = table.astype(float).reshape(len(scores), -1).T.tolist()
    return {f"{SCORE.name}_{n}" if n > 1 else SCORE.name: column for n, column in enumerate(columns, 1)}
