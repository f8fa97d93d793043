"""Finds a table in a file: its delimiter or sheet, its header, and where its records begin."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

from fhecast.errors import InputError
from fhecast.store.readers.tables.cells import count_numbers, is_missing, looks_like_number
from fhecast.store.readers.tables.rows import assemble
from fhecast.store.readers.tables.sheets import Limit, Line, Sheet, sheets_of
from fhecast.store.readers.tables.table import Table

_ROWS_ABOVE_A_HEADER = 20
_YEARS = range(1900, 2101)
# No record counts up by one over so many columns.
_SURELY_NUMBERED = 8
_FEWEST_NUMBERS_IN_A_SHEET = 12
_USUAL_LIMIT = Limit()


def read_table(
    path: Path, is_header: Callable[[list[str]], bool], expected: str, *, spaces: bool = False
) -> Table:
    """The table below the first row that `is_header`. With `spaces`, they may separate cells."""
    sheets, failure = sheets_of(path, _USUAL_LIMIT, spaces=spaces), None
    # A comment may describe the columns, and is the header only where there is no other.
    for has_hash in (False, True):
        for sheet in sheets:
            lines, above = sheet.lines(), []
            try:
                for line in islice(lines, _ROWS_ABOVE_A_HEADER):
                    if line.has_hash == has_hash and is_header(header := _names(sheet, line)):
                        break
                    above.append(line)
                else:
                    continue
            except InputError as error:
                # Under the wrong delimiter, a wide row is one cell that is too long to read.
                failure = failure or error
                continue
            return assemble(sheet, header, above, list(lines))
    raise failure or InputError(
        f"{path}: its first lines hold no header {expected}. {_start(sheets[0])}"
    )


def read_numeric_table(
    path: Path,
    known_names: Collection[str],
    *,
    most_lines: int | None = None,
    limit: Limit = _USUAL_LIMIT,
) -> Table:
    """A table of numbers that may have no header, in which case its columns are named 1, 2, ...

    A header has no number in it, or has one of the lower-case `known_names`, or years or a count
    for names. Any other row with a number is data, so that a faulty first row is reported and not
    taken for a header or a title. `most_lines` does not count blank ones.
    """

    def is_known(cells: list[str]) -> bool:
        # pandas numbers the columns that have no name.
        has_only_names = all(cell.isdigit() or not looks_like_number(cell) for cell in cells)
        return has_only_names and any(cell.lower() in known_names for cell in cells)

    def is_header(cells: list[str]) -> bool:
        return _is_text(cells) or is_known(cells)

    sheet = _with_most_numbers(sheets_of(path, limit, spaces=True))
    lines = list(islice(sheet.lines(), most_lines))
    numeric = [line for line in lines if any(map(looks_like_number, line.cells))]
    if not numeric:
        raise InputError(
            f"{path} holds no rows of numbers. Save the table as CSV or .xlsx. {_start(sheet)}"
        )
    plain = [line for line in numeric if not line.has_hash and not is_header(line.cells)]
    width = Counter(line.width for line in plain or numeric).most_common(1)[0][0]

    def is_title(line: Line) -> bool:
        if line.has_hash:
            return bool(plain) or _is_text(line.cells)
        if is_known(line.cells) and line.width > 1:
            return False
        is_prose = not count_numbers(line.cells[:1]) and line.width != width
        if sheet.delimiter == " " and is_prose:
            return True
        return is_header(line.cells) and line.width < width

    start = next((i for i, line in enumerate(lines) if not is_title(line)), 0)
    # A title may hold a number, such as a year, and then a header below shows what it is.
    for i, line in enumerate(lines[start:_ROWS_ABOVE_A_HEADER], start):
        if line.width >= width and not line.has_hash:
            start = i if is_header(line.cells) and not is_known(lines[start].cells) else start
            break
    above, body = lines[:start], lines[start:]
    if is_header(body[0].cells):
        return assemble(sheet, body[0].cells, above, body[1:])
    if _has_numbers_for_names(sheet, body):
        note = f"Line {body[0].number} is the header, though it holds numbers."
        return assemble(sheet, body[0].cells, above, body[1:], [note])
    # numpy.savetxt writes its header as a comment, and R's has no name for the rows' names.
    for i in reversed(range(start)):
        header = Line(above[i].number, _names(sheet, above[i]))
        widths = [width] if above[i].has_hash else [width - 1] if width > 2 else []
        if header.width in widths and is_header(header.cells):
            return assemble(sheet, header.cells, above[:i], lines[i + 1 :])
        if not above[i].has_hash:
            break
    used = {i for line in body for i, cell in enumerate(line.cells) if cell}
    numbers = [str(i + 1) if i in used else "" for i in range(width)]
    note = f"There is no header: line {body[0].number} is a record, and the columns are numbered."
    return assemble(sheet, numbers, above, body, [note])


def _is_text(cells: list[str]) -> bool:
    return not any(map(looks_like_number, cells)) and not all(map(is_missing, cells))


def _names(sheet: Sheet, line: Line) -> list[str]:
    """Without a comment's sign. Alone in its cell, it heads the rows' numbers."""
    first, *others = line.cells
    if first == "#":
        return others if sheet.delimiter == " " else line.cells
    return [first.lstrip("# "), *others]


def _has_numbers_for_names(sheet: Sheet, body: list[Line]) -> bool:
    """Whether the first line is a header such as 2021,2022,2023. A doubtful one is refused."""
    first, *others = body[:_ROWS_ABOVE_A_HEADER]
    places = [i for i, cell in enumerate(first.cells) if looks_like_number(cell)]

    def wholes(line: Line) -> list[int]:
        cells = [line.cells[i] for i in places if i < len(line.cells)]
        return [int(cell) for cell in cells] if all(map(_is_small_whole, cells)) else []

    def are_years(numbers: list[int]) -> bool:
        return len(set(numbers)) == len(numbers) > 0 and all(each in _YEARS for each in numbers)

    def steps(numbers: list[int]) -> set[int]:
        return {later - earlier for earlier, later in pairwise(numbers)}

    if not others or not (numbers := wholes(first)):
        return False
    pairs = zip(first.cells, others[0].cells, strict=False)
    words = sum(_is_text([cell]) and looks_like_number(below) for cell, below in pairs)
    has_years = are_years(numbers) and not any(are_years(wholes(line)) for line in others)
    counts_up = len(steps(numbers)) == 1 and min(steps(numbers)) > 0 and len(numbers) > 2
    counts_up = counts_up and not any(steps(wholes(line)) == steps(numbers) for line in others)
    if words > 1 or (has_years and (words or counts_up)):
        return True
    if counts_up and len(numbers) >= _SURELY_NUMBERED and steps(numbers) == {1}:
        return True
    if counts_up or (has_years and len(numbers) > 1):
        raise InputError(
            f"{sheet.path}, line {first.number}: '{', '.join(first.cells):.40}' could be the "
            "header or a record. Give the table a header with a letter in every name."
        )
    return False


def _is_small_whole(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 10


def _with_most_numbers(sheets: list[Sheet]) -> Sheet:
    """The delimiter that leaves the most numbers, or the first sheet that has a good few."""

    def numbers_near_the_top(sheet: Sheet) -> int:
        count = 0
        with suppress(InputError):
            rows = (line for line in sheet.lines() if line.cells[0].partition(" ")[0] != "#")
            for line in islice(rows, 2 * _ROWS_ABOVE_A_HEADER):
                count += count_numbers(line.cells)
        return count if sheet.delimiter else min(count, _FEWEST_NUMBERS_IN_A_SHEET)

    return max(sheets, key=numbers_near_the_top)


def _start(sheet: Sheet) -> str:
    first = next(sheet.lines(), None)
    return f"It begins with '{','.join(first.cells):.60}'." if first else "It is empty."
