"""A user's table: one column to predict from the others."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.datasets.features import Feature, encode, learn_number, learn_text
from deap_hpo.datasets.numerals import Notation, decimal_mark
from deap_hpo.datasets.sheet import Sheet, note, read_sheet
from deap_hpo.datasets.splitting import completed
from deap_hpo.datasets.targets import encode_targets
from deap_hpo.errors import InputError

# Row numbers give the answer away in a file that is sorted by it.
_ROW_NUMBER = re.compile(r"id|index|row[ _]?(id|names?)?|unnamed: 0", re.IGNORECASE)


def load(
    path: Path,
    target: str | None,
    task: str = "auto",
    ignore: list | tuple = (),
    missing: list | tuple = (),
    decimal: str | None = None,
) -> Dataset:
    if decimal not in (None, ".", ","):
        raise InputError(f"The data option decimal is '.' or ',', not {decimal!r}.")
    sheet = read_sheet(path)
    if target is None:
        raise InputError(f"Name the column of {path} to predict with --target. {sheet.listing()}")
    target = sheet.find(target, "which --target names")
    ignored = {target, *(sheet.find(str(name), "which the data option ignore names") for name in ignore)}
    names = [name for name in sheet.columns if name not in ignored]
    marks = [str(mark) for mark in missing]
    notation = Notation(decimal or decimal_mark(sheet, [target, *names]), marks)

    sheet, targets = _rows_with_targets(sheet, target, notation)
    y, labels = encode_targets(targets, task, f"Column {target!r}")
    if labels:  # as the file spells them: 01 stays 01
        labels = [sheet.columns[target][row] for row in np.unique(y, return_index=True)[1]]
    rows = completed({"train": Split(np.arange(len(y)), y)}, stratify=labels is not None)
    features = _learn_features(sheet, names, rows[0].x, notation)
    x = encode(sheet, features, notation)

    preprocessing = {
        "kind": "table",
        "target": target,
        "labels": labels,
        "features": features,
        "decimal": notation.decimal,
        "missing": marks,
    }
    train, validation, test = (Split(x[part.x], part.y) for part in rows)
    return Dataset(train, validation, test, None if labels is None else len(labels), preprocessing)


def read_inputs(path: Path, preprocessing: dict[str, Any]) -> np.ndarray:
    """Encode raw rows as the training rows were. Other columns, such as the target, are ignored."""
    sheet = read_sheet(path)
    features = [
        feature | {"column": sheet.find(feature["column"], "which the model needs")}
        for feature in preprocessing["features"]
    ]
    numeric = [feature["column"] for feature in features if feature["kind"] == "number"]
    notation = Notation(decimal_mark(sheet, numeric, preprocessing["decimal"]), preprocessing["missing"])
    return encode(sheet, features, notation)


def _rows_with_targets(sheet: Sheet, target: str, notation: Notation) -> tuple[Sheet, np.ndarray]:
    cells = sheet.columns[target]
    if notation.holds_numbers(cells):
        values = notation.numbers(sheet, target)
        known = ~np.isnan(values)
    else:
        values = np.array(cells, object)
        known = np.array([not notation.is_missing(cell) for cell in cells])
    if not known.all():
        first = sheet.rows[known.argmin()]
        note(f"Left out rows with no target: {(~known).sum():,}, the first being row {first}.")
    return sheet.take(np.flatnonzero(known).tolist()), values[known]


def _learn_features(
    sheet: Sheet, names: Sequence[str], train: np.ndarray, notation: Notation
) -> list[Feature]:
    features: dict[str, Feature | None] = {}
    for name in names:
        cells = sheet.columns[name]
        if _ROW_NUMBER.fullmatch(name) and len(set(cells)) == len(cells):
            features[name] = None
        elif notation.holds_numbers(cells):
            features[name] = learn_number(name, notation.numbers(sheet, name)[train])
        else:
            features[name] = learn_text(name, [cells[row] for row in train], notation)
    if not any(features.values()):
        raise InputError(f"{sheet.path} has no column to learn from, beside the target. {sheet.listing()}")
    if unused := [name for name, feature in features.items() if feature is None]:
        note(f"Left out columns that are empty, constant or only identify a row: {', '.join(unused)}.")
    return [feature for feature in features.values() if feature]
