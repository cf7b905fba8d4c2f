"""What the driver and a worker say over the worker's standard input and output, which ssh protects.

worker: {"versions": ...}    driver: a `Setup`, then the parcel
worker: {"ready": false or true} at every heartbeat, or {"error": ...}    driver: a byte for each heartbeat
"""

import json
import os
import sys
from dataclasses import dataclass
from importlib import metadata
from typing import IO, Any

from deap_hpo.errors import InputError
from deap_hpo.execution.user_code import Sources

MARK = b"deap-hpo:"  # tells our lines from whatever a login script prints
CHUNK = 1 << 16
SILENCE_VARIABLE = "DEAP_HPO_SILENCE"
MUST_AGREE = {"deap_hpo": None, "keras": 2, "numpy": 1}  # on this many parts of the version number


@dataclass(frozen=True)
class Setup:
    """Everything a worker needs but the parcel."""

    keys: dict[str, str]
    silence: float
    trial_timeout: float | None
    parcel_size: int
    folder: str
    environment: dict[str, str]  # defaults, which the host's own variables override
    sources: Sources
    address: str = ""
    endpoint: str = ""
    scratch: str = ""
    path: tuple[str, ...] = ()
    workers: int | None = None
    core_limit: int | None = None


def send(stream: IO[bytes], **message: Any) -> None:
    stream.write(b"\n" + MARK + json.dumps(message).encode() + b"\n")
    stream.flush()


def receive(stream: IO[bytes]) -> dict[str, Any]:
    for line in stream:
        if line.startswith(MARK) and line.endswith(b"\n"):
            return json.loads(line.removeprefix(MARK))
    raise EOFError


def versions() -> dict[str, str]:
    """Return the versions that must be equal for pickled functions and saved weights to travel."""
    found = {"Python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for package, parts in MUST_AGREE.items():
        installed = next((found.version for found in metadata.distributions(name=package)), "none")
        found[package] = ".".join(installed.split(".")[:parts])
    return found


def allowed_silence() -> float:
    """Return the seconds without a heartbeat after which each side takes the other for lost."""
    text = os.getenv(SILENCE_VARIABLE, "30")
    if not text.isdecimal() or not 1 <= int(text) <= 86_400:
        raise InputError(
            f"{SILENCE_VARIABLE} must be a whole number of seconds from 1 to 86400, not {text!r}."
        )
    return float(text)
