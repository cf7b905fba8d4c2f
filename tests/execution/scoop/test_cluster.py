"""Faults of a SCOOP worker on this machine. `test_three_hosts.py` has those that need a network."""

import os
import signal
import sys
import time

import pytest

from deap_hpo.errors import RunError
from deap_hpo.execution.scoop import cluster, control
from tests.execution.toys import await_slots, calling, drive_until, is_running, last_reply, value_of
from tools.hosts.rig import wait_for


@pytest.mark.parametrize("fault", [signal.SIGKILL, pytest.param(signal.SIGSTOP, marks=pytest.mark.slow)])
def test_the_job_of_a_lost_worker_runs_again(executor_of, localhost, monkeypatch, caplog, fault):
    monkeypatch.setenv("DEAP_HPO_SILENCE", "5")
    executor = executor_of(hostfile=localhost)
    worker, child = value_of(executor, lambda: (os.getppid(), os.getpid()))
    await_slots(executor)
    executor.submit(job := calling(lambda: time.sleep(1000) if os.getpid() == child else "again"))
    os.kill(worker, fault)
    reply = last_reply(executor)
    assert reply.task is job and reply.answer.metrics == {"value": "again"}
    assert "localhost was lost" in caplog.text
    wait_for(lambda: not is_running(child) and not is_running(worker))


def test_a_run_ends_when_its_last_host_stays_away(executor_of, tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)
    (tmp_path / "hosts").write_text(f"localhost python={python}\n")
    executor = executor_of(hostfile=tmp_path / "hosts")
    worker = value_of(executor, os.getppid)
    monkeypatch.setattr(cluster, "PATIENCE", 0.01)
    python.unlink()
    os.kill(worker, signal.SIGKILL)
    with pytest.raises(RunError, match=r"No host can run trials.\nlocalhost: "):
        drive_until(executor, lambda _: False)


def test_a_host_with_another_version_is_named(executor_of, localhost, monkeypatch):
    ours = control.versions()
    monkeypatch.setattr(control, "versions", lambda: {**ours, "deap_hpo": "9.9"})
    with pytest.raises(RunError, match=r"localhost: it has deap_hpo .*this machine has 9.9"):
        await_slots(executor_of(hostfile=localhost))
