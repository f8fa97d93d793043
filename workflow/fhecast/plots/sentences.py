"""Where a run's time and energy go, in words. There are none where it lacks what they need."""

import pandas as pd

from fhecast import units
from fhecast.plots import summaries
from fhecast.store.runs import Run


def primitives(top: pd.DataFrame) -> list[str]:
    seconds = top.groupby("name").steady.median()
    if not {"add", "mult", "rotate"} <= set(seconds.index):
        return []
    return [
        f"A multiplication takes {units.duration(seconds['mult'])} and a rotation "
        f"{units.duration(seconds['rotate'])}: {seconds['mult'] / seconds['add']:.0f} and "
        f"{seconds['rotate'] / seconds['add']:.0f} times an addition ({top.parameters.iloc[0]}, "
        f"{units.counted(top.threads.iloc[0], 'thread')})."
    ]


def power(run: Run, cases: pd.DataFrame) -> list[str]:
    if cases.joules.isna().all():
        return [summaries.why_no(run, "Energy", "energy")]
    return [f"The package draws {cases.watts.min():.3g} to {cases.watts.max():.3g} W at work."]


def largest_shares(shares: pd.DataFrame) -> list[str]:
    if shares.empty:
        return []
    seconds = shares.groupby(["name", "op"]).measured.sum().unstack(fill_value=0)
    mean = seconds.div(seconds.sum(axis=1), axis=0).mean().nlargest(4)
    parts = summaries.listed(f"`{op}` {share:.0%}" for op, share in mean.items())
    return [f"On average over {units.counted(len(seconds), 'program')}: {parts}."]


def levels(main: pd.DataFrame) -> list[str]:
    mult = main[(main["name"] == "mult") & (main.threads == main.threads.min())]
    if mult.level.nunique() < 2:
        return []
    low, high = mult.sort_values("level").iloc[[0, -1]].itertuples()
    return [
        f"Cost falls as levels are used up. At level {low.level:g} a multiplication costs "
        f"{low.steady / high.steady:.0%} of what it does at level {high.level:g}."
    ]
