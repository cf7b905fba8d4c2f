"""Where tasks run: in this process, in a pool of child processes, or on the hosts of a SCOOP cluster."""

import sys
from pathlib import Path

from deap_hpo.errors import InputError
from deap_hpo.execution.cohorts import LARGEST_COHORT, Cohorts
from deap_hpo.execution.executor import MAX_WORKERS, Executor, Problem
from deap_hpo.execution.reruns import Reruns


def open_executor(
    problem: Problem,
    *,
    workers: int | None = None,
    hostfile: str | Path | None = None,
    trial_timeout: float | None = None,
    gathering: bool = False,
) -> Executor:
    """Start the workers that these settings ask for. The caller must `close` the result.

    With `gathering`, a job may be held back for others to join its cohort.
    """
    _check(workers, hostfile, trial_timeout)
    executor = _workers(problem, workers, hostfile, trial_timeout)
    if trial_timeout is None:  # a cohort could not end one of its jobs
        executor = Cohorts(executor, LARGEST_COHORT if gathering else 1)
    return Reruns(executor)


def _workers(
    problem: Problem, workers: int | None, hostfile: str | Path | None, trial_timeout: float | None
) -> Executor:
    if workers == 0:
        from deap_hpo.execution.inline import Inline

        return Inline(problem)

    from deap_hpo.execution.hardware import share_out
    from deap_hpo.execution.hosts import find_hosts, slurm_hosts
    from deap_hpo.execution.parcel import pack
    from deap_hpo.execution.pool import Pool

    if hosts := find_hosts(hostfile, workers):
        from deap_hpo.execution.scoop.cluster import Cluster

        return Cluster(pack(problem), hosts, trial_timeout)
    allocated_cores = next((node.core_limit for node in slurm_hosts()), None)
    return Pool(pack(problem), share_out(workers, allocated_cores), trial_timeout)


def _check(workers: int | None, hostfile: str | Path | None, trial_timeout: float | None) -> None:
    if getattr(sys.modules.get("scoop"), "IS_RUNNING", False):
        raise InputError(
            "SCOOP's own launcher lets anyone on the network run code in its workers. Start this script "
            "with plain `python`, and pass hostfile= to use other hosts."
        )
    if workers is not None and not 0 <= workers <= MAX_WORKERS:
        raise InputError(f"The number of workers must be from 0 to {MAX_WORKERS}, not {workers}.")
    if workers == 0 and hostfile is not None:
        raise InputError("workers=0 runs every trial in the calling process, so it cannot use a hostfile.")
    if workers == 0 and trial_timeout is not None:
        raise InputError("A trial time-out needs a worker process that can be ended: use at least 1 worker.")
