"""perf's rows, and the counts that follow from them."""

import re
from collections import defaultdict

from fhecast.store.formats import Record

_HYBRID = re.compile(r"cpu_(?:core|atom|lowpower)/(?P<event>.+)/(?P<modifiers>\w*)")
# perf rounds each share, and times each kind of core apart.
_WHOLE_REGION = 0.99


class Counter(Record):
    """One line of perf's output."""

    event: str  # with its PMU on a hybrid CPU, as in cpu_core/instructions/
    value: float | None  # as perf scales it, to the whole region
    running: float | None = None  # the share of the region that it was counted for
    user_only: bool = False
    reason: str | None = None  # why there is no value


def hybrid_event(row: Counter) -> str | None:
    """The event's plain name, if the row is for one kind of a hybrid CPU's cores."""
    match = _HYBRID.fullmatch(row.event)
    return ":".join(filter(None, match.groups())) if match else None


def hybrid_rows(rows: list[Counter]) -> dict[str, list[Counter]]:
    """Of each event that has a row for several kinds of core."""
    groups = defaultdict(list)
    for row in rows:
        if event := hybrid_event(row):
            groups[event].append(row)
    return {event: kinds for event, kinds in groups.items() if len(kinds) > 1}


def cover_the_region(kinds: list[Counter]) -> bool:
    return sum(row.running or 0 for row in kinds) >= _WHOLE_REGION


def event_counts(rows: list[Counter]) -> dict[str, float | None]:
    """What happened in one sample. A hybrid CPU has a count for each kind of core, and a total."""
    counts = {row.event: _count(row) for row in rows}
    for event, kinds in hybrid_rows(rows).items():
        counts[event] = None
        if cover_the_region(kinds):
            parts = {row.event: _count(row) or 0 for row in kinds}
            counts |= parts | {event: sum(parts.values())}
    return counts


def _count(row: Counter) -> float | None:
    # perf takes the time on other kinds of core for multiplexing, and scales the count up.
    if hybrid_event(row) and row.value is not None and row.running is not None:
        return row.value * row.running
    return row.value
