"""The first page's sentences. A function gives none where the run lacks what it needs."""

import pandas as pd

from fhecast import units
from fhecast.model import validation
from fhecast.model.forecast import ADDITIVE, LEVEL_AWARE
from fhecast.papers.vip import tables as vip
from fhecast.papers.vip.figures import ratio
from fhecast.papers.vip.published import BENCHMARKS
from fhecast.plots import summaries
from fhecast.store.runs import Run


def slowdowns(benchmarks: pd.DataFrame) -> list[str]:
    """A short run measures the cheapest programs alone, so the others count by their forecasts."""
    secure = benchmarks[(benchmarks["mode"] == vip.FHE) & (benchmarks.secure_bits > 0)]
    ranked = secure.assign(is_forecast=secure.status == "forecast").dropna(subset="slowdown")
    ranked = ranked.sort_values(["size", "is_forecast", "slowdown"])
    smallest = ranked.drop_duplicates("benchmark").sort_values("slowdown")
    if len(smallest) < 2:
        return []
    least, most = (
        f"{_times(row.slowdown)} (`{row.benchmark}`, {row.status})"
        for row in smallest.iloc[[0, -1]].itertuples()
    )
    count, forecast = len(smallest), smallest.is_forecast.sum()
    is_whole = set(BENCHMARKS) <= set(smallest.benchmark)
    which = f"{'all' if is_whole else f'{count} of the'} {len(BENCHMARKS)} VIP-Bench programs"
    said = [
        f"Under FHE, {which} take from {least} to {most} as long as in plain Python, each at its "
        "smallest size here and on its own backend.",
        f"The median is {_times(smallest.slowdown.median())}."
        if is_whole
        else "This run has no slowdown for the others, which may lie far outside that range.",
        f"Of these, {count - forecast} come from measurements and {forecast} from forecasts."
        if forecast
        else "All were measured.",
    ]
    return [" ".join(said)]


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
    ours = forecasts[forecasts.model == LEVEL_AWARE]
    random = (ours.suite == "validation").sum()
    found = [
        f"On OpenFHE's CKKS, forecast times are on average {ours.raw_error.abs().mean():.1%} from "
        f"the measured ones, and {ours.raw_error.abs().max():.0%} at worst. That is over "
        f"{units.counted(len(ours), 'case')} of programs that the model has not seen"
        + (f", {random} of them random circuits." if random else ".")
        + " Correcting the times afterwards for the machine's drift leaves "
        f"{ours.error.abs().mean():.1%}.",
        f"Of the measured times, {ours.covered.mean():.0%} lie in the forecast's 90% interval, "
        f"which is typically ±{ours.half_width.median():.0%}.",
    ]
    fair = validation.on_equal_terms(forecasts)
    if len(fair):
        misses = fair.raw_error.abs().groupby(fair.model).mean()
        found.append(
            f"On the {units.counted(len(fair) // len(misses), 'case')} starting at the top "
            "level, as CryptOracle's additive model assumes, that model misses by "
            f"{misses[ADDITIVE]:.1%} and ours by {misses[LEVEL_AWARE]:.1%}."
        )
    return found


def backend_errors(accuracy: pd.DataFrame) -> list[str]:
    """Of rows of `model.libraries.accuracy`."""
    if accuracy.empty:
        return []
    parts = (
        f"{row.raw_mean:.1%} on `{row.backend}` ({units.counted(row.cases, 'case')})"
        for row in accuracy.sort_values("raw_mean", ascending=False).itertuples()
    )
    return [f"On T2 programs, forecasts miss the measured times by {summaries.listed(parts)}."]


def fastest(rivals: pd.DataFrame) -> list[str]:
    winners = rivals[rivals.behind == 1].groupby("kind")
    return [summaries.wins(kind, group.backend) for kind, group in winners]


def _times(slowdown: float) -> str:
    return f"{ratio(slowdown).rstrip('×')} times"
