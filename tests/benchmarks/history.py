"""The forecasts' errors on every reference run that was shipped. It times nothing."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.shared import calibrations_of, git, unpack
from fhecast.model import validation
from fhecast.model.pricing import ADDITIVE, LEVEL_AWARE
from fhecast.papers.t2 import tables as libraries
from fhecast.store.runs import Run


def shipped_runs():
    """Oldest first. A run that was shipped again with more jobs counts once, in its last form."""
    folder, runs = Path("data/reference"), {}
    for commit in git("log", "--format=%h", "--", folder / "results").decode().split():
        with tempfile.TemporaryDirectory() as scratch:
            unpack(commit, scratch, folder)
            run = Run.load(Path(scratch, folder))
        if run.manifest.preset == "reference" and run.encrypted_jobs:
            runs.setdefault(min(job.started for job in run.encrypted_jobs), (commit, run))
    return [runs[started] for started in sorted(runs)]


def on_ckks(run, calibration):
    rows = validation.forecasts(run, calibration)
    ours, fair = rows[rows.model == LEVEL_AWARE], validation.on_equal_terms(rows)
    misses = fair.raw_error.abs().groupby(fair.model).mean()
    return {
        "cpu": run.machine.cpu,
        "cases": len(ours),
        "random": (ours.suite == "validation").sum(),
        "as measured": ours.raw_error.abs().mean(),
        "worst": validation.summary(ours.raw_error)["worst"],
        "in interval": ours.covered.mean(),
        "half-width": ours.half_width.median(),
        "without drift": ours.error.abs().mean(),
        "at the top": len(fair) // 2,
        "ours there": misses[LEVEL_AWARE],
        "additive there": misses[ADDITIVE],
    }


def on_t2(run, calibrations):
    rows = libraries.programs(run, calibrations).query("suite == 't2'")
    if rows.empty:
        return None
    winners = libraries.winners(rows)
    picks = (winners.picked == winners.raw_winner).sum()
    return libraries.accuracy(rows).assign(picks=f"{picks} of {len(winners)}")


def errors():
    ckks, t2 = {}, {}
    for commit, run in shipped_runs():
        calibrations = calibrations_of(run)
        ckks[commit] = on_ckks(run, calibrations["openfhe-ckks"])
        t2[commit] = on_t2(run, calibrations)
    print(pd.DataFrame.from_dict(ckks, orient="index").round(4).to_string())
    print(pd.concat(t2).sort_values("backend", kind="stable").round(4).to_string())


PARTS = [errors]
