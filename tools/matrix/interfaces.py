"""The same short search through Python, the command line and SCOOP, on a little data and on much more."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from tools.matrix.models import KINDS

KIND, TRIALS, EPOCHS, WORKERS = "dense with dropout", 4, 2, 2
ROWS = 15_000, 150_000
MODEL = f"from tools.matrix.models import KINDS\n\nbuild_model = KINDS[{KIND!r}].build\n"
SCRIPT = f"""
import sys, numpy, deap_hpo
{MODEL}
data = numpy.load(sys.argv[1])
deap_hpo.tune(
    build_model, data["x"], data["y"], validation_data=(data["x_validation"], data["y_validation"]),
    epochs={EPOCHS}, batch_size=64, trials={TRIALS}, strategy="random", workers={WORKERS}, out=sys.argv[2],
)
"""


def commands(data: Path, model: Path) -> dict[str, list[object]]:
    """Each lacks only the run's folder."""
    flags = ["--data", data, "--model", f"{model}:build_model", "--strategy", "random", "--trials", TRIALS]
    flags += ["--epochs", EPOCHS, "--set", "batch_size=64"]
    return {
        "Python": ["-c", SCRIPT, data],
        "command line": ["-m", "deap_hpo", "run", *flags, "--workers", WORKERS, "--out"],
        "SCOOP": ["-m", "scoop", "-n", WORKERS, "deap_hpo.run", *flags, "--out"],
    }


def measure(arguments: list[object]) -> tuple[float, float]:
    """The seconds that a command takes, and the most megabytes that a process which trains has held."""
    started, largest = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        for child in process.children(recursive=True):
            try:
                if any("execution.child" in word for word in child.cmdline()):
                    largest = max(largest, child.memory_info().rss)
            except psutil.NoSuchProcess:
                continue
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - started, largest / 1e6


def main() -> None:
    print("| Interface | Megabytes of data | Seconds | A worker's megabytes |\n" + "| --- " * 4 + "|")
    for rows in ROWS:
        with TemporaryDirectory() as folder:
            data, model = Path(folder, "data.npz"), Path(folder, "model.py")
            (x, y, _), (other_x, other_y, _) = KINDS[KIND].data(rows), KINDS[KIND].data(rows // 10)
            held_out = {"x_validation": other_x, "y_validation": other_y}
            np.savez(data, x=x, y=y, x_test=other_x[:100], y_test=other_y[:100], **held_out)
            model.write_text(MODEL)
            for name, arguments in commands(data, model).items():
                seconds, megabytes = measure([*arguments, Path(folder, name)])
                size = data.stat().st_size / 1e6
                print(f"| {name} | {size:.0f} | {seconds:.1f} | {megabytes:.0f} |", flush=True)
