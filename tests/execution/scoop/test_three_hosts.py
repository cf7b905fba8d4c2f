"""Searches over real ssh, on hosts that cannot see the driver's folder."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

import deap_hpo as dh
from tools.hosts import chaos
from tools.hosts.rig import CHILD, HOSTS, three_hosts, wait_for, why_unavailable
from tools.hosts.searches import SleepySearch

pytestmark = pytest.mark.slow

SCRIPT = """
import os, sys, time
import numpy as np
import deap_hpo as dh
import helper

data = np.arange(3_000_000)

def objective(config):
    import late_helper
    print("network", os.readlink("/proc/self/ns/net"))
    return helper.total(data) + late_helper.OFFSET

hostfile = sys.argv[1]
run = dh.minimize(objective, {"x": dh.Float(0, 1)}, strategy="random", trials=6, hostfile=hostfile)
print({trial.score for trial in run.trials})
"""


@pytest.fixture
def rig():
    if reason := why_unavailable():
        pytest.skip(reason)
    with three_hosts() as rig:
        (rig.private / "search.py").write_text(SCRIPT)
        (rig.private / "helper.py").write_text("def total(data):\n    return float(data[-1])\n")
        (rig.private / "late_helper.py").write_text("OFFSET = 1\n")
        yield rig


def run_on(rig, *arguments):
    command = rig.on("driver", [sys.executable, *arguments])
    return subprocess.run(command, cwd=rig.private, env=rig.environment(), capture_output=True, text=True)


def await_empty(rig, hosts=HOSTS):
    wait_for(lambda: not any(rig.processes(host) for host in hosts))


def test_code_and_data_travel_and_failing_hosts_are_named(rig):
    # The address is gamma's, but ssh knows no key for it. Nobody has the last one.
    (rig.private / "hosts").write_text(
        f"alpha 1\nbeta 1 python=/no/python\n{HOSTS['gamma']} 1\n10.77.0.99 1\n"
    )
    done = run_on(rig, "search.py", "hosts")
    assert done.stdout == "{3000000.0}\n", done.stderr
    told = {line.split()[1]: line for line in done.stderr.splitlines() if line.startswith("Host ")}
    assert "/no/python" in told["beta"] and "Host key verification failed" in told[HOSTS["gamma"]]
    assert "10.77.0.99" in told and "[alpha] network" in done.stderr
    await_empty(rig)


def test_a_slurm_allocation_is_used_without_a_hostfile(rig):
    config = rig.folder / "ssh_config"
    config.write_text(config.read_text().replace("Host beta", "Host nodes011"))
    slurm = {"SLURM_JOB_NODELIST": "nodes[006,011]", "SLURM_JOB_CPUS_PER_NODE": "1(x2)"}
    search = SleepySearch(rig, "slurm", (600, 600), strategy="ga")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {**slurm, "SLURMD_NODENAME": "nodes006"}.items():
            patch.setenv(name, value)
        search.start(trials=9)
    wait_for(lambda: len(search.started()) == 2)
    assert [len(rig.processes(host, CHILD)) for host in ("driver", "beta")] == [1, 1]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_listens_beyond_loopback_and_nothing_is_left(rig, ending):
    search = SleepySearch(rig, "closed", (600, 600), strategy="ga", hostfile=rig.hostfile([1, 1, 1]))
    driver = search.start(trials=9)
    wait_for(lambda: len(search.started()) == 3)
    assert [address.rpartition(":")[0] for address in rig.listeners("driver")] == ["127.0.0.1"]
    assert [rig.listeners(host) for host in HOSTS] == [["0.0.0.0:22"]] * 3  # their sshd
    lines = rig.processes("driver", "ssh_config").values()
    tunnels = [Path(word.split(":")[0]) for line in lines for word in line.split("\0") if ".sock:" in word]
    assert [tunnel.stat().st_mode & 0o077 for tunnel in tunnels] == [0] * 3
    driver.send_signal(ending)
    driver.wait()
    await_empty(rig, [*HOSTS, "driver"])
    assert not any(tunnel.exists() or tunnel.with_suffix("").exists() for tunnel in tunnels)


def test_a_host_that_is_cut_off_empties_itself_and_comes_back(rig):
    search = SleepySearch(rig, "cut", (600, 600), strategy="ga", hostfile=rig.hostfile([1, 1, 1]))
    search.start(trials=3, silence=5)
    wait_for(lambda: len(search.started()) == 3)
    rig.cut("beta")
    await_empty(rig, ["beta"])
    wait_for(lambda: "Host beta is out" in search.messages())
    rig.mend("beta")
    wait_for(lambda: len(search.started()) >= 4 and "Host beta is back" in search.messages())


def test_random_faults_change_nothing_in_the_history(rig):
    assert "none lost" in chaos.weather(rig, faults=8, seed=1)


def test_keras_trains_on_another_host_under_the_scoop_command(rig):
    (rig.private / "hosts").write_text("alpha 1\n")
    arguments = ["--strategy", "ga", "--trials", "2", "--epochs", "2", "--out", "run"]
    done = run_on(rig, "-m", "scoop", "--hostfile", "hosts", "deap_hpo.run", *arguments)
    assert done.returncode == 0, done.stderr
    assert [trial.status for trial in dh.load(rig.private / "run").trials] == ["complete"] * 2
    assert (rig.private / "run/best.keras").stat().st_size > 0
    await_empty(rig)
