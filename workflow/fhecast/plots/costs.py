"""Figures of measured costs. Each takes rows of `results.tables`."""

from collections.abc import Callable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from fhecast import units
from fhecast.plots import style

HEADLINE_PRIMITIVES = ("add", "add_plain", "mult", "mult_plain", "rescale", "rotate", "fast_rotate")
_AXES: dict[str, tuple[str, Callable[[float], str]]] = {
    "log_n": ("Ring dimension N", style.ring),
    "depth": ("Depth", "{:g}".format),
    "level": ("Levels left", "{:g}".format),
    "slots": ("Slots", "{:g}".format),
    "threads": ("Threads", "{:g}".format),
    "security": ("Security standard (bits)", "{:g}".format),
}


def headline(primitives: pd.DataFrame) -> pd.DataFrame:
    """A few primitives that span the range of costs, or any few where those are absent."""
    names = set(primitives["name"])
    chosen = names.intersection(HEADLINE_PRIMITIVES) or sorted(names)[: len(HEADLINE_PRIMITIVES)]
    return primitives[primitives["name"].isin(chosen)]


def ranking(rows: pd.DataFrame) -> Figure:
    """Every case's time on one logarithmic axis."""
    ordered = rows.drop_duplicates("name").sort_values("steady")
    figure, (axes,) = style.panels(1, height=1.1 + 0.2 * len(ordered))
    for place, row in enumerate(ordered.itertuples()):
        is_coloured = row.kind == "program" or row.name in style.OPERATIONS
        bars = [[row.steady - row.steady_low], [row.steady_high - row.steady]]
        shade = style.colour(row.name) if is_coloured else "#777777"
        axes.errorbar(row.steady, place, xerr=bars, color=shade, marker="o", markersize=5)
        label, end = units.duration(row.steady), (row.steady_high, place)
        axes.annotate(label, end, (6, 0), textcoords="offset points", va="center", fontsize=8)
    axes.set_yticks(range(len(ordered)), ordered["name"])
    axes.set_xlim(ordered.steady_low.min() / 1.5, ordered.steady_high.max() * 4)
    axes.set(xlabel="Time for one call", ylim=(-0.7, len(ordered) - 0.3))
    style.log_scale(axes.xaxis)
    return figure


def against(rows: pd.DataFrame, axis: str) -> Figure:
    """Time against one axis of the sweep."""
    figure, (axes,) = style.panels(1)
    _draw(axes, rows, axis, "steady")
    style.add_legend(figure)
    return figure


def time_and_energy(rows: pd.DataFrame) -> Figure:
    """Against threads. The energy panel is there only where energy was measured."""
    metered = rows.dropna(subset="joules")
    figure, axes = style.panels(1 if metered.empty else 2)
    _draw(axes[0], rows, "threads", "steady")
    if not metered.empty:
        _draw(axes[1], metered, "threads", "joules")
    style.add_legend(figure)
    return figure


def events(rows: pd.DataFrame) -> Figure:
    """One panel for each event, against threads."""
    figure, panels = style.panels(rows.event.nunique(), height=2.6)
    for axes, (event, group) in zip(panels, rows.groupby("event", sort=False), strict=True):
        style.draw_lines(axes, group, "threads", "value")
        label_x(axes, group, "threads")
        is_ratio = "ipc" in event.split("/")
        axes.set(title=event, ylabel="Instructions a cycle" if is_ratio else "For one call")
        if group.value.min() > 0 and not is_ratio:
            style.log_scale(axes.yaxis, EngFormatter(sep=""))
    style.add_legend(figure)
    return figure


def matrix_sizes(rows: pd.DataFrame) -> Figure:
    """One panel for each matrix size, against the ring, with a line for each thread count."""
    figure, panels = style.panels(
        rows["size"].nunique(), height=2.6, columns=2, sharex=True, sharey=True
    )
    for axes, (size, group) in zip(panels, rows.groupby("size"), strict=True):
        style.draw_lines(axes, group, "log_n", "steady", by="threads")
        axes.set_title(f"{size:g} × {size:g}")
        label_x(axes, rows, "log_n")
        axes.set_ylabel("Time")
        axes.label_outer()
    style.log_scale(panels[0].yaxis)
    style.add_legend(figure)
    return figure


def drift(probes: pd.DataFrame) -> Figure:
    figure, (axes,) = style.panels(1, height=2.8)
    for number, (threads, group) in enumerate(probes.groupby("threads")):
        label, shade = units.counted(threads, "thread"), style.PALETTE[number % len(style.PALETTE)]
        axes.scatter(group["at"], group.ratio - 1, s=3, color=shade, label=label, rasterized=True)
    low, high = probes.ratio.quantile([0.002, 0.998]) - 1
    axes.set(xlabel="Measuring time (s)", ylabel="Probe against its typical time")
    axes.set_ylim(low - 0.05, high + 0.05)
    style.percent_scale(axes.yaxis)
    style.add_legend(figure, markerscale=3)
    return figure


def _draw(axes: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    style.draw_lines(axes, rows, x, y)
    label_x(axes, rows, x)
    if y == "joules":
        axes.set_ylabel("Package energy for one call")
        style.log_scale(axes.yaxis, EngFormatter("J"))
    else:
        axes.set_ylabel("Time for one call")
        style.log_scale(axes.yaxis)


def label_x(axes: Axes, rows: pd.DataFrame, x: str) -> None:
    title, label = _AXES[x]
    if x in ("threads", "slots"):
        axes.set_xscale("log", base=2)
    style.ticks_at(axes, rows[x], label)
    axes.set_xlabel(title)
