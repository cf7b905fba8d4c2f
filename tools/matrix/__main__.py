"""Time the trainer against `model.fit` on an idle machine. See docs/benchmarks.md."""

import argparse
import os
import subprocess
import sys

from deap_hpo.execution.hardware import Share, allowed_cores
from tools.matrix import interfaces
from tools.matrix.models import KINDS

BACKENDS = ["tensorflow", "jax"]


def on_one_core(backend: str, kinds: list[str]) -> None:
    subprocess.run(
        [sys.executable, "-c", f"from tools.matrix.cells import main; main({kinds!r})"],
        env=Share(threads=1).environment() | {"KERAS_BACKEND": backend},
        preexec_fn=lambda: os.sched_setaffinity(0, allowed_cores()[:1]),
        check=True,
    )


def main() -> None:
    parts = [*BACKENDS, "interfaces"]
    parser = argparse.ArgumentParser(prog="python -m tools.matrix", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND")
    options = parser.parse_args()
    for part in options.parts:
        if part in BACKENDS:
            on_one_core(part, options.kinds)
        else:
            interfaces.main()
        print()


if __name__ == "__main__":
    main()
