"""What a run shows of the libraries, in words. There are none where it lacks what they need."""

import pandas as pd

from fhecast import units
from fhecast.plots import summaries


def backend_errors(accuracy: pd.DataFrame) -> list[str]:
    """Of rows of `tables.accuracy`."""
    if accuracy.empty:
        return []
    parts = (
        f"{row.raw_mean:.1%} on `{row.backend}` ({units.counted(row.cases, 'case')})"
        for row in accuracy.sort_values("raw_mean", ascending=False).itertuples()
    )
    return [f"On T2 programs, forecasts miss the measured times by {summaries.listed(parts)}."]


def fastest(rivals: pd.DataFrame) -> list[str]:
    winners = rivals[rivals.behind == 1].groupby("kind")
    return [wins(kind, group.backend) for kind, group in winners]


def wins(kind: str, winners: pd.Series) -> str:
    (leader, most), *others = winners.value_counts().items()
    first = f"`{leader}` is the fastest in {most} of {units.counted(len(winners), 'task')}"
    rest = (f"`{name}` in {count}" for name, count in others)
    return f"On {kind}, {summaries.listed([first, *rest])}."
