"""The small interface between the search loop and whatever runs its tasks."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from deap_hpo.trials import Answer, Task

MAX_WORKERS = 4096

# Yields any number of interim results, then exactly one last answer.
Evaluator = Callable[[Task], Iterator[Answer]]


class Problem(Protocol):
    """The user's function and data. It is pickled once and sent to every worker."""

    def start(self) -> Evaluator:
        """Do the slow set-up, once in each worker: import the backend, put the data on the device."""


class Reply(NamedTuple):
    task: Task  # the very object that was submitted
    answer: Answer


class Executor(Protocol):
    """Runs tasks. Every submitted task gets exactly one last answer, a `Failure` if need be."""

    @property
    def free_slots(self) -> int:
        """How many tasks would start at once. A worker that is still starting is not free."""

    def submit(self, task: Task) -> None:
        """Hand a task to a free slot, without waiting for it."""

    def next_reply(self, timeout: float) -> Reply | None:
        """Return the next answer; None after `timeout` seconds, or sooner if a slot has become free."""

    def close(self) -> None:
        """End every worker now, busy or not."""
