"""What widens a forecast's interval beyond one fit's residuals. Only primitives set it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import median

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from fhecast.model.features import FEATURES, ROUTINES
from fhecast.store.calibration import Fit
from fhecast.store.job import JobResult
from fhecast.store.pace import probe_around

# Routines follow the simple operations, and the others are timed once, in a cold worker.
_NOT_SIMPLE = ROUTINES | {"context", "evaluation_key"}
_RING_AND_MODULI = ["log_n", "depth", "scale_bits", "first_bits", "digits"]
# Assumed: what no primitive can show, such as how a program's operands lie in the caches.
_PROGRAMS_OWN_SPREAD = 0.05
_VISITS_TO_OUTVOTE = 3


def shared_spread(design: pd.DataFrame, fits: Iterable[Fit]) -> dict[int, float]:
    """How far a level's primitives, taken together, lie from fits that left their set out.

    A program may spend its time at one level, so errors of different levels must not cancel.
    """
    fits = list(fits)
    rows = design.assign(set=design.groupby(_RING_AND_MODULI, dropna=False).ngroup())
    rows = rows.assign(excess=_held_out_errors(rows, fits) * rows.seconds).dropna(subset="excess")
    levels = rows.groupby(["threads", "set", "level"])[["excess", "seconds"]].sum()
    sets = ((levels.excess / levels.seconds) ** 2).groupby(["threads", "set"]).mean()
    means = sets.groupby("threads").mean()
    return {
        threads: math.hypot(_PROGRAMS_OWN_SPREAD, math.sqrt(means.get(threads, 0)))
        for threads in sorted({fit.threads for fit in fits})
    }


def drift(jobs: list[JobResult], probe_seconds: Mapping[int, float]) -> tuple[float, float]:
    """The range of whole jobs' paces. A job well outside it shows the calibration to be stale."""
    paces = [
        median(times) / probe_seconds[job.threads]
        for job in jobs
        if any(case.kind == "primitive" for case in job.cases) and (times := job.probe_times())
    ]
    return _nine_in_ten(paces)


def probe_ranges(
    jobs: list[JobResult], probe_seconds: Mapping[int, float]
) -> dict[int, tuple[float, float]]:
    """How far drift moves a time that is measured as the primitives were.

    Over several visits that is the median of a case's probes. A short program with one visit falls
    within one state of the machine, as a single probe does.
    """
    paces: dict[int, list[float]] = defaultdict(list)
    for job in jobs:
        for case in (case for case in job.cases if case.kind == "primitive"):
            times = [sample.probe_seconds for sample in case.samples if sample.probe_seconds]
            if case.visits >= _VISITS_TO_OUTVOTE and (around := probe_around(case)):
                times = [around]
            paces[job.threads] += [seconds / probe_seconds[job.threads] for seconds in times]
    return {threads: _nine_in_ten(paces[threads]) for threads in sorted(paces) if paces[threads]}


def _nine_in_ten(paces: list[float]) -> tuple[float, float]:
    low, high = np.quantile(paces or [1], [0.05, 0.95])
    return min(float(low), 1), max(float(high), 1)


def _held_out_errors(rows: pd.DataFrame, fits: list[Fit]) -> np.ndarray:
    """Relative ones, on each fit's own features. NaN where the other sets are too few."""
    errors, sets = np.full(len(rows), np.nan), rows["set"].to_numpy()
    features = rows[FEATURES].to_numpy(float) / rows[["seconds"]].to_numpy(float)
    places = rows.groupby(["op", "threads"]).indices
    for fit in fits:
        if fit.op in _NOT_SIMPLE or (fit.op, fit.threads) not in places:
            continue
        own = np.asarray(places[fit.op, fit.threads])
        used = features[own][:, [FEATURES.index(name) for name in fit.coefficients]]
        used = used[:, used.any(axis=0)]
        used /= used.mean(axis=0)
        for is_out in (sets[own] == each for each in set(sets[own])):
            if (kept := (~is_out).sum()) > used.shape[1]:
                coefficients, _ = nnls(used[~is_out], np.ones(kept))
                errors[own[is_out]] = used[is_out] @ coefficients - 1
    return errors
