"""OpenFHE's releases against each other, from their shipped runs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colors, ticker
from matplotlib.figure import Figure

from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.libraries.registry import BACKENDS
from fhecast.model.changes import FASTER, INCONCLUSIVE, SAME, SLOWER
from fhecast.plots import formats, style
from fhecast.plots.outputs import Bullets, Note, Output, Table
from fhecast.store.disk.paths import RELEASE_RUNS
from fhecast.store.runs import Run

# The colours end at these ratios, either way.
_DEEPEST = 3
_SHADES = colors.LinearSegmentedColormap.from_list("change", ["#2166ac", "#ffffff", "#b2182b"])
_MARKS = {SAME: "=", INCONCLUSIVE: "{:.2f}?"}
_COLUMNS = ["ratio", "ratio_low", "ratio_high", "smallest_change", "verdict"]
_NAMED = 3


def folders() -> dict[str, Path]:
    """Each release's run, the oldest first."""
    recipe = BACKENDS[DEFAULT_BACKEND].recipe
    assert recipe
    return {release: RELEASE_RUNS / release for release in recipe.releases}


def tidy(compared: Mapping[tuple[str, str], list[dict[str, Any]]]) -> pd.DataFrame:
    """From the `operations` or `cases` of each comparison of a baseline with a release."""
    rows = pd.DataFrame(
        {"baseline": baseline, "release": release, "name": row["program"].rpartition("/")[2]} | row
        for (baseline, release), found in compared.items()
        for row in found
    )
    of_cases = ["size", "parameters", "secure_bits", "security_label", "seconds_a", "seconds_b"]
    return rows[["baseline", "release", "name", *(c for c in of_cases if c in rows), *_COLUMNS]]


def design(samples: pd.DataFrame) -> Table:
    """Of one release's run."""
    rows = [
        {
            "Parameters": parameters,
            "Cases": len(own.drop_duplicates(["program", "size", "level"])),
            "Visits": own.visit.nunique(),
            "Samples a case": own["round"].nunique(),
        }
        for (_, parameters), own in samples.groupby(["log_n", "parameters"])
    ]
    return Table(pd.DataFrame(rows), "What each release ran, on one thread.")


def faults() -> Output:
    runs = {release: Run.load(folder) for release, folder in folders().items()}
    jobs = [job for run in runs.values() for job in run.jobs]
    loaded = sum(job.was_under_load for job in jobs)
    failed = [f"{release}: {problem}" for release, run in runs.items() for problem in run.problems]
    return [
        Bullets(failed) if failed else "Every release gave the right answer in every case.",
        Note(f"Other programs loaded the machine during {loaded} of the {len(jobs)} jobs.")
        if loaded
        else None,
    ]


def pairs_figure(pairs: pd.DataFrame, old: str, new: str) -> Figure:
    """`pairs` has a row for each round of one case, with each release's seconds."""
    figure, (times, ratios) = style.panels(2, height=2.8)
    for release, look in style.looks([old, new]).items():
        times.plot(pairs["round"] + 1, pairs[release], look.marker, c=look.colour, label=release)
    ratios.plot(pairs["round"] + 1, pairs[new] / pairs[old], "D", color="#555555")
    times.set(ylabel="Time for one call")
    ratios.set(ylabel=f"{new} over {old}")
    times.yaxis.set_major_formatter(ticker.FuncFormatter(lambda time, _: formats.duration(time)))
    for axes in (times, ratios):
        axes.set(xlabel="Round", ylim=(0, 1.1 * axes.get_ylim()[1]))
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        for first in pairs.groupby("visit")["round"].min().iloc[1:]:
            axes.axvline(first + 0.5, color=style.GREY, linestyle=":")
    style.add_legend(figure)
    return figure


def change_map(rows: pd.DataFrame, order: list[str], title: str) -> Figure:
    """A cell for each operation and release, coloured where there is a change."""
    releases = list(rows.release.unique())
    figure = Figure(figsize=(style.WIDTH, 1.1 + 0.22 * len(order)), layout="constrained")
    axes, shades = figure.subplots(), np.ones((len(order), len(releases)))
    for row in rows.to_dict("records"):
        x, y, mark = releases.index(row["release"]), order.index(row["name"]), row["verdict"]
        shades[y, x] = shade = 1 if mark in _MARKS else row["ratio"]
        is_dark = max(shade, 1 / shade) > _DEEPEST**0.7
        ink = "#666666" if mark in _MARKS else "white" if is_dark else "black"
        text = _MARKS.get(mark, "{:.2f}").format(row["ratio"])
        axes.text(x, y, text, ha="center", va="center", color=ink, size=8, in_layout=False)
    mesh = axes.pcolormesh(
        range(len(releases)),
        range(len(order)),
        shades,
        cmap=_SHADES,
        norm=colors.LogNorm(1 / _DEEPEST, _DEEPEST),
        edgecolor="#e6e6e6",
        linewidth=0.4,
    )
    axes.set_xticks(range(len(releases)), releases)
    axes.set_yticks(range(len(order)), order)
    axes.set(xlabel="Release")
    axes.invert_yaxis()
    axes.grid(False)
    axes.tick_params(labeltop=True)
    ticks = [1 / _DEEPEST, 0.5, 1, 2, _DEEPEST]
    bar = figure.colorbar(mesh, label=title, ticks=ticks, format="{x:.2g}×", shrink=0.6)
    bar.minorticks_off()
    bar.solids.set(rasterized=False, edgecolor="face")  # type: ignore[union-attr]
    return figure


