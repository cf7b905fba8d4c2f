"""A user's table: one column to predict from the others."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.datasets.notes import note
from deap_hpo.datasets.splitting import completed
from deap_hpo.datasets.tables.features import Feature, encode, learn_number, learn_text, spellings
from deap_hpo.datasets.tables.numerals import Notation, decimal_mark
from deap_hpo.datasets.tables.sheet import Sheet, read_sheet
from deap_hpo.datasets.targets import MAX_INFERRED_CLASSES, encode_targets
from deap_hpo.errors import InputError

# Row numbers give the answer away in a file that is sorted by it.
_ROW_NUMBER = re.compile(r"id|index|row[ _]?(id|names?)?|unnamed: 0", re.IGNORECASE)
_NUMBERING = re.compile(r"(?i:^id[\W_]|(^|[\W_])(id|no|nr|number)\.?$)|[a-z](ID|Id|No|Nr|Number)$")
_LISTED = 8  # names in a note


def load(
    path: Path,
    target: str | None,
    task: str = "auto",
    ignore: list | tuple = (),
    missing: list | tuple = (),
    decimal: str | None = None,
    text: list | tuple = (),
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
    texts = {sheet.find(str(name), "which the data option text names") for name in text}
    numeric = [name for name in (target, *names) if name not in texts]
    notation = Notation(decimal or decimal_mark(sheet, numeric, marks), marks)

    sheet, targets = _rows_with_targets(sheet, target, notation, task, target in texts)
    y, labels = encode_targets(targets, task, f"Column {target!r}")
    if labels and targets.dtype != object:  # as the file spells them: 01 stays 01
        labels = [sheet.columns[target][row] for row in np.unique(y, return_index=True)[1]]
    rows = completed({"train": Split(np.arange(len(y)), y)}, stratify=labels is not None)
    features = _learn_features(sheet, names, rows[0].x, notation, texts)
    x = encode(sheet, features, notation)
    _note_once(_account(sheet, target, labels, names, features))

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
    sheet = read_sheet(path, every_row=True)
    features = [
        feature | {"column": sheet.find(feature["column"], "which the model needs")}
        for feature in preprocessing["features"]
    ]
    numeric = [feature["column"] for feature in features if feature["kind"] == "number"]
    marks = preprocessing["missing"]
    notation = Notation(decimal_mark(sheet, numeric, marks, preprocessing["decimal"]), marks)
    return encode(sheet, features, notation)


def _rows_with_targets(
    sheet: Sheet, target: str, notation: Notation, task: str, is_text: bool
) -> tuple[Sheet, np.ndarray]:
    cells = sheet.columns[target]
    is_text = is_text or (task != "regression" and _has_class_none(cells))
    if not is_text and (own := notation.of_numbers(cells)):
        values = own.numbers(sheet, target)
        known = ~np.isnan(values)
    else:
        usual = spellings(Counter(cell for cell in cells if not notation.is_missing(cell)))
        values = np.array([usual.get(cell) for cell in cells], object)
        known = np.array([cell in usual for cell in cells])
    if not known.all():
        first = sheet.place(target, int(known.argmin()))
        note(f"Left out rows with no target: {(~known).sum():,}, the first being {first}.")
    return sheet.take(np.flatnonzero(known).tolist()), values[known]


def _has_class_none(cells: Sequence[str]) -> bool:
    """Among a few whole numbers, as in None, 1 and 2, None is an answer and no gap."""
    values = {cell.lower() for cell in set(cells)}
    fractions = any(re.search(r"\d[.,]0*[1-9]", value) for value in values)
    return "none" in values and len(values) <= MAX_INFERRED_CLASSES and not fractions


def _learn_features(
    sheet: Sheet, names: Sequence[str], train: np.ndarray, notation: Notation, texts: Collection[str]
) -> list[Feature]:
    features = []
    for name in names:
        cells = sheet.columns[name]
        if _identifies_rows(name, cells):
            continue
        if name not in texts and (own := notation.of_numbers(cells)):
            features.append(learn_number(name, own.numbers(sheet, name)[train], own.unit))
        else:
            features.append(learn_text(name, [cells[row] for row in train], notation))
    if not any(features):
        raise InputError(f"{sheet.path} has no column to learn from, beside the target. {sheet.listing()}")
    return [feature for feature in features if feature]


def _identifies_rows(name: str, cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    named = _ROW_NUMBER.fullmatch(name) or (_NUMBERING.search(name) and all(map(str.isdigit, filled)))
    return bool(named) and len(set(filled)) == len(filled)


def _account(
    sheet: Sheet, target: str, labels: list[str] | None, names: Sequence[str], features: Sequence[Feature]
) -> str:
    """Say how the columns were read, so that a misreading shows."""
    kinds = {feature["column"]: feature["kind"] for feature in features}
    titles = {
        "number": "Numbers",
        "categories": "Categories",
        "words": "Words",
        None: "Left out as empty, constant or identifying",
    }
    answer = f"{len(labels):,} classes ({_listed(labels)})" if labels else "a quantity"
    parts = [f"Read {len(sheet.rows):,} rows of {sheet.path}. Target {target}: {answer}."]
    for kind, title in titles.items():
        if columns := [name for name in names if kinds.get(name) == kind]:
            parts.append(f"{title}: {_listed(columns)}.")
    return " ".join(parts)


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(name[:40] for name in names[:_LISTED]) + more


_note_once = cache(note)  # a comparison loads its table for every run
