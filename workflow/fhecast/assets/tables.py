"""The one reader of users' tables. It takes a CSV file as a spreadsheet or an editor saves it."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fhecast.assets.documents import read_text
from fhecast.circuit.errors import InputError

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_A_HEADER = 20
_MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "-"})
_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# Most cells: finite, and with no point that could separate thousands.
_UNMISTAKABLE = re.compile(r"-?(\d{1,99}(\.(\d{1,2}|\d{4,}))?|0\.\d{3})")
_GROUPED = r"[+-]?[1-9]\d{{0,2}}(\{0}\d{{3}})+(\{1}\d*)?"
_NUMBER_LIKE = re.compile(r"[+\u2212-]?[\d.,]*\d\.?([eE][+-]?\d+)?")
# A spreadsheet's #N/A or #DIV/0! is a cell, and its row must not pass for a comment.
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")
_PANDAS_INDEX = re.compile(r"Unnamed: 0(\.\d+)?")

type _Line = tuple[int, list[str]]


class Row(NamedTuple):
    line: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: list[Row]
    decimal_mark: str | None  # None where the file does not show which it uses
    unnamed: list[int]  # the positions, from 1, of columns that have values but no name

    def place(self, row: Row, column: str | None = None) -> str:
        return f"{self.path}, line {row.line}" + (f", column '{column}'" if column else "")

    def number(self, row: Row, column: str) -> float | None:
        """None for a missing value."""
        try:
            return parse_number(row.cells[column], self.decimal_mark)
        except InputError as error:
            raise InputError(f"{self.place(row, column)}: {error}") from error

    def column_among(self, names: Collection[str]) -> str | None:
        """The one column that has any of these lower-case names, in any case."""
        found = [column for column in self.columns if column.lower() in names]
        if len(found) > 1:
            raise InputError(
                f"{self.path}: the columns '{found[0]}' and '{found[1]}' could mean the same. "
                "Rename or remove one."
            )
        return found[0] if found else None

    def columns_without_index(self) -> list[str]:
        """For readers that use every column, and so may pass over none but a leading index."""
        if lost := [position for position in self.unnamed if position > 1]:
            raise InputError(f"{self.path}: column {lost[0]} has no name. Name it or remove it.")
        return [column for column in self.columns if not _PANDAS_INDEX.fullmatch(column)]


def read_table(
    path: Path, is_header: Callable[[list[str]], bool], expected: str, *, spaces: bool = False
) -> Table:
    """Rows above the one that `is_header`, blank rows and # comments are passed over.

    With `spaces`, they too may separate the cells.
    """
    text = _text_of(path)
    failure = None
    for delimiter in _DELIMITERS + (" " if spaces else ""):
        lines = _lines(path, text, delimiter)
        try:
            above = islice(lines, _ROWS_ABOVE_A_HEADER)
            header = next((cells for _, cells in above if is_header(cells)), None)
        except InputError as error:
            # Under the wrong delimiter, a wide row is one cell that is too long to read.
            failure = failure or error
            continue
        if header:
            return _assemble(path, header, [line for line in lines if line[1] != header], delimiter)
    raise failure or InputError(
        f"{path}: its first lines hold no header {expected}. {_start(text)}"
    )


def read_numeric_table(
    path: Path, known_names: Collection[str], *, most_lines: int | None = None
) -> Table:
    """A table of numbers that may have no header, in which case its columns are named 1, 2, ...

    A header has no number in it, or has one of the lower-case `known_names`. Any other row with a
    number is data, so that a faulty first row is reported and not taken for a header or a title.
    `most_lines` does not count blank ones.
    """

    def is_known(cells: list[str]) -> bool:
        # pandas numbers the columns that have no name.
        has_only_names = all(cell.isdigit() or not _NUMBER_LIKE.fullmatch(cell) for cell in cells)
        return has_only_names and any(cell.lower() in known_names for cell in cells)

    def is_header(cells: list[str]) -> bool:
        is_text = not _count_numbers(cells) and not all(map(is_missing, cells))
        return is_text or is_known(cells)

    text = _text_of(path)
    delimiter = max(_DELIMITERS + " ", key=lambda each: _numbers_near_the_top(path, text, each))
    lines = list(
        islice((line for line in _lines(path, text, delimiter) if any(line[1])), most_lines)
    )
    content = [line for line in lines if not _COMMENT.match(line[1][0])]
    widths = Counter(_width(cells) for _, cells in content if _count_numbers(cells))
    if not widths:
        raise InputError(f"{path} holds no rows of numbers. Save the table as CSV. {_start(text)}")
    width = widths.most_common(1)[0][0]

    def is_title(cells: list[str]) -> bool:
        if is_known(cells):
            return False
        is_prose = delimiter == " " and not _count_numbers(cells[:1]) and _width(cells) != width
        return is_prose or (is_header(cells) and _width(cells) < width)

    start = next(i for i, (_, cells) in enumerate(content) if not is_title(cells))
    body = content[start:]
    if is_header(header := body[0][1]):
        return _assemble(path, header, [line for line in body if line[1] != header], delimiter)
    if position := lines.index(body[0]):
        # numpy.savetxt writes its header as a comment.
        first, *others = lines[position - 1][1]
        header = [first.lstrip("# "), *others] if first != "#" else others
        if first.startswith("#") and _width(header) == width and is_header(header):
            return _assemble(path, header, body, delimiter)
    used = {i for _, cells in body for i, cell in enumerate(cells) if cell}
    return _assemble(path, [str(i + 1) if i in used else "" for i in range(width)], body, delimiter)


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING


def parse_number(text: str, decimal_mark: str | None) -> float | None:
    if is_missing(text):
        return None
    if _UNMISTAKABLE.fullmatch(text):
        return float(text)
    plain = re.sub(r"(?<=\d)[\s'\u2019_](?=\d{3})", "", text).replace("\u2212", "-")
    if decimal_mark is None and re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", plain):
        raise InputError(
            f"'{text}' could have a decimal mark or a thousands separator. Write it without "
            "the separator."
        )
    decimal_mark = decimal_mark or _decimal_mark_of(plain) or "."
    separator = "," if decimal_mark == "." else "."
    if re.fullmatch(_GROUPED.format(separator, decimal_mark), plain):
        plain = plain.replace(separator, "")
    # A mark that cannot be a separator is a decimal mark, whatever the rest of the file uses.
    plain = plain.replace(",", ".")
    if not _PLAIN_NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
        raise InputError(f"'{text:.40}' is not a number. Correct it.")
    return float(plain)


def _text_of(path: Path) -> str:
    text = read_text(path)
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as CSV.")
    return text


def _start(text: str) -> str:
    first = next((line.strip() for line in text.splitlines() if line.strip()), None)
    return f"It begins with '{first:.60}'." if first else "It is empty."


def _lines(path: Path, text: str, delimiter: str) -> Iterator[_Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, _stripped(cells)
    except csv.Error as error:
        message = f"{path}, line {reader.line_num}: {error}. Save it as CSV again."
        raise InputError(message) from error


def _numbers_near_the_top(path: Path, text: str, delimiter: str) -> int:
    """The right delimiter leaves the most cells that are numbers."""
    count = 0
    with suppress(InputError):
        lines = (cells for _, cells in _lines(path, text, delimiter) if any(cells))
        content = (cells for cells in lines if not _COMMENT.match(cells[0]))
        for cells in islice(content, 2 * _ROWS_ABOVE_A_HEADER):
            count += _count_numbers(cells)
    return count


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER_LIKE.fullmatch(cell)) for cell in cells)


def _width(cells: list[str]) -> int:
    """Spreadsheets pad rows with empty cells, which do not count."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)


