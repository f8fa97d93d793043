"""Several machines, or several runs of one, side by side."""

from collections import Counter
from collections.abc import Sequence
from statistics import geometric_mean

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from fhecast.model.changes import FASTER, SLOWER
from fhecast.model.comparison import compare, tasks
from fhecast.plots import charts, style, summaries
from fhecast.plots.outputs import Table
from fhecast.store.disk.paths import SECOND_MACHINE, Workspace
from fhecast.store.locating import find_run, imported_runs
from fhecast.store.runs import Run

THRESHOLD = 0.05


def beside(own: Run, named: Sequence[str]) -> tuple[list[Run], str]:
    """The runs to compare, and a sentence where a shipped one had to stand in.

    `named` are names or folders, with `own` first. Without any, the imported runs join it.
    """
    workspace = Workspace.find()
    folders = [find_run(workspace, str(name)) for name in named[1:]]
    if not named:
        folders = [folder for folder in imported_runs(workspace) if folder != own.folder]
    if folders or len(own.machines) > 1:
        return [own, *map(Run.load, folders)], ""
    if own.is_reference:
        remark = "The reference run is compared here with part of a run on a second machine."
        return [own, Run.load(SECOND_MACHINE)], remark
    remark = "With no run imported, this one stands beside the shipped reference run."
    return [own, Run.load()], remark


def sides(runs: list[Run]) -> dict[str, Run]:
    """Each run on each of its machines, by a label. The one that shares most comes first."""
    found = [run.at(machine) for run in runs for machine in run.machines]
    names, labelled = Counter(side.machine.name for side in found), {}
    measured = [tasks(side) for side in found]
    partners = [sum(bool(own & other) for other in measured) for own in measured]
    found.insert(0, found.pop(partners.index(max(partners))))
    for number, side in enumerate(found, 1):
        label = side.machine.name
        if names[label] > 1:
            label += f", run {side.manifest.name}"
        labelled[f"{label} ({number})" if label in labelled else label] = side
    return labelled


def specifications(sides: dict[str, Run]) -> Table:
    columns = {
        label: summaries.machine_table(side).set_index("Property").Value
        for label, side in sides.items()
    }
    return Table(pd.DataFrame(columns).reset_index(), "After CryptOracle's Table 6.")


def ratios(sides: dict[str, Run]) -> pd.DataFrame:
    """Each case that a side shares with the first. A suite is a backend, or a model of `ml`."""
    (_, baseline), *others = sides.items()
    return pd.DataFrame(
        case | {"side": label, "suite": _suite(case["backend"], case["experiment"])}
        for label, side in others
        for case in compare(baseline, side, THRESHOLD).cases
    )


def ratio_points(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns of `ratios` that say what a point of the figure is."""
    labels = ["side", "suite", "program", "size", "arguments", "level", "parameters", "threads"]
    return rows[[*labels, "ratio", "ratio_low", "ratio_high", "verdict", "security_label"]]


def ratio_table(rows: pd.DataFrame, baseline: str) -> Table:
    table = pd.DataFrame(
        {"Suite": suite, "Ratio": geometric_mean(group.ratio), "Machine": side}
        | {"Middle 80%": "{:.2f}× to {:.2f}×".format(*group.ratio.quantile([0.1, 0.9]))}
        | {"Cases": len(group)}
        | {verdict.capitalize(): (group.verdict == verdict).sum() for verdict in (SLOWER, FASTER)}
        for (side, suite), group in rows.groupby(["side", "suite"], sort=False)
    )
    return Table(
        table,
        f"Times over those of {baseline}, as geometric means. The last two columns count the "
        f"significant differences of more than {THRESHOLD:.0%}, which `fhecast compare` lists. The "
        "test allows for noise and for the number of cases, so even a large ratio of one case may "
        "be inconclusive.",
        {"Ratio": "{:.2f}×".format},
    )


def without_shared_cases(sides: dict[str, Run], rows: pd.DataFrame) -> list[str]:
    """A sentence for each side that has no row among the `ratios`."""
    baseline, *others = sides
    return [
        f"{label} shares no case with {baseline}. Run one preset on both."
        for label in others
        if label not in set(rows.get("side", ()))
    ]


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


def in_panels(rows: pd.DataFrame) -> pd.DataFrame:
    """With a `panel` for each side's time, and one for its energy where it has a meter."""
    labels = ["side", "name", "threads", "parameters"]
    stacked = charts.stacked(rows, ["steady", "joules"], keep=labels)
    energies = stacked.side + ", energy"
    return stacked.assign(panel=stacked.side.where(stacked.quantity == "steady", energies))


def on_one_scale(grid: sns.FacetGrid) -> Figure:
    """Finishes a grid of `in_panels`, so that all times share an axis, and all energies another."""
    rows = grid.data
    quantities = dict(zip(rows.panel, rows.quantity, strict=True))
    for panel, axes in grid.axes_dict.items():
        values = rows.value[rows.quantity == quantities[panel]]
        axes.set(yscale="log", ylim=(values.min() / 1.5, values.max() * 1.5))
        axes.title.set_wrap(True)
    return charts.finish(grid, x="threads", y=quantities, height=3)


def _suite(backend: str, experiment: str | None) -> str:
    return f"ml, {'-'.join(experiment.split('-')[:2])}" if experiment else backend
