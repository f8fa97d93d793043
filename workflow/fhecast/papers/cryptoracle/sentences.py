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


def against_additive(forecasts: pd.DataFrame) -> list[str]:
    fair = validation.on_equal_terms(forecasts)
    if fair.empty:
        return []
    misses = fair.raw_error.abs().groupby(fair.model).mean()
    return [
        f"On the {units.counted(len(fair) // len(misses), 'case')} of "
        f"{units.counted(fair.program.nunique(), 'program')} that start at the top level, as "
        f"CryptOracle's additive model assumes, that model misses by {misses[ADDITIVE]:.1%} and "
        f"ours by {misses[LEVEL_AWARE]:.1%}."
    ]
