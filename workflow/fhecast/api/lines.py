"""A program's time by source line and by function."""

import linecache
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from fhecast import units
from fhecast.api.display import Rows
from fhecast.api.listings import Cost, listing_of
from fhecast.compiler.program import Program
from fhecast.frontends.source import Source
from fhecast.ir.stacks import Frame, frames_in
from fhecast.ir.usage import EVALUATION, Operation
from fhecast.store.readings import Call

LINE_COLUMNS = ("file", "line", "code", "phase", "count", "seconds")
FUNCTION_COLUMNS = ("function", "file", "line", "phase", "count", "seconds", "own_seconds")
_CODE_WIDTH, _ROWS_SHOWN = 60, 12
_PLACE = re.compile(r"(.+)(?::|, line )(\d+)")
_NOWHERE = ("", 0)


class Spent(NamedTuple):
    """A row of a plan's breakdown."""

    what: Operation | str  # a name alone stands for the operation at every level
    calls: float
    seconds: float


def of_plan(source: Source, program: Program, spent: Iterable[Spent]) -> dict[str, Any]:
    """An outcome's fields. Equal steps share their time equally, and a part of a plan has none."""
    if program.whole or program.label.is_primitive:
        return {}
    places: dict[Operation | str, Counter[str]] = defaultdict(Counter)
    for (place, operation), count in program.plan.tally_by_source.items():
        places[operation][place] += count
        places[operation.op][place] += count
    calls, seconds = defaultdict[str, float](float), defaultdict[str, float](float)
    for each in spent:
        counts = places.get(each.what) or Counter([""])
        total = counts.total()
        for place, count in counts.items():
            calls[place] += each.calls * count / total
            seconds[place] += each.seconds * count / total
    texts: dict[str, list[str]] = {}
    costs: dict[str, dict[int, Cost]] = defaultdict(dict)
    rows = []
    for place, own in seconds.items():
        found = _PLACE.fullmatch(place)
        file, line = (found[1], int(found[2])) if found else _NOWHERE
        if file not in texts:
            texts[file] = source.text_at(place) if file else []
        code, count = "".join(texts[file][line - 1 : line]).strip(), round(calls[place])
        costs[file][line] = Cost(count, own, own)
        rows.append((file, line, code, EVALUATION, count, own))
    if not any(costs):
        return {}
    return {
        "lines": [dict(zip(LINE_COLUMNS, row, strict=True)) for row in sorted(rows)],
        "listings": [listing_of(file, text, costs[file]) for file, text in texts.items() if text],
    }


def of_calls(calls: list[Call]) -> dict[str, Any]:
    """An outcome's fields. A call counts once for each function and each line that led to it."""
    functions: dict[tuple[str, int, str, str], Cost] = defaultdict(Cost)
    for call, frames in _with_frames(calls):
        keys = [(each.path, each.first_line, each.function, call.phase) for each in frames]
        for key in set(keys):
            functions[key] = functions[key].plus(call, is_own=key == keys[-1])
    lines: dict[str, dict[int, Cost]] = defaultdict(lambda: defaultdict(Cost))
    for call, frames in _with_frames(Call.timed(calls)):
        places = [(each.path, each.line) for each in frames]
        for path, line in set(places):
            lines[path][line] = lines[path][line].plus(call, is_own=(path, line) == places[-1])
    rows = (
        (name, os.path.basename(path), line, phase, *cost)
        for (path, line, name, phase), cost in sorted(functions.items())
    )
    for path in lines:
        linecache.checkcache(path)
    return {
        "functions": [dict(zip(FUNCTION_COLUMNS, row, strict=True)) for row in rows],
        "listings": [
            listing_of(os.path.basename(path), text, lines[path])
            for path in sorted(lines)
            if (text := linecache.getlines(path))
        ],
    }


def timed(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Those of the evaluation, or all in a program that has none."""
    return [row for row in rows if row["phase"] == EVALUATION] or rows


def line_tables(lines: list[dict[str, Any]]) -> list[Rows]:
    spent = timed(lines)
    total = sum(line["seconds"] for line in spent)
    if any(line["file"] for line in spent):
        rows = (
            (_place(line) or "(no line)", *_cells(line, total), _shortened(line["code"]))
            for line in _dearest(spent)
        )
        return [[("Line", "Calls", "Time", "Share", "Code"), *rows]]
    # A profiled program has only the names of its functions, and one in Python has none.
    if not any(line["code"] for line in spent):
        return []
    named = ((_shortened(x["code"]) or "(unknown)", *_cells(x, total)) for x in _dearest(spent))
    return [[("Function", "Calls", "Time", "Share"), *named]]


def function_tables(functions: list[dict[str, Any]]) -> list[Rows]:
    """None for a script without functions."""
    spent = timed(functions)
    total = sum(each["own_seconds"] for each in spent)
    rows = (
        (
            _shortened(each["function"]),
            *_cells(each, total),
            units.duration(each["own_seconds"]) if each["own_seconds"] else "",
            _place(each),
        )
        for each in _dearest(spent)
    )
    header = ("Function", "Calls", "Time", "Share", "Own time", "Defined at")
    return [[header, *rows]] if any(each["function"] != "<module>" for each in spent) else []


def _with_frames(calls: list[Call]) -> Iterator[tuple[Call, list[Frame]]]:
    return ((call, frames_in(call.stack)) for call in calls)


def _dearest(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(rows, key=lambda row: -row["seconds"])[:_ROWS_SHOWN]


def _place(row: dict[str, Any]) -> str:
    return f"{row['file']}:{row['line']}" if row["file"] else ""


def _cells(row: dict[str, Any], total: float) -> tuple[str, str, str]:
    seconds = row["seconds"]
    return f"{row['count']:,}", units.duration(seconds), f"{seconds / (total or 1):.0%}"


def _shortened(code: str) -> str:
    return code if len(code) <= _CODE_WIDTH else code[: _CODE_WIDTH - 1] + "…"
