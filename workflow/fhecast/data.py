"""What a kernel's `load` may use: outside files, shipped weights, and users' tables. Public."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fhecast.errors import InputError, RunError, suggestion
from fhecast.store import downloads
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.paths import Workspace
from fhecast.store.downloads import MissingError
from fhecast.store.readers import columns, tables
from fhecast.store.readers.tables import Row
from fhecast.store.readers.tables.table import is_identifier
from fhecast.store.weights import read_weights

__all__ = ["MissingError", "Row", "Table", "cached", "fetch", "read_table", "read_weights"]


def fetch(collection: str, name: str) -> Path:
    """A file of the manifest, checked against its hash. Without any copy, a MissingError."""
    if collection not in (known := downloads.collections()):
        hint = suggestion(collection, known)
        raise InputError(f"The manifest has no collection '{collection}'. {hint}")
    if name not in (files := downloads.files_of(collection)):
        raise InputError(f"'{collection}' has no file '{name}'. {suggestion(name, files)}")
    return downloads.fetch(collection, name, Workspace.find().cache)


def cached(key: str, source: Path, extract: Callable[[Path], str]) -> str:
    """`extract(source)`, which runs again only for another key or other contents of the file."""
    name = _checksum(f"{key}\n".encode() + source.read_bytes())[:16]
    kept = Workspace.find().cache / "extracts" / f"{name}.txt"
    with suppress(OSError, UnicodeDecodeError):
        checksum, _, text = kept.read_bytes().decode().partition("\n")
        if checksum == _checksum(text.encode()):
            return text
    text = extract(source)
    with suppress(RunError):  # a read-only cache only costs time
        write_atomically(kept, f"{_checksum(text.encode())}\n{text}")
    return text


class Table:
    """What `read_table` returns: the part of the readers' table that kernels may rely on."""

    def __init__(self, table: tables.Table) -> None:
        self._table = table
        self.path, self.columns, self.rows = table.path, table.columns, table.rows

    def number(self, row: Row, column: str) -> float | None:
        """None for a missing value. Text is refused."""
        return self._table.number(row, column)

    def place(self, row: Row, column: str) -> str:
        """The file, line and column, to begin a refusal with."""
        return self._table.place(row, column)

    def column_among(self, names: Collection[str]) -> str | None:
        """The one column that has any of these lower-case names, in any case."""
        return self._table.column_among(names)

    def variables(self) -> list[str]:
        """The columns that are no index and no identifier."""
        return [name for name in self._table.columns_without_index() if not is_identifier(name)]

    def for_learning(self) -> tuple["Table", list[str], str]:
        """The records without units and totals, their features' columns, and their target's."""
        chosen = columns.select(self._table)
        return Table(replace(chosen.table, notes=chosen.notes)), chosen.features, chosen.target

    def report(self, *notes: str, used: Iterable[str] | None = None, why: str = "not used") -> None:
        """Tells the user what was left out, with the columns not `used`, and then the notes."""
        left_out = self._table.notes_on_columns(self.columns if used is None else used, why)
        tables.report(self.path, [*left_out, *notes])


def read_table(
    path: str | os.PathLike[str],
    labels: Collection[str] = (),
    *,
    header: str | None = None,
    most_lines: int | None = None,
) -> Table:
    """A table of numbers, as text or as a workbook.

    A row with one of the lower-case `labels` is its header. That row must be there if `header`
    says what it holds. Otherwise a row without numbers will do, or the columns are named 1, 2, ...
    A longer table is cut off at about `most_lines`.
    """
    if header is None:
        return Table(tables.read_numeric_table(Path(path), labels, most_lines=most_lines))

    def is_header(cells: list[str]) -> bool:
        return len(cells) > 1 and any(cell.lower() in labels for cell in cells)

    table = tables.read_table(Path(path), is_header, f"with {header}", spaces=True)
    return Table(replace(table, rows=table.rows[:most_lines]))


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