def _assemble(path: Path, header: list[str], body: list[_Line], delimiter: str) -> Table:
    columns = [name for name in header if name]
    if repeated := [name for name, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{path} has two columns named '{repeated[0]}'. Remove one.")
    width = _width(header)
    nameless = [i for i in range(width) if not header[i]]
    rows, unnamed = [], set[int]()
    for line, cells in body:
        if not any(cells) or _COMMENT.match(cells[0]):
            continue
        if any(cells[width:]):
            raise InputError(
                f"{path}, line {line}: there are more cells than the table's {width} columns. Put "
                f"quotes around any value that holds '{delimiter}'."
            )
        padded = cells + [""] * (width - len(cells))
        named = dict(zip(header, padded, strict=False))
        named.pop("", None)
        rows.append(Row(line, named))
        unnamed.update(i + 1 for i in nameless if padded[i])
    # Each distinct cell once: a table of genotypes has millions of cells and three values.
    marks = (_decimal_mark_of(cell) for row in rows for cell in dict.fromkeys(row.cells.values()))
    mark = next(filter(None, marks), "." if delimiter == "," else None)
    return Table(path, columns, rows, mark, sorted(unnamed))


def _decimal_mark_of(cell: str) -> str | None:
    """The decimal mark, where the number leaves no doubt about it."""
    if not re.fullmatch(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?", cell):
        return None
    marks = re.findall(r"[.,]", cell)
    if not marks or re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        is_grouped = re.fullmatch(r"[+-]?\d{1,3}([.,]\d{3})+", cell)
        return {".": ",", ",": "."}[marks[0]] if is_grouped else None
    return str(marks[-1])


def _stripped(cells: list[str]) -> list[str]:
    return [cell.strip().strip("\ufeff\u200b\x1a") for cell in cells]
