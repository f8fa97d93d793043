"""A table that has been read, and the notes on what was left out of it."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from fhecast.errors import InputError
from fhecast.store.readers.tables.cells import parse_number

_PANDAS_INDEX = re.compile(r"Unnamed: 0(\.\d+)?")
_IDENTIFIER = re.compile(
    r"#|(.* )?(id|uuid)|id .*|unnamed 0( \d+)?"
    r"|(patient|customer|user|passenger|record|sample|subject|row|serial) ?(id|no|nr|number)"
)
_MOST_LISTED = 20


class Row(NamedTuple):
    line: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    path: Path
    names: dict[str, str]  # of each column, as the header has it; a repeated one gets its place
    rows: list[Row]
    marks: set[str]  # the decimal marks that its numbers show beyond doubt
    delimiter: str | None
    unnamed: list[int]  # the positions, from 1, of columns that have values but no name
    notes: list[str]

    @property
    def columns(self) -> list[str]:
        return list(self.names)

    @cached_property
    def decimal_mark(self) -> str | None:
        """None where the file shows neither or both. Commas between cells speak for a point."""
        marks = self.marks or ({"."} if self.delimiter == "," else set())
        return next(iter(marks)) if len(marks) == 1 else None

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
        found = [column for column, name in self.names.items() if name.lower() in names]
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

    def notes_on_columns(self, taken: Iterable[str], reason: str) -> list[str]:
        """The table's notes, and one for the columns that are not `taken`."""
        used = set(taken)
        others = [f"'{column}'" for column in self.columns if column not in used]
        return [*self.notes, left_out("column", others, reason)] if others else self.notes


def is_identifier(name: str) -> bool:
    """Such as id, patient_id or PassengerId."""
    words = re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return bool(_IDENTIFIER.fullmatch(" ".join(words).lower()))


def listed(kind: str, items: Sequence[object]) -> str:
    shown = ", ".join(map(str, items[:_MOST_LISTED]))
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return f"{kind}s {shown}{more}" if len(items) > 1 else f"{kind} {shown}"


def left_out(kind: str, items: Sequence[object], reason: str) -> str:
    return f"Left out {listed(kind, items)}: {reason}."


def report(path: Path, notes: Iterable[str]) -> None:
    """To standard error. Notes quote the user's table, so no result holds them."""
    for note in notes:
        logging.getLogger("fhecast").warning("%s: %s", path.name, note)
