"""Numbers as people write them: 1,234.5 or 1.234,5, with a sign or a unit, in brackets, or missing."""

import math
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from deap_hpo.datasets.tables.sheet import Sheet
from deap_hpo.errors import InputError

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
_SURVEYED = 1000  # cells of a column that decide how it is read
_MOSTLY = 0.8  # of the filled rows
_UNIT = re.compile(r"(?<=\d)\s?((?:°|[^\W\d_])[^\s\d]{0,9})$")
_NO_NUMBER = frozenset({"-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "none"})  # as text, these may be meant
_DECORATION = str.maketrans("\N{MINUS SIGN}", "-", "$€£¥%")
_SPACERS = " '\N{RIGHT SINGLE QUOTATION MARK}"


def _grammar(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{grouping}{_SPACERS}]\d{{3}})+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?")


_SIMPLE = {mark: re.compile(rf"-?[0-9]{{1,30}}(?:[{mark}][0-9]+)?") for mark in ".,"}
_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_PLAIN = {".": str.maketrans("", "", "," + _SPACERS), ",": str.maketrans(",", ".", "." + _SPACERS)}


@dataclass(frozen=True)
class Notation:
    """How one table writes its numbers and its gaps."""

    decimal: str = "."
    missing: Collection[str] = ()  # the user's own marks, beside the usual ones
    unit: str = ""  # what follows each number of one column

    def is_missing(self, cell: str) -> bool:
        failed_formula = cell.startswith("#") and cell.endswith(("!", "?")) and cell.isupper()  # #DIV/0!
        return failed_formula or cell.lower() in MISSING or cell in self.missing

    def number(self, cell: str) -> float | None:
        """Return NaN for a gap, and None for text."""
        if not self.unit and _SIMPLE[self.decimal].fullmatch(cell) and cell not in self.missing:
            return float(cell.replace(",", "."))  # nearly every cell, quickly
        if self._is_gap(cell):
            return math.nan
        if not cell.endswith(self.unit):
            return None
        bare = unicodedata.normalize("NFKC", cell.removesuffix(self.unit)).translate(_DECORATION).strip()
        if bare.startswith("(") and bare.endswith(")"):  # as accountants write a loss
            bare = "-" + bare[1:-1].strip()
        if not _GRAMMARS[self.decimal].fullmatch(bare):
            return None
        value = float(bare.translate(_PLAIN[self.decimal]))
        return value if abs(value) < 1e38 else None  # float32 ends there

    def of_numbers(self, cells: Sequence[str]) -> Self | None:
        """Return a column's notation if its rows are mostly numbers; `numbers` will name the others."""
        gaps = set(filter(self._is_gap, set(cells)))
        filled = [cell for cell in cells if cell not in gaps]
        if not filled:
            return None
        surveyed = Counter(random.Random(0).sample(filled, _SURVEYED) if len(filled) > _SURVEYED else filled)
        units = Counter(found[1] if (found := _UNIT.search(cell)) else "" for cell in surveyed.elements())
        own = replace(self, unit=units.most_common(1)[0][0])
        numbers = sum(rows for cell, rows in surveyed.items() if own.number(cell) is not None)
        return own if numbers >= _MOSTLY * surveyed.total() else None

    def numbers(self, sheet: Sheet, name: str) -> np.ndarray:
        cells = sheet.columns[name]
        values = {cell: self.number(cell) for cell in dict.fromkeys(cells)}
        for cell, value in values.items():
            if value is None:
                number = f"a number followed by {self.unit!r}" if self.unit else "a number"
                raise InputError(
                    f"{sheet.place(name, cells.index(cell))} is not {number}, as the column needs. "
                    "Correct or empty it. Or, for a new run, list the cell in the data option missing, or "
                    f"the column in text or ignore, as in --set 'data_options.text=[\"{name}\"]'"
                )
        return np.array([values[cell] for cell in cells], np.float64)

    def _is_gap(self, cell: str) -> bool:
        return self.is_missing(cell) or cell.lower() in _NO_NUMBER


def decimal_mark(
    sheet: Sheet, names: Iterable[str], missing: Collection[str], fallback: str | None = None
) -> str:
    """Find the mark under which most cells are numbers. Refuse to guess what 1,234 means."""
    votes, doubt = 0, None
    for name in names:
        cells = sheet.columns[name]
        marked = [cell for cell in dict.fromkeys(cells) if "." in cell or "," in cell][:_SURVEYED]
        if not marked:
            continue
        own = Notation(".", missing).of_numbers(cells) or Notation(",", missing).of_numbers(cells)
        if own is None:
            continue
        point, comma = replace(own, decimal="."), replace(own, decimal=",")
        for cell in marked:
            as_point, as_comma = point.number(cell) is not None, comma.number(cell) is not None
            votes += as_point - as_comma
            if as_point and as_comma and "," in cell and cell not in missing:
                doubt = doubt or sheet.place(name, cells.index(cell))
    if votes:
        return "." if votes > 0 else ","
    if doubt and not fallback:
        raise InputError(
            f"{doubt} may hold a decimal comma or a thousands separator. "
            "Name the decimal mark with --set 'data_options.decimal=,' or --set 'data_options.decimal=.'"
        )
    return fallback or "."
