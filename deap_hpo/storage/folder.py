"""A run in its folder: each change is journalled at once, and folded into the checkpoint now and then."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from deap_hpo.errors import InputError, RunError
from deap_hpo.history import Arrays, Generation, History
from deap_hpo.storage.checkpoint import read_checkpoint, write_checkpoint
from deap_hpo.storage.journal import Journal, read_journal, replay
from deap_hpo.storage.store import Store
from deap_hpo.storage.weights import BEST_MODEL, Weights
from deap_hpo.trials import Logs, Trial

CHECKPOINT, JOURNAL, LOCK, REPORT = "checkpoint.h5", "journal.jsonl", ".lock", "report.html"
# Folding once the journal is a fixed share of the run keeps the cost of a trial flat as the run grows.
FOLD_AFTER_RECORDS, FOLD_AFTER_SHARE = 100, 0.25


def read_history(folder: Path) -> History:
    """Read a run, finished or live, without changing anything."""
    return _read(folder)[0]


def _read(folder: Path) -> tuple[History, int]:
    if not (folder / CHECKPOINT).exists():
        raise InputError(f"There is no run in {folder}: it has no {CHECKPOINT}.")
    # The journal first: should a live run fold it meanwhile, the checkpoint has what it held.
    records = read_journal(folder / JOURNAL)
    history, sequence = read_checkpoint(folder / CHECKPOINT)
    store = Store(history)
    for record in records:
        if record["sequence"] > sequence:
            replay(record, store)
            sequence = record["sequence"]
    return history, sequence


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only writer of a folder."""
    from filelock import FileLock, Timeout  # slow to import, and readers do without it

    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another process is running the search in {folder}. Wait for it, or stop it."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot keep a run in {folder}: {error.strerror}.") from None
    with lock:
        yield


class RunFolder(Store):
    """Making one only reads the folder; entering it begins to write. Do both inside `locked`."""

    def __init__(self, folder: Path) -> None:
        has_run = (folder / CHECKPOINT).exists()
        for name in (JOURNAL, BEST_MODEL, REPORT):
            if not has_run and (folder / name).exists():
                raise InputError(f"{folder} has a {name} but no {CHECKPOINT}. Choose another folder.")
        self.folder, self.weights = folder, Weights(folder)
        self.history, self._first_sequence = _read(folder) if has_run else (History(), 0)

    def __enter__(self) -> RunFolder:
        write_checkpoint(self.folder / CHECKPOINT, self.history, self._first_sequence)
        self._journal = Journal(self.folder / JOURNAL, self._first_sequence)
        self.weights.publish_best(self.history)  # a kill may have come between the record and this
        self.weights.prune(self.history)
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        self._journal.close()
        if error_type is None:
            self._finish(self.history, self._journal.sequence)
            self.weights.prune(self.history)
        else:
            # An interruption may have left memory half updated, so trust the disk. If the disk is
            # the trouble, the journal stays, and the first error is the one to report.
            with suppress(RunError):
                self._finish(*_read(self.folder))

    def add_trial(self, trial: Trial, state: bytes | None = None, model: bytes | None = None) -> None:
        best_before = self.history.best
        self.weights.save(trial, state, model)
        self._journal.add_trial(trial)
        super().add_trial(trial)
        if self.history.best is not best_before:
            self.weights.publish_best(self.history)
        self.weights.prune(self.history)
        if self._journal.length > FOLD_AFTER_RECORDS + FOLD_AFTER_SHARE * len(self.history.trials):
            self._fold()

    def add_generation(self, generation: Generation, state: Arrays, space: dict[str, Any]) -> None:
        self._journal.add_generation(generation, state, space)
        super().add_generation(generation, state, space)

    def add_rejection(self, genome_hash: int, cause: str) -> None:
        self._journal.add_rejection(genome_hash, cause)
        super().add_rejection(genome_hash, cause)

    def note(self, **facts: Any) -> None:
        self._journal.note(facts)
        super().note(**facts)

    def forget_trials(self) -> None:
        super().forget_trials()
        self._fold()

    def resume_point(self, trial: Trial) -> tuple[Logs, bytes | None]:
        path = self.weights.state_path(trial)
        return (trial.logs, path.read_bytes()) if path.exists() else ({}, None)

    def model(self, trial: Trial) -> bytes | None:
        path = self.weights.model_path(trial)
        return path.read_bytes() if path.exists() else None

    def _fold(self) -> None:
        write_checkpoint(self.folder / CHECKPOINT, self.history, self._journal.sequence)
        self._journal.clear()

    def _finish(self, history: History, sequence: int) -> None:
        write_checkpoint(self.folder / CHECKPOINT, history, sequence)
        (self.folder / JOURNAL).unlink()
