"""A history as one HDF5 file. docs/checkpoints.md describes the format."""

import io
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from deap_hpo.errors import InputError
from deap_hpo.history import Facts, Generation, History
from deap_hpo.storage.files import write_atomically
from deap_hpo.trials import Trial

FORMAT, VERSION = "deap_hpo", 1

# How each field of a trial is stored.
_NUMBERS = {"number": "i8", "seconds": "f8", "finished_at": "f8", "target_epochs": "i8"}
_OPTIONAL_NUMBERS = {"score": float, "generation": int}  # NaN stands for None
_LISTS = {"curve": list, "fitness": tuple}
_JSON = ("config", "status", "metrics", "logs", "error")


def write_checkpoint(path: Path, history: History, sequence: int) -> None:
    """Store a history that includes the journal's records up to number `sequence`."""
    image = io.BytesIO()  # HDF5 never touches the disk itself, so no fault can leave it half written
    with h5py.File(image, "w") as file:
        file.attrs.update(format=FORMAT, version=VERSION, sequence=sequence)
        for name, value in asdict(history.facts).items():
            file[f"run/{name}"] = json.dumps(value)
        _write_trials(file.create_group("trials"), history.in_order())
        _write_lists(file, "populations", [generation.members for generation in history.generations], "i8")
        file["rejections/hash"] = np.array(list(history.rejections), "i8")
        _write_json(file, "rejections/cause", history.rejections.values())
        state = file.create_group("state")
        for name, array in history.state.items():
            state[name] = (
                array.astype(object).astype(h5py.string_dtype()) if array.dtype.kind == "U" else array
            )
    write_atomically(path, image.getvalue())


def read_checkpoint(path: Path) -> tuple[History, int]:
    """Return the history, and the number of the last journal record that it includes."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            _check_format(path, file)
            history = History(
                Facts(**{name: json.loads(value[()]) for name, value in file["run"].items()}),
                {trial.number: trial for trial in _read_trials(file["trials"])},
                [Generation(*entry) for entry in enumerate(_read_lists(file["populations"]))],
                {name: _read_array(dataset) for name, dataset in file["state"].items()},
                dict(
                    zip(
                        file["rejections/hash"][()].tolist(),
                        _read_json(file["rejections/cause"]),
                        strict=True,
                    )
                ),
            )
            return history, int(file.attrs["sequence"])
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{path} is damaged, or is not a checkpoint; it was left as it is. ({error})"
        ) from error


def _check_format(path: Path, file: h5py.File) -> None:
    if str(file.attrs.get("format")) != FORMAT:
        raise InputError(f"{path} is an HDF5 file, but not a deap_hpo checkpoint; it was left as it is.")
    if (version := file.attrs["version"]) > VERSION:
        raise InputError(
            f"{path} has format version {version}, from a newer deap_hpo; this one reads up to {VERSION}. "
            "Upgrade deap_hpo to open it."
        )


def _write_trials(group: h5py.Group, trials: Sequence[Trial]) -> None:
    def column(name: str) -> list[Any]:
        return [getattr(trial, name) for trial in trials]

    for name, dtype in _NUMBERS.items():
        group[name] = np.array(column(name), dtype)
    for name in _OPTIONAL_NUMBERS:
        group[name] = np.array(column(name), "f8")
    for name in _LISTS:
        _write_lists(group, name, column(name), "f8")
    for name in _JSON:
        _write_json(group, name, column(name))


def _read_trials(group: h5py.Group) -> list[Trial]:
    columns = {name: group[name][()].tolist() for name in _NUMBERS}
    for name, kind in _OPTIONAL_NUMBERS.items():
        columns[name] = [None if math.isnan(value) else kind(value) for value in group[name][()].tolist()]
    for name, container in _LISTS.items():
        columns[name] = list(map(container, _read_lists(group[name])))
    columns |= {name: _read_json(group[name]) for name in _JSON}
    return [Trial(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


def _write_lists(group: h5py.Group, name: str, lists: Sequence[Sequence[float]], dtype: str) -> None:
    group[f"{name}/values"] = np.fromiter(chain.from_iterable(lists), dtype)
    group[f"{name}/lengths"] = np.fromiter(map(len, lists), "i8")


def _read_lists(group: h5py.Group) -> list[list[Any]]:
    values, ends = group["values"][()].tolist(), accumulate(group["lengths"][()].tolist(), initial=0)
    return [values[start:end] for start, end in pairwise(ends)]


def _write_json(group: h5py.Group, name: str, values: Iterable[Any]) -> None:
    group[name] = np.array([json.dumps(value) for value in values], h5py.string_dtype())


def _read_json(dataset: h5py.Dataset) -> list[Any]:
    return json.loads(b"[" + b",".join(dataset[()]) + b"]")


def _read_array(dataset: h5py.Dataset) -> np.ndarray:
    return np.array(dataset.asstr()[()], str) if h5py.check_string_dtype(dataset.dtype) else np.array(dataset)
