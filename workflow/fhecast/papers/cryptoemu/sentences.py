"""What a run shows of the emulator, in words."""

import pandas as pd

from fhecast.papers.cryptoemu.tables import TITLES
from fhecast.plots.formats import counted, duration, listed
from fhecast.plots.outputs import Lack
from fhecast.store.calibration import Calibration


def unmeasured(units: pd.DataFrame) -> Lack | None:
    measured = set(units.unit[units.basis == "measured"])
    names = [f"`{unit}`" for unit in TITLES if unit not in measured]
    return Lack(f"This run has no measurement here of {listed(names)}.") if names else None


def scaling_caption(width: int, calibration: Calibration | None) -> str:
    cores = counted(max(calibration.thread_counts) if calibration else 1, "core")
    return (
        f"Each unit's time against the number of cores, at {width} bits, after Figures 18 to 24. "
        "The forecasts schedule each unit's gates, with the adder that suits the cores. They take "
        f"a gate to last as long as it does on {cores} here. Beyond that they are extrapolated, "
        "and their intervals widen by an assumed amount."
    )


def forecast_errors(rows: pd.DataFrame) -> list[str]:
    return [
        f"On `{backend}`, forecasts miss the measured times by {each.raw_error.abs().mean():.1%} "
        f"on average and {each.raw_error.abs().max():.1%} at worst, over "
        f"{counted(len(each), 'case')} of {counted(each.program.nunique(), 'program')}. With "
        f"drift taken out, the average is {each.error.abs().mean():.1%}."
        for backend, each in rows.dropna(subset="error").groupby("backend", sort=False)
    ]


def measured_both_ways(programs: pd.DataFrame) -> list[str]:
    pairs = programs[programs.hides_branches].merge(
        programs[programs.round_trips > 0],
        on=["program", "word_bits", "backend", "threads"],
        suffixes=("", "_revealed"),
    )
    return [
        f"As measured on {counted(pair.threads, 'core')}, at the preset's inputs and bound, "
        f"`{pair.program}` took {duration(pair.seconds)} and {pair.bootstraps:,.0f} bootstraps "
        f"with its branches hidden, against {duration(pair.seconds_revealed)} and "
        f"{pair.bootstraps_revealed:,.0f} with them revealed ({pair.security_label})."
        for pair in pairs.itertuples()
    ] or ["This run measured no program both ways, so the price is only a forecast."]
