"""Runs a fixed list of tasks, as opposed to a search."""

from collections.abc import Iterable, Iterator

from deap_hpo.errors import InputError
from deap_hpo.execution.executor import Executor, Reply
from deap_hpo.trials import Failure, Task, is_last


def last_replies(executor: Executor, tasks: Iterable[Task]) -> Iterator[Reply]:
    """Yield each task's last reply, in the order in which they end. Earlier tasks' are dropped."""
    waiting = list(tasks)[::-1]
    unanswered = set(waiting)
    while unanswered:
        while waiting and executor.free_slots:
            executor.submit(waiting.pop())
        reply = executor.next_reply(timeout=1)
        if reply and reply.task in unanswered and is_last(reply.answer):
            if isinstance(reply.answer, Failure) and reply.answer.bad_input:
                raise InputError(reply.answer.error)
            unanswered.remove(reply.task)
            yield reply
