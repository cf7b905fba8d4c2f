"""Run tasks in the calling process, where a debugger can follow them."""

from collections.abc import Iterator

from deap_hpo.execution.answers import answers_to, failure_from, start_error
from deap_hpo.execution.executor import Evaluator, Problem, Reply
from deap_hpo.trials import Task, is_last


class Inline:
    """One slot, whose task advances only while `next_reply` is being called."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._evaluator: Evaluator | None = None
        self._replies: Iterator[Reply] | None = None

    @property
    def free_slots(self) -> int:
        return int(self._evaluator is not None and self._replies is None)

    def submit(self, task: Task) -> None:
        assert self._evaluator is not None
        self._replies = (Reply(task, answer) for answer in answers_to(task, self._evaluator))

    def next_reply(self, timeout: float) -> Reply | None:
        if self._evaluator is None:
            try:
                self._evaluator = self._problem.start()
            except Exception as error:
                raise start_error(failure_from(error)) from None
        if self._replies is None:
            return None
        reply = next(self._replies)
        if is_last(reply.answer):
            self._replies = None
        return reply

    def close(self) -> None:
        self._replies = None
