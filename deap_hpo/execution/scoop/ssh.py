"""The command that starts a host's worker, and the way back from there to the broker."""

import shlex
import sys
from dataclasses import dataclass

from deap_hpo.execution.hosts import Host

WORKER = ["-m", "deap_hpo.execution.scoop.worker"]
SSH_OPTIONS = [
    "StrictHostKeyChecking=yes",
    "BatchMode=yes",
    "ConnectTimeout=15",
    "ExitOnForwardFailure=yes",
    "ControlPath=none",  # a shared connection would keep the tunnel open after we are gone
    "ForwardAgent=no",
    "ForwardX11=no",
    "RequestTTY=no",
    "LogLevel=ERROR",
]


@dataclass(frozen=True)
class Route:
    command: list[str]
    endpoint: str  # where the worker finds the broker
    scratch: str = ""  # a folder that the worker may make, and that is removed after it


def route_to(host: Host, port: int, address: str) -> Route:
    """Return how to start the worker called `address`. Nothing in it is secret."""
    worker = [host.python or sys.executable, *WORKER]
    if host.is_local:
        return Route(worker, f"tcp://127.0.0.1:{port}")
    # The tunnel's far end is a socket file that only the user can open, so the host listens on no port.
    scratch = f"/tmp/deap-hpo-{address}"
    tunnel = f"{scratch}.sock"
    script = f'trap "" PIPE; {shlex.join(worker)}; status=$?; rm -rf {scratch} {tunnel}; exit $status'
    options = [f"-o{option}" for option in SSH_OPTIONS]
    command = [
        "ssh",
        *options,
        "-R",
        f"{tunnel}:127.0.0.1:{port}",
        host.name,
        shlex.join(["sh", "-c", script]),
    ]
    return Route(command, f"ipc://{tunnel}", scratch)
