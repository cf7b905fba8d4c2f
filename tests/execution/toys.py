"""A problem whose jobs carry the function to run, and short ways to drive an executor with it."""

import os
import time
from pathlib import Path

from deap_hpo.trials import Job, Result, is_last


class Obliging:
    def __init__(self, on_start=None):
        self.on_start = on_start

    def start(self):
        if self.on_start:
            self.on_start()
        return lambda job: job.config["steps"](job)


def job_of(steps, epochs=1, **fields):
    return Job(0, {"steps": steps}, range(epochs), **fields)


def calling(function):
    """Return a job whose result holds what `function` returns."""
    return job_of(lambda job: [Result(metrics={"value": function()})])


def drive_until(executor, condition):
    """Return the replies that came before `condition` held."""
    replies, deadline = [], time.monotonic() + 120
    while not condition(replies):
        assert time.monotonic() < deadline
        if reply := executor.next_reply(0.05):
            replies.append(reply)
    return replies


def await_slots(executor, count=1):
    assert drive_until(executor, lambda _: executor.free_slots >= count) == []


def last_reply(executor):
    return drive_until(executor, lambda replies: replies and is_last(replies[-1].answer))[-1]


def answer_to(executor, task):
    await_slots(executor)
    executor.submit(task)
    reply = last_reply(executor)
    assert reply.task is task
    return reply.answer


def value_of(executor, function):
    return answer_to(executor, calling(function)).metrics["value"]


def is_running(pid):
    try:
        os.kill(pid, 0)
        stat = Path(f"/proc/{pid}/stat")
        return not (stat.exists() and ") Z " in stat.read_text())  # a zombie is dead, only not yet reaped
    except ProcessLookupError, FileNotFoundError:
        return False
