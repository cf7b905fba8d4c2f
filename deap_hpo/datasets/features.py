"""From a table's columns to a network's inputs. What is learnt from the training rows is plain JSON."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from deap_hpo.datasets.numerals import Notation
from deap_hpo.datasets.sheet import Sheet
from deap_hpo.errors import InputError

Feature = dict[str, Any]

MAX_CATEGORIES = 50  # text with more values than this is described by its most common words
MAX_WORDS = 50
MAX_VALUES = 1_000_000_000  # rows times inputs: 4 GB


def learn_number(name: str, values: np.ndarray) -> Feature | None:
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
    }


def learn_text(name: str, cells: Sequence[str], notation: Notation) -> Feature | None:
    """Give an input to each category, or to each common word. Identifiers have neither, and get None."""
    categories = Counter(token for cell in cells for token in _tokens(cell, "categories", notation))
    if len(categories) <= min(MAX_CATEGORIES, len(cells) / 2):
        return {"column": name, "kind": "categories", "values": sorted(categories)} if categories else None
    words = Counter(token for cell in cells for token in _tokens(cell, "words", notation))
    common = [word for word, count in words.most_common(MAX_WORDS) if 5 <= count < len(cells)]
    return {"column": name, "kind": "words", "values": sorted(common)} if common else None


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
            parts.append(_encode_numbers(notation.numbers(sheet, feature["column"]), feature))
        else:
            parts.append(_encode_text(sheet.columns[feature["column"]], feature, notation))
    return np.hstack(parts, dtype=np.float32)


def _encode_numbers(values: np.ndarray, feature: Feature) -> np.ndarray:
    gaps = np.isnan(values)
    standard = (np.where(gaps, feature["fill"], values) - feature["mean"]) / feature["deviation"]
    return np.column_stack([standard, gaps] if feature["mark_gaps"] else [standard])


def _encode_text(cells: Sequence[str], feature: Feature, notation: Notation) -> np.ndarray:
    """A gap, or a value that training never saw, sets none of the inputs."""
    places = {value: place for place, value in enumerate(feature["values"])}
    marks = np.zeros((len(cells), len(places)), bool)
    for row, cell in enumerate(cells):
        for token in _tokens(cell, feature["kind"], notation):
            if token in places:
                marks[row, places[token]] = True
    return marks


def _tokens(cell: str, kind: str, notation: Notation) -> Iterable[str]:
    if notation.is_missing(cell):
        return ()
    text = cell.casefold()
    return dict.fromkeys(re.findall(r"\w+", text)) if kind == "words" else (text,)
