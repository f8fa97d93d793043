"""Several machines, or several runs of one, side by side."""

from collections import Counter
from statistics import geometric_mean

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from fhecast.model.comparison import FASTER, SLOWER, compare, tasks
from fhecast.plots import costs, style, summaries
from fhecast.store.runs import Run

THRESHOLD = 0.05


def sides(runs: list[Run]) -> dict[str, Run]:
    """Each run on each of its machines, by a label. The one that shares most comes first."""
    found = [run.at(machine) for run in runs for machine in run.machines]
    names, labelled = Counter(side.machine.name for side in found), {}
    measured = [tasks(side) for side in found]
    partners = [sum(bool(own & other) for other in measured) for own in measured]
    found.insert(0, found.pop(partners.index(max(partners))))
    for number, side in enumerate(found, 1):
        label = side.machine.name
        label += f", run {side.manifest.name}" * (names[label] > 1)
        labelled[f"{label} ({number})" if label in labelled else label] = side
    return labelled


def specifications(sides: dict[str, Run]) -> pd.DataFrame:
    columns = {
        label: summaries.machine_table(side).set_index("Property").Value
        for label, side in sides.items()
    }
    return pd.DataFrame(columns).reset_index()


def ratios(sides: dict[str, Run]) -> pd.DataFrame:
    """Each case that a side shares with the first. A suite is a backend, or a model of `ml`."""
    (_, baseline), *others = sides.items()
    return pd.DataFrame(
        case | {"side": label, "suite": _suite(case["backend"], case["experiment"])}
        for label, side in others
        for case in compare(baseline, side, THRESHOLD).cases
    )


def ratio_table(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"Machine": side, "Suite": suite, "Cases": len(group)}
        | {"Ratio": geometric_mean(group.ratio)}
        | {"Middle 80%": "{:.2f}× to {:.2f}×".format(*group.ratio.quantile([0.1, 0.9]))}
        | {verdict.capitalize(): (group.verdict == verdict).sum() for verdict in (SLOWER, FASTER)}
        for (side, suite), group in rows.groupby(["side", "suite"], sort=False)
    )


def ratio_strips(rows: pd.DataFrame, baseline: str) -> Figure:
    suites, labels = sorted(set(rows.suite)), list(dict.fromkeys(rows.side))
    figure, (axes,) = style.panels(1, height=1.5 + 0.3 * len(suites) * len(labels))
    jitter = np.random.default_rng(0)
    for number, label in enumerate(labels):
        own = rows[rows.side == label]
        offset = (number + jitter.uniform(0.25, 0.75, len(own))) / len(labels) - 0.5
        colour, marker = (look[number % len(look)] for look in (style.PALETTE, style.MARKERS))
        places = own.suite.map(suites.index) + offset
        axes.scatter(own.ratio, places, 10, colour, marker=marker, alpha=0.6, label=label)
    axes.axvline(1, color="black", linewidth=0.6)
    axes.set_yticks(range(len(suites)), suites)
    axes.set(xlabel=f"Time over that of {baseline}", ylim=(len(suites) - 0.5, -0.5))
    style.log_scale(axes.xaxis, "{:g}×".format)
    figure.legend(loc="outside upper center")
    return figure


def by_threads(rows: pd.DataFrame) -> Figure:
    """A panel for each machine's time, and one for its energy where it has a meter."""
    shown = [
        (quantity, label, group.dropna(subset=quantity))
        for quantity in ("steady", "joules")
        for label, group in rows.groupby("side", sort=False)
        if group[quantity].notna().any()
    ]
    figure, panels = style.panels(len(shown), height=3, columns=2)
    for axes, (quantity, label, group) in zip(panels, shown, strict=True):
        style.draw_lines(axes, group, "threads", quantity)
        costs.label_x(axes, rows, "threads")
        axes.set_title(label, wrap=True)
        axes.set_yscale("log")
        axes.set_ylim(rows[quantity].min() / 1.5, rows[quantity].max() * 1.5)
        if quantity == "joules":
            axes.set_ylabel("Package energy for one call")
            style.log_scale(axes.yaxis, EngFormatter("J"))
        else:
            axes.set_ylabel("Time for one call")
            style.log_scale(axes.yaxis)
    style.add_legend(figure)
    return figure


def _suite(backend: str, experiment: str | None) -> str:
    return f"ml, {'-'.join(experiment.split('-')[:2])}" if experiment else backend
