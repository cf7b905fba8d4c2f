"""Which hosts a search runs on: those of a hostfile, of the SCOOP command, or of a SLURM allocation."""

import itertools
import os
import re
import socket
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path

from deap_hpo.errors import InputError
from deap_hpo.execution.executor import MAX_WORKERS

MAX_HOSTS = 256  # each takes an ssh process and three of the driver's descriptors
MAX_HOSTFILE_BYTES = 1_000_000
HOST_NAME = re.compile(r"\w[\w.@:%-]*", re.ASCII)  # never one that ssh would take for an option
HOST_LINE = re.compile(r"(\S+)(?:\s+(?:slots=)?([1-9][0-9]{0,8}))?(?:\s+python=(.+))?")


@dataclass(frozen=True)
class Host:
    name: str
    workers: int | None = None  # None: one a GPU or core
    python: str | None = None  # None: the same path as here
    core_limit: int | None = None

    @property
    def is_local(self) -> bool:
        here = socket.gethostname()
        return self.name in {"localhost", "127.0.0.1", here, here.split(".")[0], os.getenv("SLURMD_NODENAME")}


@dataclass(frozen=True)
class ScoopCommand:
    """What `python -m scoop` was told, beyond the options that `deap-hpo run` has too."""

    hosts: Sequence[str] = ()
    python: str | None = None


scoop_command: ContextVar[ScoopCommand | None] = ContextVar("scoop_command", default=None)


def find_hosts(hostfile: str | Path | None, workers: int | None) -> list[Host]:
    """Return the hosts with their numbers of workers; none if this machine's own pool will do."""
    command = scoop_command.get()
    if hostfile is not None:
        hosts = read_hostfile(Path(hostfile).expanduser())
    elif command and command.hosts:
        hosts = [Host(name) for pattern in command.hosts for name in expand(pattern)]
    else:
        hosts = slurm_hosts() or [Host("localhost")]
        if command is None and all(host.is_local for host in hosts):
            return []
    python = (command and command.python) or sys.executable
    hosts = [replace(host, python=host.python or python) for host in _merge_repeats(hosts)]
    if len(hosts) > MAX_HOSTS or sum(host.workers or 1 for host in hosts) > MAX_WORKERS:
        raise InputError(f"A search can use at most {MAX_HOSTS} hosts and {MAX_WORKERS} workers.")
    return deal(workers, hosts) if workers else hosts


def read_hostfile(path: Path) -> list[Host]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_HOSTFILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the hostfile {path}: {error.strerror}.") from None
    if len(text) > MAX_HOSTFILE_BYTES:
        raise InputError(f"The hostfile {path} is larger than {MAX_HOSTFILE_BYTES:,} bytes.")
    hosts: list[Host] = []
    for number, whole_line in enumerate(text.splitlines(), start=1):
        if not (line := whole_line.partition("#")[0].strip()):
            continue
        if not (match := HOST_LINE.fullmatch(line)):
            raise InputError(
                f"{path}, line {number}: expected HOST [WORKERS] [python=PATH] with at least one worker, "
                f"not {line[:80]!r}."
            )
        pattern, workers, python = match.groups()
        hosts += [Host(name, int(workers) if workers else None, python) for name in expand(pattern)]
        if len(hosts) > MAX_WORKERS:
            raise InputError(f"The hostfile {path} has more than {MAX_WORKERS} entries.")
    if not hosts:
        raise InputError(f"The hostfile {path} names no host.")
    return hosts


def slurm_hosts() -> list[Host]:
    nodes = os.getenv("SLURM_JOB_NODELIST") or os.getenv("SLURM_NODELIST")
    counts = re.findall(r"(\d+)(?:\(x(\d+)\))?", os.getenv("SLURM_JOB_CPUS_PER_NODE", ""))  # "8(x2),4"
    cores = (int(count) for count, repeats in counts for _ in range(int(repeats or 1)))
    return [Host(name, core_limit=next(cores, None)) for name in (expand(nodes) if nodes else [])]


def expand(nodes: str) -> list[str]:
    """Return the names in a list such as "login,nodes[006,011-013]"."""
    patterns = re.split(r",(?![^\[]*\])", nodes) if len(nodes) <= 10_000 else [nodes[:80] + "... "]
    names = list(itertools.islice(itertools.chain.from_iterable(map(_names, patterns)), MAX_HOSTS + 1))
    if len(names) > MAX_HOSTS:
        raise InputError(f"{nodes[:80]!r} names more than {MAX_HOSTS} hosts.")
    if not names or not all(map(HOST_NAME.fullmatch, names)):
        raise InputError(f"{nodes[:80]!r} is not a host name, nor a list like 'nodes[01-04,07]'.")
    return names


def deal(workers: int, hosts: Sequence[Host]) -> list[Host]:
    """Deal a total of workers to the hosts in turn, skipping a full host until all of them are full."""
    rounds = range(max(host.workers or workers for host in hosts))
    places = (host for turn in rounds for host in hosts if turn < (host.workers or workers))
    dealt = Counter(itertools.islice(itertools.cycle(places), workers))
    return [replace(host, workers=count) for host, count in dealt.items()]


def _names(pattern: str) -> Iterator[str]:
    group = re.search(r"\[(\d{1,9}(?:[-,]\d{1,9})*)\]", pattern)
    if group is None or pattern.count("[") > 8:
        yield pattern
        return
    for span in group[1].split(","):
        ends = span.split("-")
        for number in range(min(map(int, ends)), max(map(int, ends)) + 1):
            yield from _names(f"{pattern[: group.start()]}{number:0{len(ends[0])}}{pattern[group.end() :]}")


def _merge_repeats(hosts: Sequence[Host]) -> list[Host]:
    """Read a host that is named three times as one with three workers, as PBS and SCOOP do."""
    merged: dict[str, Host] = {}
    for host in hosts:
        if earlier := merged.get(host.name):
            host = replace(earlier, workers=(earlier.workers or 1) + (host.workers or 1))
        merged[host.name] = host
    return list(merged.values())
