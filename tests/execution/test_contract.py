"""What the calling process, the pool and SCOOP must do alike."""

import ctypes
import os
import signal
import threading
import time

import pytest

from deap_hpo.errors import InputError, RunError
from deap_hpo.trials import Failure, Result
from tests.execution.toys import Obliging, answer_to, await_slots, calling, drive_until, job_of, value_of


@pytest.fixture
def settings(request, localhost):
    return {"inline": {"workers": 0}, "pool": {}, "scoop": {"hostfile": localhost}}[request.param]


everywhere = pytest.mark.parametrize("settings", ["inline", "pool", "scoop"], indirect=True)
in_children = pytest.mark.parametrize("settings", ["pool", "scoop"], indirect=True)


def raising(error):
    def function():
        raise error

    return function


@everywhere
def test_a_task_gets_its_interim_results_and_one_last_answer(executor_of, settings):
    executor = executor_of(**settings)
    job = job_of(lambda job: [Result(seconds=1, interim=True), Result(seconds=2), Result(seconds=3)])
    await_slots(executor)
    executor.submit(job)
    assert executor.free_slots == 0
    replies = drive_until(executor, lambda replies: len(replies) == 2)
    assert [(reply.task, reply.answer.seconds) for reply in replies] == [(job, 1), (job, 2)]

    failure = answer_to(executor, calling(lambda: 1 / 0))
    assert "Traceback" in failure.error and "ZeroDivisionError" in failure.error and not failure.bad_input
    failure = answer_to(executor, calling(raising(InputError("No such metric."))))
    assert (failure.error, failure.bad_input) == ("No such metric.", True)
    assert "without an answer" in answer_to(executor, job_of(lambda job: [])).error


@everywhere
@pytest.mark.parametrize(("error", "expected"), [(InputError, InputError), (KeyError, RunError)])
def test_a_problem_that_cannot_start_stops_the_run(executor_of, settings, error, expected):
    executor = executor_of(Obliging(raising(error("no device"))), **settings)
    with pytest.raises(expected, match="no device"):
        await_slots(executor)


@in_children
def test_a_time_out_ends_a_trial_blocked_in_c_and_leaves_out_start_up(executor_of, settings):
    executor = executor_of(Obliging(lambda: time.sleep(1.1)), trial_timeout=1, **settings)
    failure = answer_to(executor, calling(lambda: ctypes.PyDLL(None).sleep(1000)))  # holding the GIL
    assert type(failure) is Failure and "Timed out" in failure.error and failure.seconds >= 1
    assert value_of(executor, lambda: 7) == 7


@in_children
def test_a_killed_training_goes_on_from_its_last_saved_epoch(executor_of, settings):
    def train(job):
        if job.state is None:
            yield Result({"loss": [3.0, 2.0]}, seconds=20, interim=True, state=b"epoch 2")
            os.kill(os.getpid(), signal.SIGKILL)
        yield Result(job.logs, {"epochs": job.epochs}, seconds=30, state=job.state)

    result = answer_to(executor_of(**settings), job_of(train, epochs=5))
    assert result == Result({"loss": [3.0, 2.0]}, {"epochs": range(2, 5)}, seconds=50, state=b"epoch 2")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"workers": -1}, "from 0 to 4096"),
        ({"workers": 10**6}, "from 0 to 4096"),
        ({"workers": 0, "trial_timeout": 5}, "at least 1 worker"),
        ({"workers": 0, "hostfile": "hosts"}, "cannot use a hostfile"),
        ({"problem": Obliging(threading.Lock())}, "cannot be sent to a worker.*lock"),
    ],
)
def test_impossible_settings_are_refused(executor_of, settings, message):
    with pytest.raises(InputError, match=message):
        executor_of(**settings)
