"""The first page's sentences. A function gives none where the run lacks what it needs."""

import pandas as pd

from fhecast.model import vip
from fhecast.model.forecast import LEVEL_AWARE
from fhecast.plots import summaries
from fhecast.plots.vip import ratio
from fhecast.results import units
from fhecast.results.runs import Run


def slowdowns(benchmarks: pd.DataFrame) -> list[str]:
    secure = benchmarks[(benchmarks["mode"] == vip.FHE) & (benchmarks.secure_bits > 0)]
    measured = secure[secure.status == "measured"].dropna(subset="slowdown")
    smallest = measured.sort_values(["size", "slowdown"]).drop_duplicates("benchmark").slowdown
    if len(smallest) < 2:
        return []
    least, middle, most = (ratio(value).rstrip("×") for value in smallest.quantile([0, 0.5, 1]))
    return [
        f"Under FHE, {len(smallest)} small VIP-Bench programs take from {least} times to {most} "
        f"times as long as in plain Python, each on its own backend. The median is {middle} times."
    ]


def primitives(top: pd.DataFrame) -> list[str]:
    seconds = top.groupby("name").steady.median()
    if not {"add", "mult", "rotate"} <= set(seconds.index):
        return []
    return [
        f"A multiplication takes {units.duration(seconds['mult'])} and a rotation "
        f"{units.duration(seconds['rotate'])}: {seconds['mult'] / seconds['add']:.0f} and "
        f"{seconds['rotate'] / seconds['add']:.0f} times an addition ({top.setting.iloc[0]}, "
        f"{units.counted(top.threads.iloc[0], 'thread')})."
    ]


def workloads(programs: pd.DataFrame) -> list[str]:
    whole = summaries.showcase(programs)
    return [
        f"The workload `{row.name}` takes {units.duration(row.seconds)}"
        + (f" and {units.size(row.peak_bytes)}" if pd.notna(row.peak_bytes) else "")
        + f" ({row.setting}, {units.counted(row.threads, 'thread')})."
        for row in whole[whole.suite == "workloads"].itertuples()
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


def errors(forecasts: pd.DataFrame) -> list[str]:
    is_ours = forecasts.model == LEVEL_AWARE
    ours, additive = forecasts[is_ours], forecasts[~is_ours]
    return [
        f"Forecasts miss {units.counted(len(ours), 'measured program')} by "
        f"{ours.error.abs().mean():.1%} on average with the machine's drift taken out, and by "
        f"{ours.raw_error.abs().mean():.1%} with it left in.",
        f"Of the measured times, {ours.covered.mean():.0%} lie in the forecast's 90% interval.",
        "Pricing every operation at the top level, as CryptOracle does, misses by "
        f"{additive.error.abs().mean():.0%}.",
    ]


def fastest(rivals: pd.DataFrame) -> list[str]:
    winners = rivals[rivals.behind == 1].groupby("kind")
    return [summaries.wins(kind, group.backend) for kind, group in winners]
