"""A CSV file as columns of text, however a spreadsheet saved it."""

import sys
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from deap_hpo.errors import InputError

MAX_BYTES = 500_000_000
MAX_COLUMNS = 20_000


@dataclass(frozen=True)
class Sheet:
    path: Path
    columns: dict[str, list[str]]  # a column without a name is left out
    rows: list[int]  # the number of each row, as a spreadsheet shows it

    def column(self, name: str, purpose: str) -> list[str]:
        if name not in self.columns:
            raise InputError(f"{self.path} has no column {name!r}, {purpose}. {self.listing()}")
        return self.columns[name]

    def listing(self) -> str:
        names = list(self.columns)
        more = f" and {len(names) - 100} more" if len(names) > 100 else ""
        return f"Its columns are: {', '.join(map(repr, names[:100]))}{more}."

    def place(self, name: str, row: int) -> str:
        """Name a cell, for a message."""
        return f"{self.path}, row {self.rows[row]}, column {name!r}: {self.columns[name][row][:60]!r}"

    def take(self, rows: list[int]) -> "Sheet":
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return Sheet(self.path, columns, [self.rows[row] for row in rows])


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    """The header is the first row as wide as most; titles above it and empty rows are skipped."""
    rows = _read_rows(path, encoding)
    if not rows:
        raise InputError(f"{path} is empty.")
    usual = Counter(map(len, rows.values())).most_common(1)[0][0]
    start, header = next((number, row) for number, row in rows.items() if len(row) >= usual)
    body = {number: row for number, row in rows.items() if number > start and row != header}
    _check_shape(path, header, body)
    columns = zip_longest(header, *body.values(), fillvalue="")
    return Sheet(path, {name: cells for name, *cells in columns if name}, list(body))


def note(message: str) -> None:
    print(message, file=sys.stderr)


def _read_rows(path: Path, encoding: str | None) -> dict[int, list[str]]:
    """Return the rows that hold anything, by number, without their trailing empty cells."""
    import clevercsv

    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB, the limit for a table. Save it as .npz.")
    rows = {}
    try:
        for number, row in enumerate(clevercsv.stream_table(path, encoding=encoding, num_chars=20_000), 1):
            cells = [sys.intern(cell.strip()) for cell in row]  # equal cells then share their memory
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows[number] = cells
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{path} is not readable text ({error}). Save it as CSV in UTF-8.") from None
    except (clevercsv.Error, clevercsv.exceptions.NoDetectionResult) as error:
        cause = str(error) or "its separator is unclear"
        raise InputError(f"{path} cannot be read as CSV: {cause}.") from None
    return rows


def _check_shape(path: Path, header: list[str], body: dict[int, list[str]]) -> None:
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{path} has {len(header):,} columns, and the limit is {MAX_COLUMNS:,}.")
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{path} has two columns named {twice[0]!r}. Its first row must name each column.")
    if not body:
        raise InputError(f"{path} has no rows below its header.")
    for number, row in body.items():
        if len(row) > len(header):
            raise InputError(
                f"{path}, row {number} has {len(row)} cells, but the header names {len(header)} columns. "
                "A cell that holds the separator needs quotes."
            )
