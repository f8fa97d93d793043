"""Makes a table of a header and the lines below it, and notes each line that is no record."""

import re
from collections import Counter
from collections.abc import Sequence

from fhecast.errors import InputError
from fhecast.store.readers.tables.cells import count_numbers, decimal_mark_of
from fhecast.store.readers.tables.sheets import Line, Sheet
from fhecast.store.readers.tables.table import Row, Table, is_identifier, left_out, listed

_TOTAL = re.compile(r"((grand )?totals?|gesamt|summe)( ?\(.*\))?:?", re.IGNORECASE)
_SUBTOTAL = re.compile(r"sub-?total\b.*", re.IGNORECASE)


def assemble(
    sheet: Sheet, header: list[str], above: list[Line], body: list[Line], notes: Sequence[str] = ()
) -> Table:
    skipped = {"above the table": [line.number for line in above]}
    width = Line(0, header).width
    records = _records(header, body, skipped)
    notes = [*sheet.notes, *notes]
    notes += [left_out("line", lines, reason) for reason, lines in skipped.items() if lines]
    if hashed := [line.number for line in records if line.has_hash]:
        notes.append(f"A leading # is part of an identifier, on {listed('line', hashed)}.")
    if _has_row_names(header, records):
        header, width = ["", *header], width + 1
    columns = _numbered(header[:width])
    if renamed := [f"'{new}'" for new, old in zip(columns, header, strict=False) if new != old]:
        notes.append(f"Repeated names are numbered by their place: {listed('column', renamed)}.")
    nameless = [i for i in range(width) if not header[i]]
    rows, unnamed = [], set[int]()
    for number, cells in records:
        if any(cells[width:]):
            quote = (
                f", or quote any value that holds '{sheet.delimiter}'" if sheet.delimiter else ""
            )
            raise InputError(
                f"{sheet.path}, line {number}: there are more cells than the table's {width} "
                f"columns. Name every column{quote}."
            )
        padded = cells + [""] * (width - len(cells))
        named = dict(zip(columns, padded, strict=False))
        named.pop("", None)
        rows.append(Row(number, named))
        unnamed.update(i + 1 for i in nameless if padded[i])
    if unnamed:
        notes.append(left_out("column", sorted(unnamed), "without a name in the header"))
    # Each distinct cell once: a table of genotypes has millions of cells and three values.
    spellings = {cell for row in rows for cell in row.cells.values()}
    marks = set(filter(None, map(decimal_mark_of, spellings)))
    names = {column: name for column, name in zip(columns, header, strict=False) if name}
    return Table(sheet.path, names, rows, marks, sheet.delimiter, sorted(unnamed), notes)


def _records(header: list[str], body: list[Line], skipped: dict[str, list[int]]) -> list[Line]:
    plain_widths = [line.width for line in body if not line.has_hash]
    holds_identifiers = not header[0] or is_identifier(header[0]) or not plain_widths
    widths = range(min(plain_widths, default=2), max([len(header), *plain_widths]) + 1)
    # A class that is called "total" has many rows.
    labels = Counter(map(_label, body))

    def why_no_record(line: Line) -> str | None:
        if line.cells == header:
            return "the header again"
        if line.has_hash:
            is_record = holds_identifiers and line.width in widths and count_numbers(line.cells[1:])
            return None if is_record else "a comment, as it begins with #"
        label = _label(line)
        is_total = (_TOTAL.fullmatch(label) and labels[label] == 1) or _SUBTOTAL.fullmatch(label)
        return "a total" if is_total else None

    records = []
    for line in body:
        if reason := why_no_record(line):
            skipped.setdefault(reason, []).append(line.number)
        else:
            records.append(line)
    return records


def _label(line: Line) -> str:
    return next(filter(None, line.cells))


def _has_row_names(header: list[str], records: list[Line]) -> bool:
    """R's write.table starts each row with its name or number, and the header with nothing."""
    if is_identifier(header[0]) or not header[0] or not header[-1]:
        return False
    if len(records) < 2 or any(len(line.cells) != len(header) + 1 for line in records):
        return False
    firsts = [line.cells[0] for line in records]
    is_numbered = firsts == [str(number + 1) for number in range(len(firsts))]
    is_named = len(set(firsts)) == len(firsts) and not count_numbers(firsts)
    return any(line.cells[-1] for line in records) and (is_numbered or is_named)


def _numbered(header: list[str]) -> list[str]:
    counts, columns = Counter(header), []
    for place, name in enumerate(header, start=1):
        while name and (counts[name] > 1 or (counts[name] and name != header[place - 1])):
            name = f"{name} ({place})"
        columns.append(name)
    return columns
