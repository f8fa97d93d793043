"""Figures of fits and forecasts. Each takes rows of `model.fitting` or `model.validation`."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from fhecast import units
from fhecast.model import validation
from fhecast.model.pricing import ADDITIVE, LEVEL_AWARE
from fhecast.plots import style

_SMALLEST_NAMED_SHARE = 0.03
_MODELS = {LEVEL_AWARE: "level-aware, all programs", ADDITIVE: "additive, top-level programs"}
_FAMILIES = {"validation": "random", "table3": "replays", "study": "case study"}


def residuals(rows: pd.DataFrame) -> Figure:
    """Fitted against measured, and the error by ring."""
    figure, (left, right) = style.panels(2)
    named = rows.assign(op=rows.op.where(rows.op.isin(style.OPERATIONS[:8]), "other"))
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(rows))
    named = named.assign(place=named.log_n + jitter).sort_values("op", key=lambda op: op != "other")
    for op, group in named.groupby("op", sort=False):
        look: dict[str, Any] = {
            "s": 8,
            "color": style.colour(op),
            "linewidths": 0,
            "rasterized": True,
        }
        left.scatter(group.measured, group.fitted, label=op, **look)
        right.scatter(group.place, group.error, **look)
    span = [rows.measured.min(), rows.measured.max()]
    left.plot(span, span, color="black", linewidth=0.6)
    left.set(xlabel="Measured", ylabel="Fitted")
    style.log_scale(left.xaxis)
    style.log_scale(left.yaxis)
    left.tick_params(axis="x", rotation=45)
    right.axhline(0, color="black", linewidth=0.6)
    right.set(xlabel="Ring dimension N", ylabel="Error of the fit")
    style.ticks_at(right, rows.log_n, style.ring)
    style.percent_scale(right.yaxis)
    style.add_legend(figure, markerscale=2)
    return figure


def errors(rows: pd.DataFrame, column: str = "raw_error") -> Figure:
    """Each model's error by program and thread count, with its signed geomean dashed."""
    rows = rows.assign(family=rows.suite.map(_FAMILIES).fillna(rows.program))
    models, families, counts = _by_model(rows), sorted(set(rows.family)), sorted(set(rows.threads))
    figure, panels = style.panels(len(models), height=3.4, sharey=True)
    for axes, (model, group) in zip(panels, models.items(), strict=True):
        for program, points in group.groupby("family"):
            number = families.index(program)
            name = program.removeprefix("micro/").removeprefix("workloads/")
            offset = 0.6 * ((number + 0.5) / len(families) - 0.5)
            places = points.threads.map(counts.index) + offset
            marker = style.MARKERS[number % len(style.MARKERS)]
            axes.scatter(places, points[column], 18, style.colour(name), marker=marker, label=name)
        geomean = np.expm1(np.log1p(group[column]).mean())
        axes.axhline(0, color="black", linewidth=0.6)
        axes.axhline(geomean, color="#555555", linestyle="--", linewidth=1, label="geomean")
        axes.set_xticks(range(len(counts)), counts)
        axes.set(
            title=_MODELS[model].capitalize(), xlabel="Threads", xlim=(-0.5, len(counts) - 0.5)
        )
        style.percent_scale(axes.yaxis)
    panels[0].set_ylabel("Forecast against measurement")
    style.add_legend(figure)
    return figure


def agreement(rows: pd.DataFrame) -> Figure:
    """Forecast against the time as measured, with each forecast's interval."""
    figure, (axes,) = style.panels(1, height=3.8)
    for number, (model, group) in enumerate(_by_model(rows).items()):
        bars = [group.forecast - group.forecast_low, group.forecast_high - group.forecast]
        look: dict[str, Any] = {"color": style.colour(model), "markersize": 4, "elinewidth": 0.6}
        look["zorder"] = 3 - number / 2
        axes.errorbar(
            group.seconds,
            group.forecast,
            bars,
            fmt=style.MARKERS[number],
            label=_MODELS[model],
            **look,
        )
    span = [rows.seconds.min(), rows.seconds.max()]
    axes.plot(span, span, color="black", linewidth=0.6)
    axes.set(xlabel="Measured time", ylabel="Forecast time")
    style.log_scale(axes.xaxis)
    style.log_scale(axes.yaxis)
    style.add_legend(figure)
    return figure


def memory(rows: pd.DataFrame) -> Figure:
    figure, (axes,) = style.panels(1, height=3.4)
    span = [rows.measured.min(), rows.measured.max()]
    axes.plot(span, span, color="black", linewidth=0.6)
    for program, group in rows.groupby("program"):
        name = program.rpartition("/")[2]
        axes.scatter(group.measured, group.forecast, 18, style.colour(name), label=name, zorder=3)
    axes.set(xlabel="Measured peak memory", ylabel="Forecast peak memory")
    style.log_scale(axes.xaxis, units.size)
    style.log_scale(axes.yaxis, units.size)
    style.add_legend(figure)
    return figure


def breakdown(rows: pd.DataFrame, columns: dict[str, str]) -> Figure:
    """Stacked shares by operation: a bar for each program and each of the labelled columns."""
    totals = rows.groupby(["name", "op"])[list(columns)].sum().astype(float)
    shares = (totals / totals.groupby("name").transform("sum")).rename(columns=columns)
    table = shares.stack().unstack("op").fillna(0)
    named = [op for op in table if table[op].max() >= _SMALLEST_NAMED_SHARE]
    table = table[named].assign(other=table.drop(columns=named).sum(axis=1))
    figure = Figure(figsize=(style.WIDTH, max(3, 1.1 + 0.3 * len(table))), layout="constrained")
    axes = figure.subplots()
    places = np.arange(len(table)) + np.arange(len(table)) // len(columns) * 0.5
    left = np.zeros(len(table))
    for op in [*table[named].sum().sort_values(ascending=False).index, "other"]:
        axes.barh(
            places, table[op], 0.9, left=left, color=style.colour(op), label=op, linewidth=0.5
        )
        left += table[op].to_numpy()
    labels = [name if len(columns) == 1 else f"{name}, {what}" for name, what in table.index]
    axes.set_yticks(places, labels)
    axes.set(xlim=(0, 1), xlabel="Share of the program")
    axes.invert_yaxis()
    axes.grid(False)
    sns.despine(ax=axes)
    style.percent_scale(axes.xaxis, signed=False)
    style.add_legend(figure)
    return figure


def _by_model(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return dict(list(validation.compared(rows).groupby("model", sort=False)))
