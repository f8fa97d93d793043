"""Which rows and columns of a table a model may learn from, and which column it predicts."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fhecast.errors import InputError, suggestion
from fhecast.store.readers.tables import Row, Table, is_missing
from fhecast.store.readers.tables.cells import looks_like_number, truth_values
from fhecast.store.readers.tables.table import is_identifier, left_out, listed

LABEL_NAMES = ("label", "target", "class", "outcome")
# These name a measurement as often as a row, so their values decide.
_MAYBE_IDENTIFIERS = re.compile(r"(index|idx|row|no|nr|num|number|name|patient|sample|subject)\.?")
_STATISTIC = re.compile(r"(sum|mean|average|avg|median|min|max|count|std|sd)\.?:?")
_REMARKS = re.compile(r"(remark|note|comment|description)s?")
_FEWEST_TO_SUM = 4


class Selection(NamedTuple):
    table: Table  # of the records alone
    features: list[str]
    target: str
    left_out: dict[str, str]  # why, for each other column

    @property
    def notes(self) -> list[str]:
        reasons: dict[str, list[str]] = {}
        for column, reason in self.left_out.items():
            reasons.setdefault(reason, []).append(f"'{column}'")
        return self.table.notes + [left_out("column", names, why) for why, names in reasons.items()]


def select(table: Table, target: str | None = None) -> Selection:
    """The target is the one given, or the column named as one, or else the last that is of use."""
    columns = table.columns_without_index()
    table = _without_footer(_without_units(table))
    reasons = {column: why for column in table.columns if (why := _why_useless(table, column))}
    useful = [column for column in columns if column not in reasons]
    if len(columns) < 2 or not useful:
        raise InputError(
            f"{table.path} has too little to train on. Give it one row a record, with at least "
            "one feature and a target, separated by commas."
        )
    if target is None:
        # Beside a column named label, y is a coordinate.
        target = table.column_among(LABEL_NAMES) or table.column_among(["y"]) or useful[-1]
    else:
        target = _named(table, columns, target.strip())
    reasons.pop(target, None)
    features = [column for column in useful if column != target]
    table = _with_truths_as_numbers(_without_sums(table, useful), [*features, target])
    return Selection(table, features, target, reasons)


def _named(table: Table, columns: list[str], target: str) -> str:
    if found := target if target in columns else table.column_among([target.lower()]):
        return found
    if target.isdecimal() and 1 <= int(target) <= len(columns):
        return columns[int(target) - 1]
    raise InputError(f"{table.path} has no column '{target}'. {suggestion(target, columns)}")


def _why_useless(table: Table, column: str) -> str | None:
    name, cells = table.names[column], [row.cells[column] for row in table.rows]
    if all(map(is_missing, cells)):
        return "empty"
    if is_identifier(name):
        return "an identifier"
    is_text = not any(map(looks_like_number, cells)) and not truth_values(cells)
    if _MAYBE_IDENTIFIERS.fullmatch(name.lower()):
        numberings = ([str(start + i) for i in range(len(cells))] for start in (0, 1))
        if (is_text and len(set(cells)) == len(cells)) or cells in numberings:
            return "an identifier"
    return "remarks" if is_text and _REMARKS.fullmatch(name.lower()) else None


def _without_units(table: Table) -> Table:
    """A first row with no number, and with signs such as m² above numbers."""
    if len(table.rows) < 2 or any(map(looks_like_number, table.rows[0].cells.values())):
        return table
    first, second = table.rows[:2]
    above = [first.cells[name] for name, cell in second.cells.items() if looks_like_number(cell)]
    if len(above) < 2 or all(map(is_missing, above)):
        return table
    notes = [*table.notes, left_out("line", [first.line], "units, as it holds no number")]
    return replace(table, rows=table.rows[1:], notes=notes)


def _with_truths_as_numbers(table: Table, columns: list[str]) -> Table:
    found = {
        column: truths
        for column in columns
        if (truths := truth_values([row.cells[column] for row in table.rows]))
    }
    if not found:
        return table
    spelt = {1.0: "1", 0.0: "0", None: ""}
    rows = [
        Row(row.line, row.cells | {column: spelt[truths[i]] for column, truths in found.items()})
        for i, row in enumerate(table.rows)
    ]
    names = listed("column", [f"'{column}'" for column in found])
    note = f"Yes and true are 1, and no and false are 0, in {names}."
    return replace(table, rows=rows, notes=[*table.notes, note])


def _without_footer(table: Table) -> Table:
    """Last rows that hold a statistic of the others, or a sentence such as their source."""

    def is_footer(row: Row) -> bool:
        filled = [(column, cell) for column, cell in row.cells.items() if cell]
        if not filled:
            return False
        column, label = filled[0]
        if len(filled) == 1 < len(row.cells) and " " in label and not looks_like_number(label):
            return True
        is_statistic = _STATISTIC.fullmatch(label.lower())
        return bool(is_statistic) and sum(each.cells[column] == label for each in table.rows) == 1

    end = len(table.rows)
    while end and is_footer(table.rows[end - 1]):
        end -= 1
    return _cut(table, end, "a summary or a remark below the records")


def _without_sums(table: Table, columns: list[str]) -> Table:
    """A last row that holds the sum of every column, and no word that says so."""
    if len(table.rows) <= _FEWEST_TO_SUM:
        return table
    sums = 0
    for column in columns:
        if not looks_like_number(table.rows[-1].cells[column]):
            continue
        try:
            values = np.array([table.number(row, column) for row in table.rows], np.float64)
        except InputError:
            return table
        with np.errstate(all="ignore"):
            if not np.isclose(values[:-1].sum(), values[-1], rtol=1e-3, atol=0):
                return table
        sums += bool(abs(values[-1]) > np.abs(values[:-1]).max())
    return _cut(table, len(table.rows) - 1, "the sum of the rows above") if sums > 1 else table


def _cut(table: Table, end: int, reason: str) -> Table:
    if not (lines := [row.line for row in table.rows[end:]]):
        return table
    notes = [*table.notes, left_out("line", lines, reason)]
    return replace(table, rows=table.rows[:end], notes=notes)
