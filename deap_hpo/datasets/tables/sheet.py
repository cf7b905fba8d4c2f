"""A CSV file as columns of text, however a spreadsheet saved it."""

import csv
import difflib
import re
import sys
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from itertools import islice, zip_longest
from pathlib import Path

import chardet
from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect

from deap_hpo.datasets.notes import note
from deap_hpo.errors import InputError

DIALECTS = [SimpleDialect(separator, '"', "") for separator in ",;\t|"]
MAX_BYTES = 500_000_000
MAX_COLUMNS = 20_000
_TITLES = 20  # rows
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean):?", re.IGNORECASE)

Rows = dict[int, list[str]]  # by number, without their trailing empty cells


@dataclass(frozen=True)
class Sheet:
    path: Path
    columns: dict[str, list[str]]  # a column without a name is left out
    rows: list[int]  # the number of each row, as a spreadsheet shows it

    def find(self, name: str, purpose: str) -> str:
        """Return the header's spelling of a column's name."""
        if name in self.columns:
            return name
        spellings = {folded(column): column for column in self.columns}
        if folded(name) in spellings:
            return spellings[folded(name)]
        nearest = difflib.get_close_matches(folded(name), spellings, n=1)
        hint = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
        raise InputError(f"{self.path} has no column {name!r}, {purpose}.{hint} {self.listing()}")

    def listing(self) -> str:
        names = list(self.columns)
        more = f" and {len(names) - 100} more" if len(names) > 100 else ""
        return f"Its columns are: {', '.join(map(repr, names[:100]))}{more}."

    def place(self, name: str, row: int) -> str:
        """Name a cell, for a message."""
        return f"{self.path}, row {self.rows[row]}, column {name!r}: {self.columns[name][row][:60]!r}"

    def take(self, rows: list[int]) -> Sheet:
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return Sheet(self.path, columns, [self.rows[row] for row in rows])


def read_sheet(path: Path, every_row: bool = False) -> Sheet:
    """Skip titles and, unless `every_row` below the header must keep its place, all that is no example."""
    rows, widths = _read_rows(path)
    if not rows:
        raise InputError(f"{path} is empty.")
    start = _find_header(rows, widths)
    header = rows[start]
    body = {number: row for number, row in rows.items() if number > start and row != header}
    if not every_row:
        _drop_footer(path, header, body)
    _check_shape(path, header, body)
    _check_widths(path, start, header, body, widths)
    if every_row:
        body = {number: body.get(number, []) for number in range(start + 1, max(body) + 1)}
    columns = zip_longest(header, *body.values(), fillvalue="")
    return Sheet(path, {name: cells for name, *cells in columns if name}, list(body))


def folded(text: str) -> str:
    """Return text without what a reader would overlook: case, spacing and the encoding of accents."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _read_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB, the limit for a table. Save it as .npz.")
    content = path.read_bytes()
    with suppress(UnicodeError):
        text = content.decode(chardet.detect(content, max_bytes=MAX_BYTES)["encoding"] or "utf-8")
        if "\0" not in text:
            return text
    raise InputError(f"{path} holds bytes that are not text. Save it as CSV in UTF-8.")


def _read_rows(path: Path) -> tuple[Rows, dict[int, int]]:
    """Return the rows that hold anything, and how many cells each was written with."""
    text = _read_text(path)
    reader = csv.reader(
        StringIO(text, newline=""), delimiter=_separator(text), skipinitialspace=True, strict=True
    )
    rows, widths, number = {}, {}, 0
    try:
        for number, row in enumerate(reader, 1):
            cells = [sys.intern(cell.strip()) for cell in row]  # equal cells then share their memory
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows[number], widths[number] = cells, len(row)
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1} is not valid CSV ({error}). Check its quotes.") from None
    return rows, widths


def _separator(text: str) -> str:
    """Return the separator that gives the most regular table."""
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(text[:20_000], DIALECTS)
    return str(max(DIALECTS, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _find_header(rows: Rows, widths: dict[int, int]) -> int:
    """The first row as full as most, unless that is a title and a fuller row of names follows."""
    filled = Counter(map(len, rows.values())).most_common(1)[0][0]
    width = Counter(widths.values()).most_common(1)[0][0]
    first = next(number for number, row in rows.items() if len(row) >= filled)
    for number in islice(rows, _TITLES):
        if (
            len(rows[number]) > len(rows[first])
            and widths[number] == width
            and _are_names(rows[number], rows)
        ):
            return number
    return first


def _are_names(cells: list[str], rows: Rows) -> bool:
    """Unlike values, names have letters and do not recur in their columns."""
    names = {(column, cell) for column, cell in enumerate(cells) if cell}
    lettered = all(any(map(str.isalpha, name)) for _, name in names)
    return lettered and all(row == cells or names.isdisjoint(enumerate(row)) for row in rows.values())


def _drop_footer(path: Path, header: list[str], body: Rows) -> None:
    while len(body) > 1:
        number, last = next(reversed(body.items()))
        column, cell = next((column, cell) for column, cell in enumerate(last) if cell)
        footnote = len(header) > 2 and len(last) == 1
        total = (
            _TOTAL.fullmatch(cell) and sum(row[column : column + 1] == [cell] for row in body.values()) == 1
        )
        if not (footnote or total):
            return
        del body[number]
        note(f"Left out row {number} of {path.name} as a {'total' if total else 'footnote'}: {cell[:60]!r}.")


def _check_shape(path: Path, header: list[str], body: Rows) -> None:
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{path} has {len(header):,} columns, and the limit is {MAX_COLUMNS:,}.")
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{path} has two columns named {twice[0]!r}. Its first row must name each column.")
    if not body:
        raise InputError(f"{path} has no rows below its header.")


def _check_widths(path: Path, start: int, header: list[str], body: Rows, widths: dict[int, int]) -> None:
    """A spreadsheet pads the header over a column of remarks, so a wider row has slipped."""
    for number, row in body.items():
        if len(row) > len(header) and widths[number] > widths[start]:
            raise InputError(
                f"{path}, row {number} has {len(row)} cells, but the header, row {start}, names "
                f"{len(header)} columns. Name every column, delete a title that was taken for the header, "
                "or put quotes around a cell that holds the separator."
            )
