"""The SCOOP worker of one host: it asks the broker for a task whenever one of its slots is free."""

import contextlib
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from collections import deque
from pathlib import Path
from typing import IO

import cloudpickle
import zmq

from deap_hpo.errors import InputError, RunError
from deap_hpo.execution.hardware import share_out
from deap_hpo.execution.pool import Pool
from deap_hpo.execution.scoop import control
from deap_hpo.execution.scoop.broker import Keys
from deap_hpo.execution.scoop.peer import Peer
from deap_hpo.execution.user_code import make_importable
from deap_hpo.trials import Task, is_last

TICK = 0.2  # seconds between looks at the trials' time-outs


class Lifeline:
    """The line to the driver. When it closes or falls silent this process ends, and its slots with it."""

    def __init__(self) -> None:
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # what trials print goes to the driver's standard error
        self._sending = threading.Lock()
        self.ready = False
        signal.alarm(600)
        self.send(versions=control.versions())
        self.setup = control.Setup(**control.receive(self._incoming))

    def send(self, **message: object) -> None:
        with self._sending:
            control.send(self._outgoing, **message)

    def receive_parcel(self) -> IO[bytes]:
        parcel = tempfile.TemporaryFile()  # noqa: SIM115 - the pool closes it
        while missing := self.setup.parcel_size - parcel.tell():
            parcel.write(self._read(min(missing, control.CHUNK)))
        parcel.flush()
        return parcel

    def beat(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                self.send(ready=self.ready)
                self._read(1)
                time.sleep(TICK)
        os.kill(os.getpid(), signal.SIGTERM)

    def _read(self, size: int) -> bytes:
        signal.alarm(int(self.setup.silence))  # the kernel ends us then, whatever we are stuck in
        if not (data := self._incoming.read(size)):
            raise EOFError
        return data


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with contextlib.suppress(EOFError, ConnectionError, SystemExit):
        lifeline = Lifeline()
        try:
            work(lifeline)
        except (InputError, RunError, OSError) as error:
            lifeline.send(error=str(error), bad_input=isinstance(error, InputError))
    os._exit(0)  # the heartbeat thread may be holding a stream that Python would wait for


def work(lifeline: Lifeline) -> None:
    setup = lifeline.setup
    parcel = lifeline.receive_parcel()
    threading.Thread(target=lifeline.beat, daemon=True).start()
    peer = Peer(setup.endpoint, setup.address.encode(), Keys(**setup.keys), setup.silence)
    imitate_driver(setup)
    with contextlib.closing(
        Pool(parcel, share_out(setup.workers, setup.core_limit), setup.trial_timeout)
    ) as pool:
        while pool.free_slots < len(pool.slots):
            pool.next_reply(TICK)
        lifeline.ready = True
        lifeline.send(ready=True)
        serve(peer, pool)


def imitate_driver(setup: control.Setup) -> None:
    """Take on the driver's folder, variables and modules, as far as this host can."""
    with contextlib.suppress(OSError):
        os.chdir(setup.folder)
    os.environ.update(setup.environment | os.environ)
    sys.path[:0] = setup.path
    if setup.sources:
        Path(setup.scratch).mkdir(mode=0o700)  # fails rather than use a folder that someone else made
        make_importable(setup.sources, Path(setup.scratch))


def serve(peer: Peer, pool: Pool) -> None:
    ids: dict[Task, bytes] = {}
    waiting: deque[Task] = deque()  # for a slot that died after it had asked
    requested = 0
    while not peer.events.poll(0):
        while (message := peer.receive()) is not None:
            task_id, task = pickle.loads(message)
            ids[task] = task_id
            waiting.append(task)
            requested -= 1
        while reply := pool.next_reply(0):
            last = is_last(reply.answer)
            task_id = ids.pop(reply.task) if last else ids[reply.task]
            peer.reply(task_id, cloudpickle.dumps(reply.answer), last=last)
        while waiting and pool.free_slots:
            pool.submit(waiting.popleft())
        while requested < pool.free_slots:
            peer.request()
            requested += 1
        zmq.select([peer.socket, *(slot.fileno() for slot in pool.slots)], [], [], TICK)


if __name__ == "__main__":
    main()
