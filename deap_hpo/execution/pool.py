"""The slots of one machine."""

import time
from collections import deque
from collections.abc import Sequence
from multiprocessing.connection import wait
from typing import IO

from deap_hpo.execution.executor import Reply
from deap_hpo.execution.hardware import Share
from deap_hpo.execution.slot import Slot
from deap_hpo.trials import Task

LONGEST_WAIT = 3600.0  # the system call takes no infinite time-out


class Pool:
    """An executor with one child process for each share of the machine. It takes the parcel over."""

    def __init__(self, parcel: IO[bytes], shares: Sequence[Share], trial_timeout: float | None) -> None:
        self._parcel = parcel
        self._replies: deque[Reply] = deque()
        self.slots: list[Slot] = []
        try:
            self.slots.extend(Slot(parcel, share, trial_timeout) for share in shares)
        except BaseException:
            self.close()
            raise

    @property
    def free_slots(self) -> int:
        return sum(slot.is_free for slot in self.slots)

    def submit(self, task: Task) -> None:
        next(slot for slot in self.slots if slot.is_free).submit(task)

    def next_reply(self, timeout: float) -> Reply | None:
        if not self._replies:
            self._collect(timeout)
        return self._replies.popleft() if self._replies else None

    def close(self) -> None:
        for slot in self.slots:  # all at once, as a large process takes a while to die
            slot.kill()
        for slot in self.slots:
            slot.close()
        self._parcel.close()

    def _collect(self, timeout: float) -> None:
        first_deadline = min(slot.deadline for slot in self.slots)
        timeout = min(timeout, first_deadline - time.monotonic(), LONGEST_WAIT)
        readable = wait([slot.fileno() for slot in self.slots], max(timeout, 0))
        for slot in self.slots:
            reply = None
            if slot.fileno() in readable:  # an answer that is already there beats the time-out
                reply = slot.receive()
            elif slot.deadline <= time.monotonic():
                reply = slot.time_out()
            if reply is not None:
                self._replies.append(reply)
