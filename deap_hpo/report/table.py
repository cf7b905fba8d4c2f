"""Trials as rows, for data frames, CSV and JSON."""

import csv
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from deap_hpo.trials import Trial

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def trial_record(trial: Trial) -> dict[str, Any]:
    return {
        "trial": trial.number,
        "status": trial.status,
        "score": trial.score,
        "seconds": trial.seconds,
        "epochs": len(trial.curve),
        "generation": trial.generation,
        "error": trial.error,
        "config": trial.config,
        "metrics": trial.metrics,
        "fitness": trial.fitness,
        "curve": trial.curve,
    }


def trial_rows(trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """Give each parameter and metric a column: its own name, or `config.NAME` where that is taken."""
    records = [trial_record(trial) for trial in trials]
    rows = [
        {key: value for key, value in r.items() if not isinstance(value, dict | list | tuple)}
        for r in records
    ]
    for group in ("config", "metrics"):
        taken = set(rows[0]) if rows else set()
        names = dict.fromkeys(name for record in records for name in record[group])
        if group == "metrics":
            names.pop("score", None)  # a plain function's only metric is the score itself
        columns = {name: f"{group}.{name}" if name in taken else name for name in names}
        for row, record in zip(rows, records, strict=True):
            row.update({column: record[group].get(name) for name, column in columns.items()})
    return rows


def write_csv(rows: Sequence[Mapping[str, Any]], file: TextIO) -> None:
    """Write rows so that a spreadsheet shows text as text, and never runs it as a formula."""
    lines: Iterable[Iterable[Any]] = [rows[0], *(row.values() for row in rows)] if rows else []
    csv.writer(file, lineterminator="\r\n").writerows([_inert(cell) for cell in line] for line in lines)


def write_json(trials: Sequence[Trial], file: TextIO) -> None:
    lines = (json.dumps(_finite(trial_record(trial))) for trial in trials)
    file.write("[\n" + ",\n".join(lines) + "\n]\n")


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
