"""A file's lines of cells: a text under each delimiter that it may use, or a workbook's sheets."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fhecast.errors import InputError
from fhecast.store.readers.text import ODD_SPACE, as_text, read_bytes

_DELIMITERS = ",;\t|"
_ZIP_SIGNATURE = b"PK\x03\x04"
_SHORTEN = "Keep fewer rows or columns."
# A spreadsheet's #N/A or #DIV/0! is a cell, and its row must not pass for a comment.
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")


class Limit(NamedTuple):
    bytes: int = 256_000_000  # of a workbook, once unpacked
    cells: int = 50_000_000


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def width(self) -> int:
        """Spreadsheets pad rows with empty cells, which do not count."""
        return next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1]), 0)

    @property
    def has_hash(self) -> bool:
        return bool(_COMMENT.match(self.cells[0]))


class Sheet(NamedTuple):
    """One way to cut a file into cells."""

    path: Path
    limit: Limit
    read: Callable[[], Iterator[Line]]
    delimiter: str | None = None  # None in a workbook
    notes: tuple[str, ...] = ()

    def lines(self) -> Iterator[Line]:
        """Those that are not blank."""
        cells = 0
        for line in self.read():
            if (cells := cells + (len(line.cells) or 1)) > self.limit.cells:
                raise InputError(
                    f"{self.path} is over the limit of {self.limit.cells:,} cells. {_SHORTEN}"
                )
            if any(line.cells):
                yield line


def sheets_of(path: Path, limit: Limit, *, spaces: bool) -> list[Sheet]:
    """With `spaces`, they too may separate the cells."""
    data = read_bytes(path, limit.bytes, _SHORTEN)
    if data.startswith(_ZIP_SIGNATURE):
        # Imported here to keep `predict` quick to start.
        from fhecast.store.readers.tables.workbooks import worksheets

        return worksheets(path, data, limit)
    text = as_text(data)
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as CSV in UTF-8, or as .xlsx.")
    text = ODD_SPACE.sub(" ", text)
    delimiters = _DELIMITERS + " " if spaces else _DELIMITERS
    return [Sheet(path, limit, partial(_split, path, text, each), each) for each in delimiters]


def _split(path: Path, text: str, delimiter: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    swallowed_row = re.compile(rf"\n.*{re.escape(delimiter)} *-?\d")
    number = 1
    try:
        for cells in reader:
            if reader.line_num > number and any(map(swallowed_row.search, cells)):
                raise InputError(
                    f"{path}, line {number}: a quote opens here and takes in the rows below. "
                    "Close it, or remove it."
                )
            yield Line(number, [cell.strip() for cell in cells])
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: {error}. Save it as CSV again.") from error
