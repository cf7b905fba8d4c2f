"""Share this machine's cores and GPUs among its workers."""

import itertools
import math
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
)
GROW_ON_DEMAND = {"TF_FORCE_GPU_ALLOW_GROWTH": "true", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
CGROUP_QUOTA = Path("/sys/fs/cgroup/cpu.max")


@dataclass(frozen=True)
class Share:
    """What one worker may use."""

    threads: int
    cores: tuple[int, ...] = ()  # empty: wherever the kernel finds room
    gpu: str | None = None

    def environment(self) -> dict[str, str]:
        """Return the worker's environment; backends read these variables once, as they load."""
        threads = dict.fromkeys(THREAD_VARIABLES, str(self.threads))
        card = {} if self.gpu is None else {"CUDA_VISIBLE_DEVICES": self.gpu}
        return {**GROW_ON_DEMAND, **os.environ, **threads, **card}


def share_out(workers: int | None, core_limit: int | None = None) -> list[Share]:
    """Return equal shares: by default one a GPU, or without GPUs one a core."""
    cores, gpus = allowed_cores(), visible_gpus()
    usable = min(filter(None, [len(cores), core_limit, _container_quota()]))
    workers = workers or len(gpus) or usable
    each = usable // workers
    # Under a quota the other cores are somebody else's, and nothing says which ones.
    pinned = each if usable == len(cores) else 0
    return [
        Share(
            max(each, 1), tuple(cores[i * pinned : (i + 1) * pinned]), gpus[i % len(gpus)] if gpus else None
        )
        for i in range(workers)
    ]


def allowed_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def visible_gpus() -> list[str]:
    """Return the cards as `CUDA_VISIBLE_DEVICES` names them, without loading CUDA."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        names = (name.strip() for name in listed.split(","))
        return list(itertools.takewhile(re.compile(r"\d|GPU-|MIG-").match, names))  # CUDA stops at "-1" too
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=30).stdout
    except OSError, subprocess.TimeoutExpired:
        return []
    return re.findall(r"UUID: (GPU-[\w-]+)", listing)


def _container_quota() -> int | None:
    try:
        quota, period = CGROUP_QUOTA.read_text().split()
        return math.ceil(int(quota) / int(period))
    except OSError, ValueError:  # no control group, or a quota of "max"
        return None
