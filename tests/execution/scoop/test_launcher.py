"""`python -m scoop deap_hpo.run`, which needs the package to be installed."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import zipfile
from contextvars import copy_context
from pathlib import Path

import pytest

import deap_hpo as dh
from deap_hpo.api.interruption import interruptible
from deap_hpo.errors import InputError
from deap_hpo.execution.hosts import find_hosts
from deap_hpo.execution.scoop import launcher
from deap_hpo.storage.store import Store
from tools.hosts.rig import wait_for

SCOOP = [sys.executable, "-m", "scoop"]
SMALL_RUN = ["deap_hpo.run", "--strategy", "random", "--epochs", "1", "--out", "run"]


def scoop(folder, *arguments):
    return subprocess.run([*SCOOP, *arguments], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("options", "arguments", "hosts"),
    [
        ([], [], ["localhost"]),
        (["-n", "3", "--hostfile", "f"], ["--hostfile", "f", "--workers", "3"], ["localhost"]),
        (["--tunnel", "--hosts", "a", "b"], [], ["a", "b"]),
    ],
)
def test_scoops_options_are_translated_and_ours_pass_through(monkeypatch, options, arguments, hosts):
    seen = []
    monkeypatch.setattr(sys, "argv", ["scoop", *options, "deap_hpo.run", "--paper", "--h"])
    monkeypatch.setattr("deap_hpo.cli.main", lambda given: seen.extend([given, find_hosts(None, None)]))
    copy_context().run(launcher.main)
    assert seen[0] == ["run", *arguments, "--paper", "--h"] and [host.name for host in seen[1]] == hosts


@pytest.mark.parametrize(
    ("options", "repeated"),
    [(["-n", "2"], False), (["--hosts", "a", "b"], True), (["--python-interpreter", "/my env/python"], True)],
)
def test_the_way_on_keeps_the_options_that_a_run_does_not_store(monkeypatch, capsys, options, repeated):
    def interrupted(arguments):
        (store := Store()).note(experiment={})
        with interruptible(store, Path("run")):
            raise KeyboardInterrupt

    monkeypatch.setattr(sys, "argv", ["scoop", *options, *SMALL_RUN])
    monkeypatch.setattr("deap_hpo.cli.main", interrupted)
    with pytest.raises(KeyboardInterrupt):
        copy_context().run(launcher.main)
    printed = shlex.split(capsys.readouterr().err.partition("To go on:")[2])
    assert printed == ([*SCOOP, *options, *SMALL_RUN] if repeated else ["deap-hpo", "resume", "run"])


def test_bad_input_exits_with_2_from_any_folder(tmp_path):
    done = scoop(tmp_path, "-n", "1", "deap_hpo.run", "no-such-experiment")
    assert done.returncode == 2 and "no-such-experiment" in done.stderr and "Traceback" not in done.stderr


def test_other_programs_keep_the_stock_launcher(tmp_path):
    assert "Starts a parallel program using SCOOP" in scoop(tmp_path, "--help").stdout


def test_a_script_under_the_stock_launcher_is_pointed_to_hostfile(monkeypatch):
    monkeypatch.setattr("scoop.IS_RUNNING", True)
    with pytest.raises(InputError, match="hostfile="):
        dh.minimize(lambda config: 0.0, {"x": dh.Float(0, 1)})


@pytest.mark.slow
def test_a_run_is_interrupted_with_130_and_finished_with_0(tmp_path):
    command = [*SCOOP, "-n", "1", *SMALL_RUN, "--trials", "500"]
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, process_group=0
    ) as driver:
        try:
            wait_for(lambda: (tmp_path / "run/checkpoint.h5").exists() and dh.load(tmp_path / "run").trials)
        finally:
            os.killpg(driver.pid, signal.SIGINT)
        messages = driver.communicate()[1]
    assert driver.returncode == 130 and "resume" in messages and "Traceback" not in messages
    trials = len(dh.load(tmp_path / "run").trials) + 1
    assert scoop(tmp_path, "-n", "1", *SMALL_RUN, "--trials", str(trials)).returncode == 0
    assert len(dh.load(tmp_path / "run").trials) == trials


@pytest.mark.slow
def test_a_failed_run_exits_with_1(tmp_path):
    done = scoop(tmp_path, "--python-interpreter", "/no/python", *SMALL_RUN)
    assert done.returncode == 1 and "/no/python" in done.stderr


@pytest.mark.slow
def test_a_wheel_installs_the_hook(tmp_path):
    project = Path(dh.__file__).parent.parent
    shutil.copytree(project / "deap_hpo", tmp_path / "deap_hpo")
    for name in ("setup.py", "setup.cfg", "pyproject.toml", "README.md", "deap_hpo.pth"):
        shutil.copy(project / name, tmp_path)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "."], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert any(name.endswith(".data/purelib/deap_hpo.pth") for name in wheel.namelist())
