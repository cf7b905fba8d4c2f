"""Runs a fixed list of tasks, as opposed to a search."""

from collections.abc import Iterable, Iterator

from deap_hpo.errors import InputError
from deap_hpo.execution.answers import is_last
from deap_hpo.execution.executor import Executor, Reply
from deap_hpo.trials import Failure, Task


def last_replies(executor: Executor, tasks: Iterable[Task]) -> Iterator[Reply]:
    """Yield each task's last reply, in the order in which they end."""
    waiting = list(tasks)[::-1]
    unanswered = len(waiting)
    while unanswered:
        while waiting and executor.free_slots:
            executor.submit(waiting.pop())
        if (reply := executor.next_reply(timeout=1)) and is_last(reply.answer):
            if isinstance(reply.answer, Failure) and reply.answer.bad_input:
                raise InputError(reply.answer.error)
            unanswered -= 1
            yield reply
