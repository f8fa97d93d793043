"""Figures of single forecasts, measurements, searches and profiles."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes

from fhecast import units
from fhecast.plots import flame, style
from fhecast.store.job import JobResult

Facts = Sequence[tuple[str, ...]]


def time_by_operation(breakdown: pd.DataFrame, title: str, facts: Facts) -> Axes:
    spent = breakdown.astype({"seconds": float}).groupby("operation").seconds.sum().sort_values()
    axes = _axes(title, facts, 1.6 + 0.25 * len(spent))
    bars = axes.barh(spent.index, spent, color=[style.colour(name) for name in spent.index])
    axes.bar_label(bars, [units.duration(seconds) for seconds in spent], padding=3, fontsize=8)
    axes.set(xlabel="Time (s)", xmargin=0.15)
    if spent.empty:
        axes.set_axis_off()
        axes.text(
            0.5, 0.5, "It makes no homomorphic operation.", ha="center", transform=axes.transAxes
        )
    return axes


def trade_off(
    sets: pd.DataFrame, baselines: Sequence[tuple[str, dict[str, Any]]], title: str, facts: Facts
) -> Axes:
    axes = _axes(title, facts, 3.6)
    for shade, (threads, rows) in zip(style.PALETTE, sets.groupby("threads"), strict=False):
        label = units.counted(threads, "thread")
        axes.plot(rows.peak_bytes / 1e6, rows.seconds, "o:", color=shade, label=label)
    for name, row in baselines:
        label = f"{name}, {units.counted(row['threads'], 'thread')}"
        axes.plot(row["peak_bytes"] / 1e6, row["seconds"], "kx", label=label)
    axes.set(xlabel="Peak memory (MB)", ylabel="Time (s)")
    axes.set_ylim(bottom=0)
    axes.legend(frameon=True)  # without a frame, its markers pass for points
    return axes


def command_flame_graph(result: JobResult) -> str:
    """As SVG."""
    case, svg = result.cases[0], io.StringIO()
    with matplotlib.rc_context():
        style.apply()
        figure = flame.flame_graph(case.stacks)
        origin = f"{case.program}; {result.machine.cpu}, {units.counted(result.threads, 'thread')}"
        figure.supxlabel(textwrap.shorten(origin, 140), fontsize=7, color="#555555")
        figure.savefig(svg, format="svg")
    return svg.getvalue()


def _axes(title: str, facts: Facts, height: float) -> Axes:
    """Through pyplot, which is what makes Jupyter show it."""
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(6.5, height), layout="constrained")
    figure.suptitle(textwrap.fill(title, 80), fontsize=9, parse_math=False)
    origin = "; ".join(value for _, value in facts)
    figure.supxlabel(textwrap.fill(origin, 110), fontsize=7, color="#555555", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    return axes
