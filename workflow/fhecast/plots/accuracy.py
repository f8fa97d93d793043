"""Forecasts against measurements: the rows that a notebook draws, and its figures' last touches."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.model import held_out, validation
from fhecast.model.pricing import ADDITIVE, LEVEL_AWARE
from fhecast.plots import charts, formats
from fhecast.plots.chapter import Chapter
from fhecast.store.calibration import Calibration
from fhecast.store.papers import held_out_suites
from fhecast.store.runs import Run

_MODELS = {LEVEL_AWARE: "level-aware (ours)", ADDITIVE: "additive (CryptOracle's)"}
_FAMILIES = {"validation": "random", "table3": "replays", "study": "case study"}
_LABELS = ["program", "name", "log_n", "depth", "threads", "security_label"]
_TIMES = ["seconds", "forecast", "forecast_low", "forecast_high"]


def can_be_tested(chapter: Chapter) -> bool:
    """Whether its run measured a program that its calibration can forecast."""
    return validation.can_validate(chapter.run, chapter.models.of())


def forecasts(chapter: Chapter) -> pd.DataFrame:
    """One row for each measured program and model, from a fit without its parameter set."""
    return held_out.forecasts(chapter.run, chapter.models.without)


def on_ckks(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The kernels on OpenFHE's CKKS, without the suites that have chapters of their own."""
    is_kernel = forecasts.domain.isna() & ~forecasts.suite.isin(held_out_suites())
    return forecasts[(forecasts.backend == DEFAULT_BACKEND) & is_kernel]


def footprints(run: Run, calibration: Calibration) -> pd.DataFrame:
    """One row for each case with a worker of its own: peak memory, and the errors for set-up."""
    return validation.footprints(run, calibration)


def compared(forecasts: pd.DataFrame) -> pd.DataFrame:
    """Our model on all programs, and the additive one on those that start at the top level."""
    rows = validation.compared(forecasts).sort_values("model", kind="stable")  # ours on top
    families = rows.suite.map(_FAMILIES).fillna(rows.program)
    energies = ["joules", "forecast_joules"] if rows.energy_error.notna().any() else []
    return rows[["model", *_LABELS, *_TIMES, *energies]].assign(
        model=rows.model.map(_MODELS),
        family=families.str.removeprefix("micro/").str.removeprefix("workloads/"),
    )


def models(rows: pd.DataFrame) -> dict[str, Any]:
    """Keywords for a scatter plot of `compared` rows."""
    return charts.points(rows, "model") | {"s": 18, "linewidth": 0}


def side_by_side(rows: pd.DataFrame) -> pd.DataFrame:
    """Ours first, with a `place` on the axis of threads that keeps the families apart."""
    group, family = (rows[column].rank(method="dense") - 1 for column in ("threads", "family"))
    offset = 0.6 * ((family + 0.5) / rows.family.nunique() - 0.5)
    return rows.assign(place=group + offset).sort_values("model", ascending=False, kind="stable")


def finish_errors(grid: sns.FacetGrid, title: str) -> Figure:
    """Of `side_by_side` rows. Marks no error, and each model's signed geomean."""
    counts = sorted(set(grid.data.threads))
    for model, axes in grid.axes_dict.items():
        errors = grid.data.error[grid.data.model == model]
        geomean = validation.summary(errors)["signed geomean"]
        axes.axhline(0, color="black", linewidth=0.6)
        axes.axhline(geomean, color="#555555", linestyle="--", linewidth=1)
        axes.set_xticks(range(len(counts)), counts)
    grid.set(xlim=(-0.5, len(counts) - 0.5)).set_xlabels("Threads")
    return charts.finish(grid, y=charts.Scale(title, "signed percent"), height=3.4)


def finish_agreement(grid: sns.FacetGrid) -> Figure:
    """Draws each forecast's interval, and the line on which it is exact."""
    charts.intervals(grid, x="seconds", y="forecast", by="model")
    return _against_measured(grid, grid.data.seconds, "time", formats.duration)


def memory_rows(footprints: pd.DataFrame) -> pd.DataFrame:
    return footprints[_LABELS].assign(
        family=footprints.program.str.rpartition("/")[2],
        peak_bytes=footprints.measured,
        forecast_bytes=footprints.forecast,
    )


def finish_memory(grid: sns.FacetGrid) -> Figure:
    return _against_measured(grid, grid.data.peak_bytes, "peak memory", formats.size)


def _against_measured(
    grid: sns.FacetGrid, measured: pd.Series, quantity: str, label: Callable[[float], str]
) -> Figure:
    span = [measured.min(), measured.max()]
    grid.ax.plot(span, span, color="black", linewidth=0.6, zorder=0.9)
    x, y = (charts.Scale(f"{side} {quantity}", "log", label) for side in ("Measured", "Forecast"))
    return charts.finish(grid, x, y, height=3.8)
