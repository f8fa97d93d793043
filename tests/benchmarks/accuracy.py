"""The scorecard of stored runs, with the present model. It times nothing."""

from functools import cache

import pandas as pd

from benchmarks.shared import shipped_runs
from fhecast.model import held_out, validation
from fhecast.model.fitting import fit
from fhecast.model.pricing import LEVEL_AWARE
from fhecast.model.scorecard import scorecard
from fhecast.model.stored_models import Models
from fhecast.plots import accuracy, scores
from fhecast.store.runs import Run


def forecasts_of(run):
    """Fitted anew, since a run's own calibrations may be of an older model."""

    def fit_without(backend, left_out):
        return fit(*held_out.without(run, backend, left_out)).calibration

    return held_out.forecasts(run, fit_without)


@cache
def loaded(folders):
    return [(run, forecasts_of(run)) for run in map(Run.load, folders or [None])]


def span(values, style="{:.1%}"):
    ends = values.dropna().agg(["min", "max"]).dropna()
    return " to ".join(dict.fromkeys(map(style.format, ends)))


def ranges(cards):
    """Each figure as one range over all the runs that have it."""
    rows = [
        {
            "figure": f"{figure}: {of}",
            "target": group.target.iloc[0],
            "over cases": span(group.value),
            "met": f"{group.met.sum()} of {group.met.count()}" if group.met.count() else "",
            "over programs": span(group.over_programs),
            "worst": f"{max(group.worst, key=abs):+.0%}" if group.worst.count() else "",
            "programs": span(group.programs, "{}"),
            "cases": span(group.cases, "{}"),
        }
        for (figure, of), group in pd.concat(cards).groupby(["figure", "of"], sort=False)
    ]
    return pd.DataFrame(rows)


def show(runs):
    for run, _ in runs:
        said = [getattr(each, "text", each) for each in scores.caveats(run)]
        print(f"{run.name}, on {run.machine.cpu}.", *said, scores.of_earlier_memory(run) or "")
    print(ranges(scorecard(rows) for _, rows in runs).to_string(index=False))


def targets(runs):
    show(loaded(tuple(runs or ())))


def on_ckks(runs):
    """What has no target in the scorecard."""
    found = []
    for run, rows in loaded(tuple(runs or ())):
        rows, models = accuracy.on_ckks(rows), Models(run)
        ours, fair = rows[rows.model == LEVEL_AWARE], validation.on_equal_terms(rows)
        set_up = validation.footprints(run, fit(run).calibration)
        errors = {
            **{f"On {count} threads": each.raw_error for count, each in ours.groupby("threads")},
            "With drift taken out": ours.error,
            **{f"From the top level, {name}": e.raw_error for name, e in fair.groupby("model")},
            "Unseen bootstraps": validation.unseen_bootstraps(run, models.up_to).get("raw_error"),
            **{f"Set-up, {part}": set_up.get(part) for part in ("keygen", "encrypt", "decrypt")},
        }
        found += [
            (name, each.abs().mean(), each.count())
            for name, each in errors.items()
            if each is not None and each.count()
        ]
    table = pd.DataFrame(found, columns=["name", "error", "cases"])
    for name, group in table.groupby("name", sort=False):
        print(f"{name}: {span(group.error)}, on {span(group.cases, '{}')} cases")


def history():
    """Every reference run that was shipped. It needs a clone with its history."""
    show([(run, forecasts_of(run)) for _, run in shipped_runs()])


PARTS = [targets, on_ckks, history]
