"""The sheets of an .xlsx workbook, with each cell as the text that a CSV file would hold."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from fhecast.errors import InputError
from fhecast.store.readers.tables.cells import TypedNumber
from fhecast.store.readers.tables.sheets import Limit, Line, Sheet
from fhecast.store.readers.text import ODD_SPACE


def worksheets(path: Path, data: bytes, limit: Limit) -> list[Sheet]:
    @cache
    def book(data_only: bool) -> Any:
        return load_workbook(io.BytesIO(data), read_only=True, data_only=data_only)

    with _refusing_damage(path):
        unpacked = sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > limit.bytes:
            raise InputError(
                f"{path} unpacks to over the limit of {limit.bytes:,} bytes. Keep fewer rows, "
                "columns or sheets."
            )
        titles = [sheet.title for sheet in book(False).worksheets if sheet.sheet_state == "visible"]
        count = len(book(False).worksheets)
    if not titles:
        raise InputError(f"{path} shows no sheet of cells. Save the table as CSV.")

    def notes(title: str) -> tuple[str, ...]:
        return (f"Read only the sheet '{title}', of {count}.",) if count > 1 else ()

    return [Sheet(path, limit, partial(_lines, path, book, t), notes=notes(t)) for t in titles]


def _lines(path: Path, book: Callable[[bool], Any], title: str) -> Iterator[Line]:
    """openpyxl gives either formulas or their results, and only both show a result missing."""

    def rows(data_only: bool) -> Iterator[tuple[int, Any]]:
        sheet = book(data_only)[title]
        sheet.reset_dimensions()  # some programs declare fewer rows than they write
        yield from enumerate(sheet.iter_rows(), start=1)

    written, computed = rows(False), rows(True)
    while True:
        with _refusing_damage(path):
            number, cells = next(written, (0, ()))
            if not number:
                return
            if formulas := [i for i, cell in enumerate(cells) if cell.data_type == "f"]:
                cells = next(results for at, results in computed if at == number)
            if any(cells[i].value is None and cells[i].data_type == "n" for i in formulas):
                raise InputError(
                    f"{path}, line {number}: a formula has no stored result. Open the file in a "
                    "spreadsheet program and save it."
                )
            line = Line(number, [_as_text(cell.value) for cell in cells])
        yield line


def _as_text(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return TypedNumber(repr(value).removesuffix(".0"))
    return "" if value is None else ODD_SPACE.sub(" ", str(value)).strip()


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        # Its warnings are of styles and extensions, which hold no values.
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(
            f"{path} is damaged, or is not an .xlsx workbook. Save it as .xlsx or as CSV."
        ) from error
