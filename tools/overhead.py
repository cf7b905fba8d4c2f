"""What the search itself costs: a command's start-up, the loop with its storage, and a proposal.

python tools/overhead.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import deap_hpo as dh
from deap_hpo.strategies import STRATEGIES, Strategy
from deap_hpo.trials import Config

KINDS = [dh.Float(-5, 5), dh.Int(1, 200), dh.Choice(list("abcde"))]


def space_of(parameters: int) -> dict[str, dh.Float | dh.Int | dh.Choice]:
    return {f"p{number}": KINDS[number % len(KINDS)] for number in range(parameters)}


def trivial(config: Config) -> float:
    return sum(value != "b" if isinstance(value, str) else abs(value - 3) for value in config.values())


def loop_and_storage(folder: Path) -> None:
    print("ms a trial, stored on disk   between trials   the whole call, with start-up and report")
    for workers in (0, 2):
        for trials in (100, 10_000):
            began, out = time.perf_counter(), folder / f"{trials}-{workers}"
            run = dh.minimize(trivial, space_of(6), strategy="ga", trials=trials, workers=workers, out=out)
            whole = (time.perf_counter() - began) / trials
            between = (run.trials[-1].finished_at - run.trials[0].finished_at) / (trials - 1)
            print(f"{trials:>6} trials, {workers} workers {1000 * between:>17.2f} {1000 * whole:>16.2f}")


def commands(folder: Path) -> None:
    print("\nseconds, median of 5")
    for arguments in (["--help"], ["show", "100-2"], ["show", "10000-2"]):
        seconds = []
        for _ in range(5):
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "deap_hpo", *arguments], cwd=folder, capture_output=True, check=True
            )
            seconds.append(time.perf_counter() - began)
        print(f"deap-hpo {' '.join(arguments):<14}{statistics.median(seconds):.2f}")


def proposals() -> None:
    print("\nms a proposal at 30 parameters, over the last 1,000 of 10,000 trials")
    for name, kind in STRATEGIES.items():
        if issubclass(kind, Strategy):
            search, spent = dh.Search(space_of(30), name, trials=10_000), 0.0
            for trial in range(10_000):
                began = time.perf_counter()
                job = search.ask()
                spent += (time.perf_counter() - began) * (trial >= 9_000)
                assert job is not None
                search.tell(job, trivial(job.config))
            print(f"{name:<10}{spent:.2f}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        loop_and_storage(Path(scratch))
        commands(Path(scratch))
    proposals()
