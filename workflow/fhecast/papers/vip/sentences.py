"""What a run shows of VIP-Bench, in words. There are none where it lacks what they need."""

import pandas as pd

from fhecast.papers.vip import tables as vip
from fhecast.papers.vip.figures import ratio
from fhecast.papers.vip.published import BENCHMARKS


def slowdowns(benchmarks: pd.DataFrame) -> list[str]:
    """A short run measures the cheapest programs alone, so the others count by their forecasts."""
    secure = benchmarks[(benchmarks["mode"] == vip.FHE) & (benchmarks.secure_bits > 0)]
    ranked = secure.assign(is_forecast=secure.basis == "forecast").dropna(subset="slowdown")
    ranked = ranked.sort_values(["size", "is_forecast", "slowdown"])
    smallest = ranked.drop_duplicates("benchmark").sort_values("slowdown")
    if len(smallest) < 2:
        return []
    least, most = (
        f"{_times(row.slowdown)} (`{row.benchmark}`, {row.basis})"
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


def _times(slowdown: float) -> str:
    return f"{ratio(slowdown).rstrip('×')} times"
