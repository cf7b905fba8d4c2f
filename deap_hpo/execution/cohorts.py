"""Gather the jobs that a worker can train side by side, and hand them over as one task."""

import itertools
import math
import time
from collections import deque
from dataclasses import replace

from deap_hpo.execution.answers import HostLost, Lost
from deap_hpo.execution.executor import Executor, Reply
from deap_hpo.trials import (
    Answer,
    Cohort,
    Failure,
    Job,
    Part,
    Probe,
    Resolution,
    Task,
    config_key,
    is_last,
    last_line,
)

LARGEST_COHORT = 128
ROOM = 2**27  # the jobs' footprints together: a few gigabytes of a card, with moments and gradients
GATHERING_SHARE = 0.1  # of the time that is left, at most
SAVING_SECONDS = 0.1  # for each job; all of them must be saved before the time is up


class Cohorts:
    """Wraps an executor, and shows the search single jobs only. Probes tell it which of them can share."""

    def __init__(self, executor: Executor, most_jobs: int) -> None:
        self._executor, self._most_jobs = executor, most_jobs
        self._room = ROOM
        self._footprints: dict[str, int] = {}
        self._probes: set[Task] = set()  # each may bring one more job
        self._gathered: dict[Job, float] = {}  # and since when
        self._unanswered: dict[Cohort, dict[int, Job]] = {}
        self._replies: deque[Reply] = deque()

    @property
    def free_slots(self) -> int:
        return 0 if self._has_enough() else self._executor.free_slots

    def submit(self, task: Task) -> None:
        if self._footprints and isinstance(task, Job) and config_key(task.config) in self._footprints:
            self._gathered[task] = time.monotonic()
            return
        if isinstance(task, Probe):
            self._probes.add(task)
        self._executor.submit(task)

    def next_reply(self, timeout: float) -> Reply | None:
        if not self._replies:
            if not self._probes or self._has_enough():
                while self._gathered and (free := self._executor.free_slots):
                    self._dispatch(math.ceil(len(self._gathered) / free))
            if reply := self._executor.next_reply(timeout):
                self._hear(*reply)
        return self._replies.popleft() if self._replies else None

    def close(self) -> None:
        self._executor.close()

    def _has_enough(self) -> bool:
        if not self._gathered:
            return False
        first, since = next(iter(self._gathered.items()))
        overdue = time.monotonic() - since > GATHERING_SHARE * (first.seconds_left or math.inf)
        return overdue or len(self._gathered) >= self._capacity() * self._executor.free_slots

    def _capacity(self) -> int:
        """A stack is as large as its largest member."""
        largest = max(self._footprints[config_key(job.config)] for job in self._gathered)
        return min(max(self._room // largest, 1), self._most_jobs)

    def _dispatch(self, share: int) -> None:
        jobs = list(itertools.islice(self._gathered, min(share, self._capacity())))
        done_by = time.monotonic() + SAVING_SECONDS * len(jobs)
        cohort = Cohort(tuple(_hurried(job, done_by - self._gathered.pop(job)) for job in jobs))
        self._unanswered[cohort] = {job.trial: job for job in jobs}
        self._executor.submit(cohort)

    def _hear(self, task: Task, answer: Answer) -> None:
        if not isinstance(task, Cohort):
            self._probes.discard(task)
            if isinstance(answer, Resolution) and answer.footprint:
                self._footprints[config_key(answer.config)] = answer.footprint
            self._replies.append(Reply(task, answer))
        elif isinstance(answer, Part):
            jobs, result = self._unanswered[task], answer.result
            job = jobs.pop(answer.trial) if is_last(result) else jobs[answer.trial]
            self._replies.append(Reply(job, replace(result, seconds=result.seconds / len(task.jobs))))
        elif jobs := self._unanswered.pop(task):
            assert isinstance(answer, Failure)
            self._break_up(list(jobs.values()), answer)

    def _break_up(self, jobs: list[Job], failure: Failure) -> None:
        """Any one job may be the cause, or their sharing. So each gets another try, trained the usual way."""
        if not (failure.bad_input or isinstance(failure, HostLost)):
            if isinstance(failure, Lost) or "RESOURCE_EXHAUSTED" in failure.error:  # out of memory
                self._room //= 2
            for job in jobs:
                self._footprints.pop(config_key(job.config), None)
            failure = Lost(f"It was in a cohort that failed: {last_line(failure.error)}")
        self._replies.extend(Reply(job, failure) for job in jobs)


def _hurried(job: Job, by_seconds: float) -> Job:
    return job if job.seconds_left is None else replace(job, seconds_left=job.seconds_left - by_seconds)
