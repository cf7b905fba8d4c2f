"""The executor whose slots are on the hosts of a SCOOP cluster."""

import itertools
import logging
import os
import pickle
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import IO

import cloudpickle

from deap_hpo.errors import InputError, RunError
from deap_hpo.execution.answers import HostLost
from deap_hpo.execution.executor import Reply
from deap_hpo.execution.hosts import Host
from deap_hpo.execution.parcel import parts_of
from deap_hpo.execution.scoop import control
from deap_hpo.execution.scoop.broker import Broker
from deap_hpo.execution.scoop.session import Session
from deap_hpo.execution.user_code import sources_named_in
from deap_hpo.trials import Task, is_last

TICK = 0.1  # seconds between looks at the hosts; a reply or a free slot ends the wait at once
PATIENCE = 10  # with every host out, wait this many times the allowed silence for one to come back
FORWARDED = ("CUDA_VISIBLE_DEVICES", "DEAP_HPO_STACK", "KERAS_BACKEND", "TF_")  # by how their names start

log = logging.getLogger("deap_hpo")


class Cluster:
    """An executor that answers `HostLost` for a lost host's tasks. It takes the parcel over."""

    def __init__(self, parcel: IO[bytes], hosts: Sequence[Host], trial_timeout: float | None) -> None:
        self._parcel = parcel
        self._silence = control.allowed_silence()
        all_local = all(host.is_local for host in hosts)
        sources = {} if all_local else sources_named_in(bytes(parts_of(parcel.fileno())[0]))
        self._broker = Broker()
        setup = control.Setup(
            keys=asdict(self._broker.keys),
            silence=self._silence,
            trial_timeout=trial_timeout,
            parcel_size=os.fstat(parcel.fileno()).st_size,
            folder=str(Path.cwd()),
            environment={name: value for name, value in os.environ.items() if name.startswith(FORWARDED)},
            sources=sources,
        )
        self._ids = (b"%d" % number for number in itertools.count())
        self._running: dict[bytes, Task] = {}
        self._replies: deque[Reply] = deque()
        self._out: dict[Session, str] = {}  # the hosts that the user was told are out, and why
        self._all_out_since: float | None = None
        self._sessions = [Session(host, self._broker.port, setup, parcel) for host in hosts]
        self._host_names: dict[bytes, str] = {}
        for session in self._sessions:
            session.start()

    @property
    def free_slots(self) -> int:
        return len(self._broker.available_workers)

    def submit(self, task: Task) -> None:
        task_id = next(self._ids)
        self._running[task_id] = task
        self._broker.submit(task_id, cloudpickle.dumps((task_id, task)))

    def next_reply(self, timeout: float) -> Reply | None:
        deadline = time.monotonic() + timeout
        while not self._replies:
            free_before = self.free_slots
            self._broker.route(min(max(deadline - time.monotonic(), 0), TICK))
            self._collect()
            if not self._replies:
                self._watch_hosts()
            if self.free_slots > free_before or time.monotonic() >= deadline:
                break
        return self._replies.popleft() if self._replies else None

    def close(self) -> None:
        absent = [each for each in self._sessions if not each.has_worked and each not in self._out]
        if len(absent) < len(self._sessions) - len(self._out):
            for session in absent:
                log.warning(
                    "Host %s took no part: %s", session.host.name, session.trouble or "still starting"
                )
        for session in self._sessions:
            session.hang_up()
        for session in self._sessions:
            session.join()
        self._sessions = []
        self._broker.close()
        self._parcel.close()

    def _collect(self) -> None:
        # A task leaves `_running` with its last answer or its loss, so a late answer finds nothing.
        for task_id, message in self._broker.replies():
            if task_id in self._running:
                answer = pickle.loads(message)
                task = self._running.pop(task_id) if is_last(answer) else self._running[task_id]
                self._replies.append(Reply(task, answer))
        present = {address: each.host.name for each in self._sessions if (address := each.address)}
        for address, task_id in self._broker.keep_only(present):
            if task_id in self._running:
                cause = f"The worker on {self._host_names.get(address, 'its host')} was lost."
                self._replies.append(Reply(self._running.pop(task_id), HostLost(cause)))
        self._host_names = present

    def _watch_hosts(self) -> None:
        """Tell the user who is out and who is back, and give up when no host is left to wait for."""
        troubles = {each: trouble for each in self._sessions if (trouble := each.trouble)}
        if len(troubles) < len(self._sessions):
            self._all_out_since = None
        else:
            self._all_out_since = self._all_out_since or time.monotonic()
            waited = time.monotonic() - self._all_out_since
            if waited > PATIENCE * self._silence or not any(each.has_worked for each in self._sessions):
                raise _no_host_left(troubles)
        for session in self._out.keys() - troubles.keys():
            log.warning("Host %s is back.", session.host.name)
        for session, trouble in troubles.items():
            if self._out.get(session) != str(trouble):
                log.warning("Host %s is out: %s", session.host.name, trouble)
        self._out = {session: str(trouble) for session, trouble in troubles.items()}


def _no_host_left(troubles: dict[Session, Exception]) -> InputError | RunError:
    hosts_by_cause = defaultdict(list)
    for session, trouble in troubles.items():
        hosts_by_cause[str(trouble)].append(session.host.name)
    causes = "".join(f"\n{', '.join(names)}: {cause}" for cause, names in hosts_by_cause.items())
    bad_input = all(isinstance(trouble, InputError) for trouble in troubles.values())
    return (InputError if bad_input else RunError)(f"No host can run trials.{causes}")
