"""How an evaluator's output, and its exceptions, become the answers to a task."""

import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from deap_hpo.errors import InputError, RunError
from deap_hpo.execution.executor import Evaluator
from deap_hpo.trials import Answer, Failure, Task, is_last


@dataclass(frozen=True)
class Lost(Failure):
    """The task's process was killed, maybe through no fault of the task: it is worth a rerun."""

    attempts: ClassVar[int] = 3  # in a row, with no epoch saved in between


@dataclass(frozen=True)
class HostLost(Lost):
    """The task's host went away, which is seldom the task's fault."""

    attempts: ClassVar[int] = 5


def answers_to(task: Task, evaluator: Evaluator) -> Iterator[Answer]:
    """Yield the evaluator's interim results and then one last answer, whatever it raises."""
    started = time.monotonic()
    try:
        for answer in evaluator(task):
            if is_last(answer):
                break
            yield answer
        else:
            raise RunError("The evaluator ended without an answer.")
    except Exception as error:
        answer = failure_from(error, time.monotonic() - started)
    yield answer


def failure_from(error: Exception, seconds: float = 0.0) -> Failure:
    if isinstance(error, InputError):
        return Failure(str(error), seconds, bad_input=True)
    return Failure("".join(traceback.format_exception(error)).rstrip(), seconds)


def start_error(failure: Failure) -> InputError | RunError:
    """Return what to raise for a worker that could not start."""
    if failure.bad_input:
        return InputError(failure.error)
    return RunError(f"A worker could not start:\n{failure.error}")
