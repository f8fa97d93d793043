"""What a run shows of the libraries, in words. There are none where it lacks what they need."""

import pandas as pd

from fhecast import units
from fhecast.papers.t2.published import BENCHMARKS
from fhecast.plots.formats import listed
from fhecast.plots.outputs import Lack


def fastest(rivals: pd.DataFrame) -> list[str]:
    winners = rivals[rivals.behind == 1].groupby("kind")
    return [_wins(kind, group.backend) for kind, group in winners]


def winners(rows: pd.DataFrame) -> list[str]:
    """Who wins among the rows of `tables.winners`."""
    if rows.empty:
        return []
    kinds = rows.domain.str.replace(r"\d+-bit ", "", regex=True).str.removesuffix("s") + "s"
    return [_wins(kind, group.winner) for kind, group in rows.groupby(kinds)]


def absent_figures(rows: pd.DataFrame) -> Lack | None:
    timed = rows.program[rows.time.notna()]
    absent = sum(not timed.str.match(each.programs).any() for each in BENCHMARKS)
    if not absent:
        return None
    return Lack(
        f"This run's preset leaves out {absent} of the {len(BENCHMARKS)} figures. "
        "`./fhecast report` shows them all, from the reference run."
    )


def _wins(kind: str, winners: pd.Series) -> str:
    (leader, most), *others = winners.value_counts().items()
    first = f"`{leader}` is the fastest in {most} of {units.counted(len(winners), 'task')}"
    rest = (f"`{name}` in {count}" for name, count in others)
    return f"On {kind}, {listed([first, *rest])}."
