"""The figures and tables of the workloads and the case study."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fhecast import units
from fhecast.plots import style
from fhecast.plots.summaries import verdict

_BARS = {
    "time": ("Time, forecast", "#cc6677"),
    "energy": ("Energy, forecast", "#332288"),
    "measured": ("Time, measured", "#117733"),
    "measured_energy": ("Energy, measured", "#88ccee"),
}


def gains(rows: pd.DataFrame) -> Figure:
    """A panel for each machine, with its ratios at each thread count."""
    machines = rows.groupby("machine", sort=False)
    figure = Figure(figsize=(style.WIDTH, 3.2), layout="constrained")
    widths = machines.size().to_numpy() + 1
    panels = figure.subplots(1, len(widths), sharey=True, squeeze=False, width_ratios=widths)[0]
    for axes, (machine, group) in zip(panels, machines, strict=True):
        columns = [column for column in _BARS if column in group and group[column].notna().any()]
        places, width = np.arange(len(group)), 0.8 / len(columns)
        for number, column in enumerate(columns):
            label, shade = _BARS[column]
            offset = (number + 0.5) * width - 0.4
            axes.bar(places + offset, group[column], width, color=shade, label=label)
        axes.set_xticks(places, group.threads)
        axes.set(title=machine, xlabel="Threads")
        axes.grid(False, axis="x")
    panels[0].set_ylabel("General method over thin method")
    panels[0].yaxis.set_major_formatter("{x:g}×")
    style.add_legend(figure)
    return figure


def forecast_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Of rows of `model.workloads.unmeasured`."""
    times = [
        units.within(row.forecast, row.forecast_low, row.forecast_high)
        if pd.notna(row.forecast)
        else "not calibrated"
        for row in rows.itertuples()
    ]
    return pd.DataFrame(
        {
            "Program": rows["name"],
            "N": ring_and_security(rows),
            "Threads": rows.threads,
            "Time": times,
            "Memory": rows.forecast_bytes.map(units.size),
        }
    )


def ring_and_security(rows: pd.DataFrame) -> list[str]:
    return [f"{style.ring(row.log_n)}, {verdict(row.security_label)}" for row in rows.itertuples()]


def agreement(answer: dict[str, Any], exact: dict[str, Any]) -> str:
    """A decrypted answer beside the exact one. Lists are too long to show, so they are compared."""
    parts = []
    for name, value in answer.items():
        found, wanted = units.brief(value), units.brief(exact[name])
        if isinstance(value, list) and all(isinstance(item, float) for item in value):
            parts.append(f"{name} within {np.abs(np.subtract(value, exact[name])).max():.2g}")
        elif ", " in found:
            same = np.array(found.split(", ")) == np.array(wanted.split(", "))
            parts.append(f"the same {name} for {same.sum()} of {len(same)}")
        else:
            parts.append(f"{name} {found}" + (f" (exactly: {wanted})" if found != wanted else ""))
    return "; ".join(parts) or "none, since the inputs are synthetic"
