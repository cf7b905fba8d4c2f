"""One run: start a runner's processes, end them at the deadline, and read their scores."""

import math
import os
import pickle
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from deap_hpo.errors import RunError
from deap_hpo.execution.hardware import share_out
from deap_hpo.execution.tethered import Tethered
from tools.race.courses import COURSES
from tools.race.lane import Lane
from tools.race.results import Curve, Run, improvements
from tools.race.runners import OURS, RUNNERS
from tools.race.standings import seconds_to

# `dh.tune` switches oneDNN on, which doubles the speed of convolutions where it is off. Peers get it too.
PEER_DEFAULTS = {"TF_ENABLE_ONEDNN_OPTS": "1"}
LOG = "output.log"


def race(run: Run, arrays: Path, goal: float = math.nan) -> Curve:
    """A run with a goal ends as soon as it has that score."""
    course, environments = COURSES[run.course], _environments(run.runner)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        started = time.monotonic()
        function, model = RUNNERS[run.runner].function, f"tools.race.models:{run.course}"
        lane = Lane(function, model, course, arrays, Path(folder), run.seed, started + run.length)
        with ExitStack() as stack:
            processes = [_start(replace(lane, worker=n), env, stack) for n, env in enumerate(environments)]
            while time.monotonic() < lane.deadline and all(each.poll() is None for each in processes):
                time.sleep(0.2)
                if not math.isnan(goal) and seconds_to(goal, _curve(lane, started), course.sign) < math.inf:
                    break
            # Only ours knows the deadline. A peer that ends before it has not had its whole race.
            broke_off = {each.poll() for each in processes} - ({None, 0} if run.runner == OURS else {None})
            output = (lane.folder / LOG).read_text(errors="replace")  # before workers lose their chief
        if broke_off or "Traceback" in output:  # KerasTuner prints a trial's error and goes on
            raise RunError(f"{output[-4000:]}\n{run.runner} failed on {run.course}. This run was not kept.")
        return _curve(lane, started)


def _curve(lane: Lane, started: float) -> Curve:
    scores = [(moment - started, score) for moment, score in lane.recorded() if moment <= lane.deadline]
    return improvements(scores, lane.course.sign)


def _environments(runner: str) -> list[dict[str, str]]:
    """One for each process."""
    if runner == OURS:
        return [dict(os.environ)]  # it starts its own workers
    # `fit` trains most with a process of one thread for each core, and not pinned to it.
    workers = [PEER_DEFAULTS | share.environment() for share in share_out(None)]
    if RUNNERS[runner].needs != "keras_tuner":
        return workers
    named = {f"tuner{number}": each for number, each in enumerate(workers)} | {"chief": workers[0]}
    oracle = {"KERASTUNER_ORACLE_IP": "127.0.0.1", "KERASTUNER_ORACLE_PORT": str(_free_port())}
    return [each | oracle | {"KERASTUNER_TUNER_ID": name} for name, each in named.items()]


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _start(lane: Lane, environment: dict[str, str], stack: ExitStack) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "tools.race.lane", pickle.dumps(lane).hex()]
    with (lane.folder / LOG).open("a") as log:
        child = Tethered(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    stack.callback(child.end)
    return child.process
