"""The program inside a slot: start the problem, then answer tasks until the parent goes away."""

import contextlib
import faulthandler
import os
import sys
from multiprocessing.connection import Connection

import cloudpickle

from deap_hpo.execution.answers import answers_to, failure_from
from deap_hpo.execution.parcel import unpack

READY = "ready"


def main(link: int, parcel: int) -> None:
    parent = Connection(link)
    # The parent learns of a crash when the link closes, so no process started by a trial may hold it open.
    os.set_inheritable(link, False)
    os.register_at_fork(after_in_child=parent.close)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]  # we end by being killed
    faulthandler.enable()
    with contextlib.suppress(EOFError, ConnectionError):
        _serve(parent, parcel)


def _serve(parent: Connection, parcel: int) -> None:
    try:
        evaluator = unpack(parcel).start()
    except Exception as error:
        parent.send(failure_from(error))
        return
    parent.send(READY)
    while True:
        for answer in answers_to(parent.recv(), evaluator):
            parent.send_bytes(cloudpickle.dumps(answer))
