"""Annotated source: a file's costly lines among their neighbours, as Jupyter shows them."""

import html
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fhecast import units
from fhecast.api.display import NO_MATH
from fhecast.store.readings import Call

_WHOLE_FILE, _COSTLY_LINES, _NEIGHBOURS, _CODE_WIDTH, _FILES = 40, 20, 2, 160, 8
_HEADER = ("Time", "Share", "Own time", "Calls", "Line")
_CELL = "padding: 0 0.5em; border: 0; line-height: 1.4; white-space: pre; text-align: "
_TINT = "background: linear-gradient(to right, #88ccee99 {0:.1%}, transparent {0:.1%})"


class Cost(NamedTuple):
    """Of the library's calls that a line or a function causes. It makes its own ones itself."""

    calls: int = 0
    seconds: float = 0.0
    own_seconds: float = 0.0

    def plus(self, call: Call, *, is_own: bool) -> "Cost":
        own = self.own_seconds + (call.seconds if is_own else 0)
        return Cost(self.calls + call.count, self.seconds + call.seconds, own)


class Listing(NamedTuple):
    file: str
    length: int
    code: dict[int, str]  # of the lines that are shown, as they were when it ran
    costs: dict[int, Cost]


def listing_of(file: str, text: Sequence[str], costs: Mapping[int, Cost]) -> Listing:
    shown = set(range(1, len(text) + 1))
    if len(text) > _WHOLE_FILE:
        dearest = sorted(costs, key=lambda line: -costs[line].seconds)[:_COSTLY_LINES]
        shown &= {line + step for line in dearest for step in range(-_NEIGHBOURS, _NEIGHBOURS + 1)}
    code = {line: text[line - 1].rstrip().expandtabs(4) for line in sorted(shown)}
    cut = {n: x if len(x) <= _CODE_WIDTH else x[: _CODE_WIDTH - 1] + "…" for n, x in code.items()}
    return Listing(file, len(text), cut, dict(costs))


def as_html(listings: Sequence[Listing], total: float) -> str:
    """The dearest files first."""

    def dearest_line(listing: Listing) -> float:
        return max(cost.seconds for cost in listing.costs.values())

    if not listings:
        return ""
    ordered = sorted(listings, key=dearest_line, reverse=True)
    costs = (cost for listing in listings for cost in listing.costs.values())
    has_callers = any(cost.own_seconds != cost.seconds for cost in costs)
    tables = "".join(_table(each, total or 1, has_callers) for each in ordered[:_FILES])
    if more := ordered[_FILES:]:
        tables += f"<p>Left out: {units.counted(len(more), 'cheaper file')}.</p>"
    return f'<div class="{NO_MATH}" style="overflow-x: auto">{tables}</div>'


def _table(listing: Listing, total: float, has_callers: bool) -> str:
    def row(figures: Sequence[str], code: str, tag: str = "td", share: float = 0) -> str:
        kept = (
            x for x, of in zip(figures, _HEADER, strict=True) if has_callers or of != "Own time"
        )
        cells = "".join(f'<{tag} style="{_CELL}right">{each}</{tag}>' for each in kept)
        tint = _TINT.format(share) if share else ""
        style = f"{_CELL}left; font-family: monospace; {tint}"
        last = f'<{tag} style="{style}">{html.escape(code)}</{tag}>'
        return f'<tr style="background: none">{cells}{last}</tr>'

    gap = row(("", "", "", "", "⋮"), "")
    rows, previous = [row(_HEADER, listing.file, "th")], 0
    for line, code in listing.code.items():
        if line > previous + 1:
            rows.append(gap)
        cost, previous = listing.costs.get(line, Cost()), line
        share, figures = cost.seconds / total, ("", "", "", "")
        if line in listing.costs:
            own = units.duration(cost.own_seconds) if cost.own_seconds else ""
            figures = units.duration(cost.seconds), f"{share:.0%}", own, f"{cost.calls:,}"
        rows.append(row((*figures, str(line)), code, share=share))
    if previous < listing.length:
        rows.append(gap)
    return f'<table style="margin: 0.6em 0; table-layout: auto">{"".join(rows)}</table>'