def history_figure(rows: pd.DataFrame, names: list[str]) -> Figure:
    """A panel for each of these operations, from the first release on."""
    releases = [rows.baseline.iloc[0], *rows.release.unique()]
    figure, panels = style.panels(len(names), height=2.3, sharey=True)
    for place, (name, axes) in enumerate(zip(names, panels, strict=True)):
        own = rows[rows.name == name].set_index("release").reindex(releases)
        own.loc[releases[0], "ratio"] = 1
        colour = style.colour(name)
        axes.axhline(1, color=style.GREY, linewidth=1)
        axes.plot(own.ratio.to_numpy(), "o-", color=colour, markersize=3.5, linewidth=1.2)
        axes.vlines(range(len(own)), own.ratio_low, own.ratio_high, color=colour, linewidth=1.2)
        axes.set_xticks(range(len(releases)), releases, rotation=90)
        axes.set(title=name, ylabel=None if place % 3 else f"Time over {releases[0]}")
    style.log_scale(panels[0].yaxis, "{:g}×".format)
    panels[0].yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5]))
    return figure


def step_sentences(steps: pd.DataFrame) -> Bullets:
    items = []
    for (baseline, release), own in steps.groupby(["baseline", "release"], sort=False):
        parts = []
        for verdict in (FASTER, SLOWER):
            if len(changed := own[own.verdict == verdict]):
                largest = changed.sort_values("ratio", ascending=verdict == FASTER)[:_NAMED]
                named = (
                    f"`{name}` {ratio:.2f}×" for name, ratio in largest[["name", "ratio"]].values
                )
                led = "led by " if len(changed) > _NAMED else ""
                parts.append(f"{len(changed)} {verdict} ({led}{', '.join(named)})")
        if same := int((own.verdict == SAME).sum()):
            parts.append(f"{same} the same")
        if len(unsure := own[own.verdict == INCONCLUSIVE]):
            limit = unsure.smallest_change.median()
            could = f"a change of about {limit:.0%} would have shown"
            parts.append(f"{len(unsure)} inconclusive ({could})")
        items.append(f"From {baseline} to {release}: {formats.listed(parts)}.")
    return Bullets(items)


def slowdowns(steps: pd.DataFrame) -> Output:
    slower = steps[steps.verdict == SLOWER]
    if slower.empty:
        return "No operation was found slower in a release than in the one before."
    rows = pd.DataFrame(
        {
            "Release": slower.release,
            "Against": slower.baseline,
            "Operation": slower.name,
            "Ratio (90%)": _with_intervals(slower),
        }
    )
    return [
        f"As a gate, this test would have stopped {formats.listed(slower.release.unique())}.",
        Table(rows, "Each operation that a release made slower."),
    ]


def overall(since: pd.DataFrame) -> str:
    last = since[since.release == since.release.iloc[-1]].sort_values("ratio")
    best, worst = last.iloc[0], last.iloc[-1]
    counts = last.verdict.value_counts()
    return (
        f"In {best.release}, {counts.get(FASTER, 0)} of the {len(last)} operations are faster than "
        f"in {best.baseline}, and {counts.get(SLOWER, 0)} slower. On average their times are "
        f"{np.exp(np.log(last.ratio).mean()):.2f} of what they were (the geometric mean), from "
        f"{best.ratio:.2f} for `{best['name']}` to {worst.ratio:.2f} for `{worst['name']}`."
    )


def secure_table(cases: pd.DataFrame) -> Table:
    """Of one comparison, at the secure parameters whose calls take longest."""
    secure = cases[cases.secure_bits > 0]
    parameters = secure.groupby("parameters").seconds_b.sum().idxmax()
    own = secure[secure.parameters == parameters].sort_values("seconds_b", ascending=False)
    old, new = own.baseline.iloc[0], own.release.iloc[0]
    rows = pd.DataFrame(
        {
            "Operation": own.name,
            old: own.seconds_a,
            new: own.seconds_b,
            "Ratio (90%)": _with_intervals(own),
            "Verdict": own.verdict,
        }
    )
    caption = f"One call at {parameters}. Times are medians, and ratios come from the pairs."
    return Table(rows, caption, dict.fromkeys((old, new), formats.duration))


def _with_intervals(rows: pd.DataFrame) -> list[str]:
    bounds = rows[["ratio", "ratio_low", "ratio_high"]].to_numpy()
    return [f"{ratio:.2f} ({low:.2f} to {high:.2f})" for ratio, low, high in bounds]
