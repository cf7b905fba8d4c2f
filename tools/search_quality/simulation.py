"""One search on a simulated clock."""

import heapq
import itertools
import math
from typing import Any, Protocol

import numpy as np

from deap_hpo.trials import Job
from tools.search_quality.tasks import Task, Training

BUDGETS = (10, 15, 25, 33, 50, 66, 100)  # in mean full trainings, summed over the workers
MAX_TRIALS = 1500


class Tuner(Protocol):
    """`dh.Search`, or a peer that is made to look like it."""

    def ask(self) -> Job | None: ...

    def tell(self, job: Job, scores: Any, seconds: float) -> object: ...


def simulate(tuner: Tuner, task: Task, seed: int, budget: int, workers: int = 1) -> dict[int, float]:
    """Return the regret of the trial that looks best at each budget. An idle worker is paid for too."""
    task.start(seed)
    unit = task.full_cost / workers
    trainings: dict[int, Training] = {}
    running: list[tuple[float, int, Job, float]] = []
    epochs: list[tuple[float, float, float]] = []  # when each ended, its seen error, its true error
    now, order = 0.0, itertools.count()
    while now < budget * unit:
        while len(running) < workers and len(trainings) < MAX_TRIALS and (job := tuner.ask()):
            if job.trial not in trainings:
                trainings[job.trial] = task.train(job.config)
            seen, true, cost = trainings[job.trial]
            span = slice(job.epochs.start, job.epochs.stop)
            spent = cost[span] - (cost[span.start - 1] if span.start else 0)
            epochs += zip(now + spent, seen[span], true[span], strict=True)
            heapq.heappush(running, (now + spent[-1], next(order), job, spent[-1]))
        if not running:
            break
        now, _, job, seconds = heapq.heappop(running)
        scores = trainings[job.trial].seen[job.epochs.start : job.epochs.stop].tolist()
        if task.is_unbeatable(scores[-1]):
            break
        tuner.tell(job, scores, seconds)
    ended, seen, true = np.array(sorted(epochs)).T

    def regret_at(moment: float) -> float:
        count = np.searchsorted(ended, moment, side="right")
        return task.regret(true[seen[:count].argmin()] if count else math.inf)

    return {spent: regret_at(spent * unit) for spent in BUDGETS if spent <= budget}
