"""Run a task again when its process or host was lost, from its last saved epoch."""

import logging
import time
from collections import Counter, deque
from dataclasses import dataclass, field, replace

from deap_hpo.execution.answers import Lost
from deap_hpo.execution.executor import Executor, Reply
from deap_hpo.trials import Answer, Failure, Job, Result, Task, is_last

log = logging.getLogger("deap_hpo")


@dataclass
class Progress:
    """How far a submitted task has come, over all its attempts."""

    submitted: Task
    remainder: Task
    since: float = field(default_factory=time.monotonic)
    losses: Counter[type[Lost]] = field(default_factory=Counter)
    seconds_saved: float = 0.0  # the work that `remainder` builds on
    seconds_before: float = 0.0  # the same, when the running attempt began

    def note(self, answer: Answer) -> Answer:
        """Remember what an answer saves, and return it with the earlier attempts' time added."""
        if self.seconds_before and isinstance(answer, Result | Failure):
            answer = replace(answer, seconds=answer.seconds + self.seconds_before)
        job = self.remainder
        if (
            isinstance(job, Job)
            and isinstance(answer, Result)
            and answer.interim
            and answer.state is not None
        ):
            done = max(map(len, answer.logs.values()), default=0)
            if job.epochs.start < done < job.epochs.stop:
                self.remainder = replace(
                    job,
                    epochs=range(done, job.epochs.stop),
                    objective=answer.objective or job.objective,
                    logs=answer.logs,
                    state=answer.state,
                )
                self.losses.clear()
                self.seconds_saved = answer.seconds
        return answer

    def next_attempt(self) -> Task:
        self.seconds_before = self.seconds_saved
        task = self.remainder
        if isinstance(task, Job) and task.seconds_left is not None:
            return replace(task, seconds_left=max(task.seconds_left - (time.monotonic() - self.since), 0.0))
        return task


class Reruns:
    """Wraps an executor whose tasks can be `Lost`, and hides the losses from the search."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._running: dict[Task, Progress] = {}
        self._waiting: deque[Progress] = deque()

    @property
    def free_slots(self) -> int:
        return max(self._executor.free_slots - len(self._waiting), 0)

    def submit(self, task: Task) -> None:
        self._running[task] = Progress(task, task)
        self._executor.submit(task)

    def next_reply(self, timeout: float) -> Reply | None:
        while self._waiting and self._executor.free_slots:
            progress = self._waiting.popleft()
            attempt = progress.next_attempt()
            self._running[attempt] = progress
            self._executor.submit(attempt)
        reply = self._executor.next_reply(timeout)
        return None if reply is None else self._settle(*reply)

    def close(self) -> None:
        self._executor.close()

    def _settle(self, attempt: Task, answer: Answer) -> Reply | None:
        progress = self._running.pop(attempt) if is_last(answer) else self._running[attempt]
        answer = progress.note(answer)
        if isinstance(answer, Lost):
            progress.losses[type(answer)] += 1
            if progress.losses[type(answer)] < answer.attempts:
                if isinstance(attempt, Job):
                    log.warning("Trial %d will be run again. %s", attempt.trial, answer.error)
                self._waiting.append(progress)
                return None
            answer = Failure(f"{answer.error} Gave up after {answer.attempts} attempts.", answer.seconds)
        return Reply(progress.submitted, answer)
