"""CryptOracle's workloads and model on a run, in words. There are none for what it lacks."""

import pandas as pd

from fhecast import units
from fhecast.model import validation
from fhecast.model.pricing import ADDITIVE, LEVEL_AWARE
from fhecast.papers.cryptoracle.tables import showcase


def workloads(programs: pd.DataFrame) -> list[str]:
    whole = showcase(programs)
    return [
        f"The workload `{row.name}` takes {units.duration(row.seconds)}"
        + (f" and {units.size(row.peak_bytes)}" if pd.notna(row.peak_bytes) else "")
        + f" ({row.parameters}, {units.counted(row.threads, 'thread')})."
        for row in whole[whole.suite == "workloads"].itertuples()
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
