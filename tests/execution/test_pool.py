import ctypes
import importlib.util
import os
import signal
import subprocess
import sys
import time

import pytest

import deap_hpo as dh
from deap_hpo.errors import RunError
from deap_hpo.execution import slot
from tests.execution.toys import Obliging, answer_to, await_slots, calling, drive_until, is_running, value_of
from tools.hosts.rig import wait_for

UNGUARDED_SCRIPT = """
import ctypes, os, subprocess
import deap_hpo as dh

print("script ran", flush=True)

def stuck(config):
    print(os.getpid(), subprocess.Popen(["sleep", "1000"]).pid, flush=True)
    ctypes.PyDLL(None).sleep(1000)

dh.minimize(lambda config: stuck(config), {"x": dh.Float(0, 1)}, strategy="random", workers=1)
"""


def test_a_crashing_trial_fails_alone_and_is_not_run_again_on_resume(tmp_path):
    def objective(config):
        with (tmp_path / "calls").open("a") as calls:
            calls.write(config["fate"] + "\n")
        if config["fate"] == "segfault":
            ctypes.string_at(0)
        if config["fate"] == "memory":
            os.kill(os.getpid(), signal.SIGKILL)
        return sys.exit(3) if config["fate"] == "exit" else 1.0

    space = {"fate": dh.Choice(["segfault", "memory", "exit", "fine"])}
    for _ in range(2):
        run = dh.minimize(objective, space, strategy="random", workers=1, out=tmp_path / "run")
    errors = {trial.config["fate"]: trial.error for trial in run.trials if trial.status == "failed"}
    assert "SIGSEGV" in errors["segfault"] and "out of memory" in errors["memory"]
    assert "status 3" in errors["exit"] and run.best.config == {"fate": "fine"}
    assert sorted((tmp_path / "calls").read_text().split()) == ["exit", "fine", *["memory"] * 3, "segfault"]


def test_a_child_killed_while_idle_fails_no_trial(executor_of):
    executor = executor_of()
    first = value_of(executor, os.getpid)
    assert value_of(executor, os.getpid) == first
    os.kill(first, signal.SIGKILL)
    assert value_of(executor, os.getpid) != first


def test_a_crash_is_seen_and_cleaned_up_although_the_trial_forked(executor_of):
    def fork():
        return os.fork() or time.sleep(1000)

    executor = executor_of()
    grandchild = value_of(executor, fork)
    assert "status 4" in answer_to(executor, calling(lambda: os._exit(4))).error
    wait_for(lambda: not is_running(grandchild))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_script_needs_no_main_guard_and_leaves_no_process(tmp_path, ending):
    (tmp_path / "search.py").write_text(UNGUARDED_SCRIPT)
    with subprocess.Popen(
        [sys.executable, tmp_path / "search.py"], stdout=subprocess.PIPE, text=True
    ) as driver:
        try:
            assert driver.stdout.readline() == "script ran\n"
            family = [int(pid) for pid in driver.stdout.readline().split()]
            assert len(family) == 2 and os.getpgid(family[0]) != os.getpgid(driver.pid)
        finally:
            driver.send_signal(ending)
    wait_for(lambda: not any(map(is_running, family)))


def test_a_module_loaded_from_a_path_reaches_the_worker(executor_of, tmp_path, monkeypatch):
    (tmp_path / "elsewhere.py").write_text("def answer():\n    return 42\n")
    spec = importlib.util.spec_from_file_location("elsewhere", tmp_path / "elsewhere.py")
    monkeypatch.setitem(sys.modules, "elsewhere", module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    assert value_of(executor_of(Obliging(module.answer)), module.answer) == 42


def test_four_workers_share_two_cards_from_their_first_moment(executor_of, monkeypatch, tmp_path):
    def note():
        names = ("CUDA_VISIBLE_DEVICES", "TF_FORCE_GPU_ALLOW_GROWTH", "XLA_PYTHON_CLIENT_PREALLOCATE")
        (tmp_path / f"{os.getpid()}.seen").write_text(" ".join(os.environ[name] for name in names))

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,3")
    await_slots(executor_of(Obliging(note), workers=4), 4)
    seen = sorted(file.read_text() for file in tmp_path.glob("*.seen"))
    assert seen == ["2 true false"] * 2 + ["3 true false"] * 2


def test_a_start_that_hangs_or_is_always_killed_ends_the_run(executor_of, monkeypatch):
    with pytest.raises(RunError, match="SIGKILL"):
        await_slots(executor_of(Obliging(lambda: os.kill(os.getpid(), signal.SIGKILL))))
    monkeypatch.setattr(slot, "START_TIMEOUT", 0.1)
    with pytest.raises(RunError, match="not ready"):
        drive_until(executor_of(Obliging(lambda: time.sleep(1000))), lambda _: False)
