"""A slot: one long-lived child process that runs one task at a time, and is replaced when it dies."""

import contextlib
import math
import os
import signal
import subprocess
import sys
import time
from multiprocessing import Pipe
from typing import IO

import cloudpickle

from deap_hpo.execution.answers import Lost, start_error
from deap_hpo.execution.child import READY
from deap_hpo.execution.executor import Reply
from deap_hpo.execution.hardware import Share
from deap_hpo.execution.tethered import Tethered
from deap_hpo.trials import Failure, FinalTest, Task, is_last

# A fresh interpreter that never imports the user's script, so the script needs no main guard.
CHILD = (
    "import sys; link, parcel, *sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from deap_hpo.execution.child import main; main(int(link), int(parcel))"
)
SENT_FROM_OUTSIDE = {signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT}
MAX_STARTS = 3  # in a row, when the child is killed before it is ready
START_TIMEOUT = 1800.0  # seconds; only a hung device or file system takes so long


class Slot:
    def __init__(self, parcel: IO[bytes], share: Share, trial_timeout: float | None) -> None:
        self._parcel = parcel
        self._share = share
        self._trial_timeout = trial_timeout or math.inf
        self._task: Task | None = None
        self._starts = 0  # since a child was last ready
        self._spawn()

    @property
    def is_free(self) -> bool:
        return self._starts == 0 and self._task is None

    @property
    def deadline(self) -> float:
        if self._starts:
            return self._since + START_TIMEOUT
        if self._task is None or isinstance(self._task, FinalTest):
            return math.inf
        return self._since + self._trial_timeout

    def fileno(self) -> int:
        """Return the descriptor that turns readable when `receive` has something to do."""
        return self._link.fileno()

    def submit(self, task: Task) -> None:
        self._task, self._since = task, time.monotonic()
        with contextlib.suppress(ConnectionError):  # `receive` will find the child dead
            self._link.send_bytes(cloudpickle.dumps(task))

    def receive(self) -> Reply | None:
        """Take in the child's next message, or its death."""
        try:
            message = self._link.recv()
        except EOFError, OSError:
            return self._replace(self._cause_of_death())
        if self._task is None:
            if message != READY:
                raise start_error(message)
            self._starts = 0
            return None
        reply = Reply(self._task, message)
        if is_last(message):
            self._task = None
        return reply

    def time_out(self) -> Reply | None:
        if self._starts:
            raise start_error(Failure(f"It was not ready after {START_TIMEOUT:g} s."))
        cause = f"Timed out: the trial ran for more than {self._trial_timeout:g} s and was ended."
        return self._replace(Failure(cause, time.monotonic() - self._since))

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self._child.end()
        self._link.close()

    def _spawn(self) -> None:
        self._starts += 1
        self._since = time.monotonic()  # the start of the child, and later of its task
        self._link, far_end = Pipe()
        with far_end:
            descriptors = far_end.fileno(), self._parcel.fileno()
            self._child = Tethered(
                [sys.executable, "-c", CHILD, *map(str, descriptors), *map(str, sys.path)],
                env=self._share.environment(),
                stdin=subprocess.DEVNULL,
                pass_fds=descriptors,
            )
        if self._share.cores and hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(self._child.process.pid, self._share.cores)

    def _replace(self, cause: Failure) -> Reply | None:
        if self._starts >= (MAX_STARTS if isinstance(cause, Lost) else 1):
            raise start_error(cause)
        task, self._task = self._task, None
        self.close()
        self._spawn()
        return None if task is None else Reply(task, cause)

    def _cause_of_death(self) -> Failure:
        seconds = time.monotonic() - self._since
        status = self._child.end(grace=5)
        if status >= 0:
            return Failure(f"The worker process exited with status {status}.", seconds)
        name = {known.value: known.name for known in signal.Signals}.get(-status, f"signal {-status}")
        if -status not in SENT_FROM_OUTSIDE:
            return Failure(f"The worker process crashed with {name} ({signal.strsignal(-status)}).", seconds)
        hint = ", as happens when it runs out of memory" if -status == signal.SIGKILL else ""
        return Lost(f"The worker process was killed by {name}{hint}.", seconds)
