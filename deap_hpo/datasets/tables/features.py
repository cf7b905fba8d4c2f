"""From a table's columns to a network's inputs. What is learnt from the training rows is plain JSON."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deap_hpo.datasets.notes import note
from deap_hpo.datasets.tables.numerals import Notation
from deap_hpo.datasets.tables.sheet import Sheet, folded
from deap_hpo.errors import InputError

Feature = dict[str, Any]

MAX_CATEGORIES = 50  # text with more values than this is described by its most common words
MAX_WORDS = 50
COMMON = 5  # rows
MAX_VALUES = 1_000_000_000  # rows times inputs: 4 GB
_CODE = re.compile(r"(?:[A-Z][a-z]){2,}")  # AaBb


def learn_number(name: str, values: np.ndarray, unit: str) -> Feature | None:
    """Standardise; a gap takes the median, and a second input marks it."""
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    return {
        "column": name,
        "kind": "number",
        "mean": float(known.mean()),
        "deviation": float(known.std()) if np.ptp(known) else 1.0,
        "fill": float(np.median(known)),
        "mark_gaps": len(known) < len(values),
    } | ({"unit": unit} if unit else {})


def learn_text(name: str, cells: Sequence[str], notation: Notation) -> Feature | None:
    """Give an input to each category, or to each common word. Identifiers have neither, and get None."""
    counts = Counter(cell for cell in cells if not notation.is_missing(cell))
    kind, values = "categories", list(dict.fromkeys(spellings(counts).values()))
    if len(values) > min(MAX_CATEGORIES, len(cells) / 2):
        words = Counter(word for cell in counts.elements() for word in _words(cell))
        kind, values = (
            "words",
            [word for word, count in words.most_common(MAX_WORDS) if COMMON <= count < len(cells)],
        )
    elif len(set(cells)) == 1:
        return None
    return {"column": name, "kind": kind, "values": sorted(values)} if values else None


def spellings(counts: Counter[str]) -> dict[str, str]:
    """Map each value to its commonest spelling. Among codes, such as Aa and AA, case may be meant."""
    common = [value for value, count in counts.items() if count >= COMMON]
    codes = all(len(value) <= 2 for value in counts) or any(map(_CODE.fullmatch, common))
    commonest: dict[str, str] = {}
    usual = {value: commonest.setdefault(folded(value), value) for value, _ in counts.most_common()}
    return usual | {value: value for value in common if codes}


def encode(sheet: Sheet, features: Sequence[Feature], notation: Notation) -> np.ndarray:
    inputs = sum(len(feature.get("values", "n")) for feature in features)
    if inputs * len(sheet.rows) > MAX_VALUES:
        raise InputError(
            f"{sheet.path} gives {len(sheet.rows):,} rows of {inputs:,} inputs; "
            f"the limit is {MAX_VALUES:,} values."
        )
    parts = []
    for feature in features:
        if feature["kind"] == "number":
            own = replace(notation, unit=feature.get("unit", ""))
            parts.append(_encode_numbers(own.numbers(sheet, feature["column"]), feature))
        else:
            parts.append(_encode_text(sheet, feature, notation))
    return np.hstack(parts, dtype=np.float32)


def _encode_numbers(values: np.ndarray, feature: Feature) -> np.ndarray:
    gaps = np.isnan(values)
    standard = (np.where(gaps, feature["fill"], values) - feature["mean"]) / feature["deviation"]
    return np.column_stack([standard, gaps] if feature["mark_gaps"] else [standard])


def _encode_text(sheet: Sheet, feature: Feature, notation: Notation) -> np.ndarray:
    """A gap, or a value that training never saw, sets none of the inputs."""
    name, values = feature["column"], feature["values"]
    places = {spell(value): place for spell in (folded, str) for place, value in enumerate(values)}
    marks, unseen = np.zeros((len(sheet.rows), len(values)), bool), []
    for row, cell in enumerate(sheet.columns[name]):
        if notation.is_missing(cell):
            continue
        if feature["kind"] == "words":
            marks[row, [places[word] for word in _words(cell) if word in places]] = True
        elif (spelling := cell if cell in places else folded(cell)) in places:
            marks[row, places[spelling]] = True
        else:
            unseen.append(row)
    if unseen:
        note(
            f"{sheet.place(name, unseen[0])} is in no training row, "
            f"so it counts as a gap. Such cells in this column: {len(unseen):,}."
        )
    return marks


def _words(cell: str) -> list[str]:
    return sorted(set(re.findall(r"\w+", folded(cell))))
