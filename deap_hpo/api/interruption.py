"""Ctrl-C and SIGTERM: stop at once, with the search so far and the way to go on."""

import shlex
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deap_hpo.api.run import Run
from deap_hpo.execution.hosts import scoop_command
from deap_hpo.storage.store import Store


@contextmanager
def interruptible(store: Store, folder: Path | None) -> Iterator[None]:
    try:
        with _sigterm_interrupts():
            yield
    except KeyboardInterrupt as interruption:
        vars(interruption)["run"] = Run(store.history, folder)  # one in memory would be lost otherwise
        if folder is not None:
            print(f"\nStopped. Finished trials are saved. {_way_on(store, folder)}", file=sys.stderr)
        raise


def _way_on(store: Store, folder: Path) -> str:
    if store.history.facts.experiment is None:
        return f"To go on, make the same call with out={str(folder)!r}."
    if (command := scoop_command.get()) and (command.hosts or command.python):  # a run stores neither
        return f"To go on: {shlex.join([sys.executable, '-m', 'scoop', *sys.argv[1:]])}"
    return f"To go on: deap-hpo resume {shlex.quote(str(folder))}"


@contextmanager
def _sigterm_interrupts() -> Iterator[None]:
    """A batch system sends SIGTERM before it kills."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
