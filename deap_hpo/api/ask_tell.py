"""`Search`: a strategy, its cache and its history, for a loop of your own."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from deap_hpo.api.options import SearchOptions, as_strategy
from deap_hpo.api.run import Run
from deap_hpo.api.start_from import StartFrom
from deap_hpo.errors import InputError
from deap_hpo.search.budget import Budget, Clock
from deap_hpo.search.function import as_logs
from deap_hpo.search.planner import Plan
from deap_hpo.search.scheduler import Scheduler
from deap_hpo.search.scoring import Scoring
from deap_hpo.space.parameters import Parameter
from deap_hpo.space.space import Space
from deap_hpo.storage.store import Store
from deap_hpo.trials import Failure, Job, Result, Trial


class Search:
    """Ask and tell, in memory, minimising. With no budget it goes on until the space is spent."""

    def __init__(
        self,
        space: Mapping[str, Parameter],
        strategy: Any = None,
        epochs: int = 1,
        seed: int = 0,
        *,
        trials: int | None = None,
        start_from: Any = (),
    ) -> None:
        if not isinstance(epochs, int | np.integer) or epochs < 1:
            raise InputError(f"epochs is a whole number from 1, not {epochs!r}.")
        options, checked = SearchOptions(seed=seed, trials=trials), Space.checked(space)
        strategy = as_strategy(strategy, space=checked)
        budget = Budget.of(strategy, options.trials, None, default_trials=None)
        plan = Plan(checked, budget, options.seed, int(epochs), StartFrom.read(start_from).within(checked))
        self._store = Store()
        self._store.note(
            space=checked.describe(), settings={"strategy": strategy.describe(), "seed": options.seed}
        )
        self._scheduler = Scheduler(strategy, plan, Scoring(), self._store, Clock(), probing=False)

    def ask(self) -> Job | None:
        """Return the next job; None if a pending one must be told first, or nothing is left."""
        job = self._scheduler.ask()
        self._store.note(stop_reason=self._scheduler.stop_reason)
        assert job is None or isinstance(job, Job)
        return job

    def tell(self, job: Job, scores: Any, seconds: float | None = None) -> Trial:
        """Report a score for each epoch of the job. Fewer end the trial; None or an exception fails it."""
        if not isinstance(job, Job):
            raise InputError(f"tell takes the job that ask returned, not {job!r}.")
        if seconds is not None and not (isinstance(seconds, Real) and 0 <= seconds < math.inf):
            raise InputError(f"seconds is a number from 0, not {seconds!r}.")
        if not self._scheduler.is_running(job):
            raise InputError(f"Trial {job.trial} has no such job pending; was it told already?")
        if scores is None or isinstance(scores, BaseException):
            answer: Result | Failure = Failure(
                repr(scores) if scores else "No score was told.", float(seconds or 0)
            )
        else:
            answer = self._result(job, list(scores) if np.iterable(scores) else [scores], float(seconds or 0))
        trial = self._scheduler.tell(job, answer)
        assert trial is not None
        return trial

    @property
    def best(self) -> Trial | None:
        return self._store.history.best

    @property
    def trials(self) -> list[Trial]:
        return self.run.trials

    @property
    def run(self) -> Run:
        """The search so far, as `minimize` would return it."""
        return Run(self._store.history)

    def _result(self, job: Job, scores: list[Any], seconds: float) -> Result:
        if not 0 < len(scores) <= len(job.epochs):
            raise InputError(f"The job has {len(job.epochs)} epochs, but {len(scores)} scores were told.")
        try:
            logs = {name: job.logs.get(name, []) + values for name, values in as_logs(scores).items()}
        except (TypeError, ValueError) as error:
            raise InputError(str(error)) from None
        paused = len(scores) == len(job.epochs) and job.epochs.stop < self._scheduler.plan.epochs
        diverged = not all(math.isfinite(values[-1]) for values in logs.values())
        return Result(logs, seconds=seconds, finished=diverged or not paused)
