"""Numbers as people write them: 1,234.5 or 1.234,5, with a currency or per cent sign, or missing."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from deap_hpo.datasets.sheet import Sheet
from deap_hpo.errors import InputError

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
_SURVEYED = 500  # different cells of a column that decide how it is read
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

    def is_missing(self, cell: str) -> bool:
        return cell.lower() in MISSING or cell in self.missing

    def number(self, cell: str) -> float | None:
        """Return NaN for a gap, and None for text."""
        if _SIMPLE[self.decimal].fullmatch(cell) and cell not in self.missing:  # nearly every cell, quickly
            return float(cell.replace(",", "."))
        if self.is_missing(cell) or cell.lower() in _NO_NUMBER:
            return math.nan
        bare = unicodedata.normalize("NFKC", cell).translate(_DECORATION).strip()
        if not _GRAMMARS[self.decimal].fullmatch(bare):
            return None
        value = float(bare.translate(_PLAIN[self.decimal]))
        return value if abs(value) < 1e38 else None  # float32 ends there

    def holds_numbers(self, cells: Iterable[str]) -> bool:
        """Whether a column is numeric, perhaps but for a slip or two that `numbers` will name."""
        values = [self.number(cell) for cell in islice(dict.fromkeys(cells), _SURVEYED)]
        text, numbers = values.count(None), sum(value is not None and value == value for value in values)
        return numbers > 0 and (text == 0 or numbers >= max(20, 9 * text))

    def numbers(self, sheet: Sheet, name: str) -> np.ndarray:
        cells = sheet.columns[name]
        values = {cell: self.number(cell) for cell in dict.fromkeys(cells)}
        for cell, value in values.items():
            if value is None:
                raise InputError(
                    f"{sheet.place(name, cells.index(cell))} is not a number, but the column holds numbers. "
                    "Correct or empty it. The data options missing and ignore list marks for gaps and "
                    "columns to leave out."
                )
        return np.array([values[cell] for cell in cells], np.float64)


def decimal_mark(sheet: Sheet, names: Iterable[str], fallback: str | None = None) -> str:
    """Find the mark under which most cells are numbers. Refuse to guess what 1,234 means."""
    votes, doubt = 0, None
    point, comma = Notation("."), Notation(",")
    for name in names:
        cells = sheet.columns[name]
        marked = [cell for cell in dict.fromkeys(cells) if "." in cell or "," in cell][:_SURVEYED]
        if not (marked and (point.holds_numbers(cells) or comma.holds_numbers(cells))):
            continue
        for cell in marked:
            as_point, as_comma = point.number(cell) is not None, comma.number(cell) is not None
            votes += as_point - as_comma
            if as_point and as_comma and "," in cell:
                doubt = doubt or sheet.place(name, cells.index(cell))
    if votes:
        return "." if votes > 0 else ","
    if doubt and not fallback:
        raise InputError(
            f"{doubt} may hold a decimal comma or a thousands separator. "
            "Name the decimal mark with --set 'data_options.decimal=,' or --set 'data_options.decimal=.'"
        )
    return fallback or "."
