"""Start `sleepy_search.py` on the rig, and read what it wrote down."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from tools.hosts.rig import Rig

SCRIPT = Path(__file__).with_name("sleepy_search.py").resolve()


class SleepySearch:
    def __init__(self, rig: Rig, name: str, naps: tuple[float, float], **options: Any) -> None:
        self.out = rig.private / name
        self._logs = rig.folder / f"{name}-logs"
        self._logs.mkdir()
        self._rig, self._naps, self._options = rig, naps, {"out": str(self.out), **options}

    def start(self, trials: int, silence: int = 30) -> subprocess.Popen[str]:
        options = json.dumps({"trials": trials, **self._options}, default=str)
        with (self._logs / "messages").open("a") as messages:
            command = [sys.executable, SCRIPT, self._logs, *self._naps, options]
            return self._rig.start_driver(command, silence, stderr=messages)

    def finish(self, driver: subprocess.Popen[str]) -> None:
        if driver.wait():
            raise RuntimeError(f"The search failed:\n{self.messages()[-3000:]}")

    def messages(self) -> str:
        return (self._logs / "messages").read_text()

    def started(self) -> list[list[Any]]:
        """Return (time, seconds) for each start of a trial."""
        return self._read("started")

    def recorded(self) -> list[list[Any]]:
        """Return (trial, score, time, the driver's processor time) for each result that was announced."""
        return self._read("recorded")

    def _read(self, log: str) -> list[list[Any]]:
        path = self._logs / log
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []
