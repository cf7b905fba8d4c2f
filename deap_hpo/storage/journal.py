"""The changes since the last checkpoint, one JSON line each."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from deap_hpo.errors import InputError
from deap_hpo.history import Arrays, Generation
from deap_hpo.storage.files import sync_folder, writing
from deap_hpo.storage.store import Store
from deap_hpo.trials import Trial

Record = dict[str, Any]


class Journal:
    """Appends numbered records. The checkpoint says up to which number it includes them."""

    def __init__(self, path: Path, sequence: int) -> None:
        self.path = path
        self.sequence = sequence
        self.length = 0
        with writing(path):
            self._file = path.open("wb", buffering=0)
            sync_folder(path.parent)

    def add_trial(self, trial: Trial) -> None:
        self._append(trial=vars(trial))
        with writing(self.path):
            os.fsync(self._file.fileno())  # every other record can be worked out again from the trials

    def add_generation(self, generation: Generation, state: Arrays, space: dict[str, Any]) -> None:
        arrays = {
            name: [array.dtype.str, array.shape, array.ravel().tolist()] for name, array in state.items()
        }
        self._append(generation=vars(generation), state=arrays, space=space)

    def add_rejection(self, genome_hash: int, cause: str) -> None:
        self._append(rejection=[genome_hash, cause])

    def note(self, facts: dict[str, Any]) -> None:
        self._append(facts=facts)

    def clear(self) -> None:
        self._cut_at(0)
        self.length = 0

    def close(self) -> None:
        self._file.close()

    def _append(self, **record: Any) -> None:
        self.sequence += 1
        self.length += 1
        line = json.dumps({"sequence": self.sequence, **record}).encode() + b"\n"
        with writing(self.path):
            start = self._file.tell()
            try:
                while line:  # a full disk first shows as a short write
                    line = line[self._file.write(line) :]
            except OSError:  # a later record would run on from the half that was written
                self._cut_at(start)
                raise

    def _cut_at(self, position: int) -> None:
        self._file.seek(position)
        self._file.truncate()


def read_journal(path: Path) -> list[Record]:
    """Return the whole records. A last line with no end was cut by a kill, and never took effect."""
    try:
        return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]
    except FileNotFoundError:
        return []
    except ValueError as error:
        raise InputError(
            f"{path} is damaged; it was left as it is. Remove the damaged line to go on without it. ({error})"
        ) from error


def replay(record: Record, store: Store) -> None:
    match record:
        case {"trial": trial}:
            store.add_trial(Trial(**trial | {"fitness": tuple(trial["fitness"])}))
        case {"generation": generation, "state": state, "space": space}:
            arrays = {
                name: np.array(flat, dtype).reshape(shape) for name, (dtype, shape, flat) in state.items()
            }
            store.add_generation(Generation(**generation), arrays, space)
        case {"rejection": [genome_hash, cause]}:
            store.add_rejection(genome_hash, cause)
        case {"facts": facts}:
            store.note(**facts)
