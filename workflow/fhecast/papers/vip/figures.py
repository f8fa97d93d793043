"""VIP-Bench's figures and tables. Rows are `model.vip`'s."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fhecast import units
from fhecast.papers.vip.tables import FHE, MODES, NATIVE
from fhecast.plots import style
from fhecast.plots.summaries import verdict

_HEIGHT_OF_A_ROW = 0.24


def ratio(value: float) -> str:
    """A slowdown, which may have nine digits."""
    for limit, word in ((1e9, " billion"), (1e6, " million")):
        if value >= limit:
            return f"{units.three_digits(value / limit)}{word}×"
    return f"{units.three_digits(float(f'{value:.3g}'))}×"


def modes(rows: pd.DataFrame) -> Figure:
    """Each benchmark's time in each mode. A forecast is hollow."""
    figure, axes, place = _by_benchmark(rows)
    for number, mode in enumerate(MODES):
        for basis, group in rows[rows["mode"] == mode].groupby("basis"):
            is_measured = basis == "measured"
            low = group.seconds_low if is_measured else group.forecast_low
            high = group.seconds_high if is_measured else group.forecast_high
            axes.errorbar(
                group.time,
                [place[name] for name in group.benchmark],
                xerr=[group.time - low, high - group.time],
                fmt=style.MARKERS[number],
                color=style.PALETTE[number],
                mfc=style.PALETTE[number] if is_measured else "white",
                ms=5,
                label=mode if is_measured else f"{mode}, forecast",
            )
    style.log_scale(axes.xaxis)
    axes.set_xlabel("Time of the evaluation")
    style.add_legend(figure)
    return figure


def errors(rows: pd.DataFrame) -> Figure:
    """How far each forecast is from its measurement."""
    figure, axes, place = _by_benchmark(rows)
    places = [place[name] for name in rows.benchmark]
    axes.axvline(0, color="black", lw=0.8)
    axes.plot(rows.raw_error, places, "o", color=style.PALETTE[0], ms=5, label="as measured")
    axes.plot(rows.error, places, "s", color=style.GREY, ms=4, label="drift taken out")
    style.percent_scale(axes.xaxis)
    axes.set_xlabel("Forecast's error")
    style.add_legend(figure)
    return figure


def costs(rows: pd.DataFrame) -> pd.DataFrame:
    """Table V. Instructions are left out where the machine counted none."""
    is_forecast = rows.basis == "forecast"
    modes = [
        f"{row.backend}, {units.counted(row.threads, 'thread')}"
        + ("" if row.secure_bits > 0 else f", {verdict(row.security_label)}")
        + ", forecast" * (row.basis == "forecast")
        if row.mode == FHE
        else row.mode
        for row in rows.itertuples()
    ]
    names = rows.benchmark.astype(str) + ", size " + rows["size"].astype(str)
    table = pd.DataFrame(
        {
            "Benchmark": names.where(~names.duplicated(), ""),
            "Mode": modes,
            "Time": rows.time,
            "Slowdown": rows.slowdown.where(rows["mode"] != NATIVE),
            "Peak memory": rows.peak_bytes.where(~is_forecast, rows.forecast_bytes),
            "Instructions": rows.instructions,
            "Bootstraps": rows.bootstraps,
        }
    )
    return table.dropna(axis="columns", how="all")


COST_FORMATS = {
    "Time": units.duration,
    "Slowdown": ratio,
    "Peak memory": units.size,
    "Instructions": "{:,.0f}".format,
    "Bootstraps": "{:,.0f}".format,
}


def _by_benchmark(rows: pd.DataFrame) -> tuple[Figure, Axes, dict[str, int]]:
    place = {name: number for number, name in enumerate(dict.fromkeys(rows.benchmark))}
    figure, (axes,) = style.panels(1, height=1.4 + _HEIGHT_OF_A_ROW * len(place))
    figure.set_figwidth(style.WIDTH)
    axes.set_yticks(list(place.values()), list(place))
    axes.set_ylim(len(place) - 0.5, -0.5)
    return figure, axes, place
