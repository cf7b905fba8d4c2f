"""Strike a three-host GA with random faults, and check that it loses and repeats nothing.

Usage: python -m tools.hosts.chaos [--faults 200] [--seed 0]
"""

import argparse
import contextlib
import os
import random
import signal
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

import deap_hpo as dh
from tools.hosts.rig import CHILD, HOSTS, WORKER, Rig, three_hosts, wait_for
from tools.hosts.searches import SleepySearch

FAULTS = ("kill a child", "kill a worker", "kill the driver", "cut a link")
SILENCE = 4  # seconds; the default of 30 would only make this take longer
ENDLESS = 100_000


class Storm:
    def __init__(self, rig: Rig, seed: int) -> None:
        self.rig, self.random = rig, random.Random(seed)
        self.search = SleepySearch(rig, "storm", (0.1, 0.6), strategy="ga", hostfile=rig.hostfile([2, 2, 2]))
        self.driver = self.search.start(ENDLESS, SILENCE)
        self.cuts: dict[str, threading.Timer] = {}

    def strike(self, fault: str) -> None:
        if fault == "kill the driver":
            self.driver.kill()
            self.driver.wait()
            self.check_checkpoint()
            self.driver = self.search.start(ENDLESS, SILENCE)
        elif fault == "cut a link":
            host = self.random.choice(wait_for(self._hosts_to_cut))
            self.rig.cut(host)  # some cuts heal unnoticed, and some outlast the heartbeats
            self.cuts[host] = threading.Timer(self.random.uniform(0, 2 * SILENCE), self.rig.mend, [host])
            self.cuts[host].start()
        else:
            wait_for(lambda: self._kill_one(CHILD if fault == "kill a child" else WORKER))

    def await_progress(self) -> None:
        before = len(self.search.recorded())
        wait_for(lambda: len(self.search.recorded()) > before or self.driver.poll() is not None, 300)
        assert self.driver.poll() is None, self.search.messages()[-3000:]
        time.sleep(self.random.uniform(0, 0.5))

    def check_checkpoint(self) -> None:
        announced = [(number, score) for number, score, *_ in self.search.recorded()]
        stored = {trial.number: trial.score for trial in dh.load(self.search.out).trials}
        assert len(dict(announced)) == len(announced), "a trial was recorded twice"
        assert dict(announced).items() <= stored.items(), "a finished trial was lost"

    def calm_down(self) -> int:
        """Stop the search, let it finish a few more generations in peace, and return its number of trials."""
        for cut in self.cuts.values():
            cut.join()
        self.driver.terminate()
        self.driver.wait()
        trials = len(self.search.recorded()) + 60
        self.search.finish(self.search.start(trials, SILENCE))
        self.check_checkpoint()
        wait_for(lambda: not any(self.rig.processes(host) for host in HOSTS))
        return trials

    def _hosts_to_cut(self) -> list[str]:
        connected = [host for host in HOSTS if host not in self.cuts or not self.cuts[host].is_alive()]
        return connected if len(connected) > 1 else []

    def _kill_one(self, kind: str) -> bool:
        if victims := [pid for host in HOSTS for pid in self.rig.processes(host, kind)]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.random.choice(victims), signal.SIGKILL)
                return True
        return False


def history(folder: Path) -> list[tuple[Any, ...]]:
    return [(t.number, t.generation, t.config, t.status, t.score) for t in dh.load(folder).trials]


def weather(rig: Rig, faults: int, seed: int) -> str:
    """Run the storm and a calm twin; raise if they differ, and else return a summary."""
    storm = Storm(rig, seed)
    plan = [FAULTS[i % len(FAULTS)] for i in range(faults)]
    storm.random.shuffle(plan)
    for fault in plan:
        storm.await_progress()
        storm.check_checkpoint()
        storm.strike(fault)
    storm.await_progress()
    trials = storm.calm_down()
    calm = SleepySearch(rig, "calm", (0, 0), strategy="ga", workers=0)
    calm.finish(calm.start(trials))
    assert len(history(calm.out)) == trials
    assert history(storm.search.out) == history(calm.out), "the history differs from the calm run's"
    return (
        f"{faults} faults: {dict(Counter(plan))}\n"
        f"{trials} trials in {len(storm.search.started())} starts; none lost, failed or recorded twice.\n"
        "The checkpoint opened after every fault, and the history equals the calm run's."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with three_hosts() as rig:
        print(weather(rig, arguments.faults, arguments.seed))
    print(f"Load average: {os.getloadavg()[1]:.1f}")
