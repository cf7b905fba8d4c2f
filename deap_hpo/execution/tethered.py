"""A child process that cannot outlive this one."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence
from typing import Any


class Tethered:
    """A process, and all it starts, in a group of their own: Ctrl-C passes them by, and they end together.

    The group's leader is a shell that waits for a pipe from us to close. That happens even under kill -9,
    and needs no help from a child that is stuck in C code.
    """

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"],
            stdin=subprocess.PIPE,
            process_group=0,
        )
        try:
            self.process = subprocess.Popen(command, process_group=self._guard.pid, **options)
        except BaseException:
            self._guard.communicate()
            raise

    def kill(self) -> None:
        if self._guard.returncode is None:  # until the guard is reaped, the group's id cannot be reused
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._guard.pid, signal.SIGKILL)
            self.process.kill()
            self._guard.communicate()

    def end(self, grace: float = 0.0) -> int:
        """Give the process some seconds to exit, kill its group, and return its exit status."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(grace)
        self.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.process.wait(2)
        return -signal.SIGKILL  # stuck in a driver or a file system; it dies when that lets go
