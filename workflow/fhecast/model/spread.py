"""What widens a forecast's interval beyond one fit's residuals. Only primitives set it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean, median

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
# Assumed, and weighted as so many parameter sets, since a few can agree by chance.
_PRIOR_SPREAD, _PRIOR_SETS = 0.05, 2
_VISITS_TO_OUTVOTE = 3


def shared_spread(design: pd.DataFrame, fits: Iterable[Fit]) -> dict[int, float]:
    """How far a parameter set's primitives, taken together, lie from fits that left it out."""
    sets = design.groupby(_RING_AND_MODULI, dropna=False).ngroup().to_numpy()
    seconds, features = design.seconds.to_numpy(float), design[FEATURES].to_numpy(float)
    places = design.groupby(["op", "threads"]).indices
    # For each thread count and set: the seconds as forecast and as measured.
    totals: dict[int, dict[int, np.ndarray]] = {}
    for fit in fits:
        own = totals.setdefault(fit.threads, defaultdict(lambda: np.zeros(2)))
        if fit.op in _NOT_SIMPLE or (fit.op, fit.threads) not in places:
            continue
        rows = np.asarray(places[fit.op, fit.threads])
        used = features[rows][:, [FEATURES.index(name) for name in fit.coefficients]]
        relative = used / seconds[rows, None]
        relative = relative[:, relative.any(axis=0)]
        relative /= relative.mean(axis=0)
        for each in set(sets[rows]):
            is_out = sets[rows] == each
            if (~is_out).sum() > relative.shape[1]:
                coefficients, _ = nnls(relative[~is_out], np.ones((~is_out).sum()))
                measured = seconds[rows][is_out]
                own[each] += relative[is_out] @ coefficients @ measured, measured.sum()
    return {threads: _pooled(own.values()) for threads, own in sorted(totals.items())}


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


def _pooled(totals: Iterable[np.ndarray]) -> float:
    squares = [math.log(forecast / measured) ** 2 for forecast, measured in totals if forecast]
    return math.sqrt(fmean([*squares, *[_PRIOR_SPREAD**2] * _PRIOR_SETS]))
