"""Fits primitives: one regression of time for each operation and thread count, then power."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from statistics import fmean, median

import numpy as np
import pandas as pd

from fhecast.errors import InputError
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import Operation
from fhecast.libraries.registry import backend_named
from fhecast.model import unit_costs
from fhecast.model.features import FEATURES, ROUTINES, features_of
from fhecast.model.power import RegressPower, on_log_watts, with_power
from fhecast.model.probed import probed
from fhecast.model.regression import Regress, coefficients_of, on_relative_error
from fhecast.model.spread import drift, probe_ranges, shared_spread
from fhecast.store.calibration import Calibration, Fit
from fhecast.store.calibrations import reference_calibration
from fhecast.store.job import JobResult, were_disturbed
from fhecast.store.runs import Run

# For a fit with too few points to judge itself by.
_UNKNOWN_SPREAD = 0.1
_OF_PARAMETERS = (
    *("log_n", "depth", "slots", "scale_bits", "first_bits"),
    *("digits", "digit_limbs", "special_primes"),
)
_DESIGN = ["op", "threads", *_OF_PARAMETERS, "level", "seconds", "watts", *FEATURES]
_OF_A_LIBRARY = ("name", "version", "build")


@dataclass(frozen=True)
class Point:
    operation: Operation
    parameters: Parameters
    threads: int
    seconds: float
    watts: float | None


@dataclass(frozen=True)
class Fitted:
    calibration: Calibration
    design: pd.DataFrame  # a row for each point, with its features
    unit_design: pd.DataFrame  # the same, of the unit costs


def fit(
    run: Run,
    largest_log_n: int | None = None,
    regress: Regress = on_relative_error,
    regress_power: RegressPower = on_log_watts,
) -> Fitted:
    """Programs never enter a fit, so they can validate it. Nor do rings above `largest_log_n`."""
    backend = run.backend or DEFAULT_BACKEND
    jobs = [job for job in run.encrypted_jobs if job.backend == backend]
    kept = [job for job in jobs if job.parameters["log_n"] <= (largest_log_n or 99)]
    pagings = [job.paging_seconds for job in jobs if job.paging_seconds]
    empty = Calibration(
        run=run.manifest.name,
        backend=backend,
        library={k: v for job in jobs for k, v in job.library.items() if k in _OF_A_LIBRARY},
        machine=run.machine,
        measured=max((job.started for job in jobs), default=""),
        fits=[],
        probe_seconds=run.probe_seconds,
        drift=drift(kept, run.probe_seconds),
        probe_range=probe_ranges(kept, run.probe_seconds),
        paging_seconds=fmean(pagings) if pagings else None,
        disturbed=were_disturbed(kept),
    )
    points = list(_points(kept, run.probe_seconds))
    fitted = fit_points(empty, points, regress=regress, regress_power=regress_power)
    if run.manifest.is_probe and points:
        scaled = probed(reference_calibration(backend), fitted.calibration, points)
        scaled.disturbed = empty.disturbed or any(job.was_under_load for job in kept)
        return replace(fitted, calibration=scaled)
    return fitted


def points_of(run: Run) -> Iterable[Point]:
    """Of the default backend."""
    jobs = [job for job in run.encrypted_jobs if job.backend == DEFAULT_BACKEND]
    return _points(jobs, run.probe_seconds)


def has_points(run: Run) -> bool:
    """Whether the default backend has anything to fit. A routine needs its simple operations."""
    return any(point.operation.op not in ROUTINES for point in points_of(run))


def fit_backends(run: Run) -> dict[str, Fitted]:
    """Each backend that the run has primitives of."""
    fitted = {backend: fit(run.on(backend)) for backend in run.backends}
    return {backend: each for backend, each in fitted.items() if each.calibration.fits}


def fit_points(
    empty: Calibration,
    points: Iterable[Point],
    share_limbs: bool = True,
    regress: Regress = on_relative_error,
    regress_power: RegressPower = on_log_watts,
) -> Fitted:
    """Without `share_limbs`, the features count all the work instead of the slowest thread's."""
    grouped: dict[tuple[str, int], list[Point]] = defaultdict(list)
    costs = backend_named(empty.backend).costs
    for point in points:
        grouped[costs.fit_name(point.operation.op, point.parameters), point.threads].append(point)
    fits: list[Fit] = []
    rows = []
    for op, threads in sorted(grouped, key=lambda key: (key[0] in ROUTINES, key)):
        group, lanes = grouped[op, threads], threads if share_limbs else 1
        so_far = empty.with_fits(fits)
        try:
            table = [features_of(so_far, p.operation, p.parameters, threads, lanes) for p in group]
        except InputError:  # a routine whose simple operations were not measured
            continue
        features = pd.DataFrame(table).reindex(columns=FEATURES, fill_value=0).astype(float)
        seconds = pd.Series([point.seconds for point in group], name="seconds")
        result = regress(features.copy(), seconds.copy())
        coefficients = coefficients_of(result, features, op)
        coefficients = coefficients[coefficients.index.isin(list(table[0]))]
        misses = (features[coefficients.index] @ coefficients / seconds - 1).to_numpy()
        freedom = getattr(result, "df_resid", len(group) - len(coefficients))
        spread = float(np.sqrt(misses @ misses / freedom)) if freedom > 1 else _UNKNOWN_SPREAD
        fits.append(_as_fit(op, group, lanes, coefficients, spread))
        for point, values in zip(group, table, strict=True):
            rows.append(_labels(op, point) | dict.fromkeys(FEATURES, 0.0) | values)
    calibration = empty.with_fits(fits)
    design = pd.DataFrame(rows, columns=_DESIGN).astype({"watts": float})
    calibration.shared_spread = shared_spread(design, fits)
    unit_design = unit_costs.design_of(chain(*grouped.values()), empty.backend)
    calibration.unit_seconds = unit_costs.fit_units(unit_design)
    return Fitted(with_power(calibration, design, regress_power), design, unit_design)


def _points(jobs: list[JobResult], probe_seconds: dict[int, float]) -> Iterable[Point]:
    for job in jobs:
        parameters, timed = job.parameter_set, []
        if job.status == "ok" and any(case.kind == "primitive" for case in job.cases):
            pace = median(job.probe_times()) / probe_seconds[job.threads]
            first_uses = job.first_use_seconds.items()
            timed = [(Operation(op, parameters.top_level), s / pace) for op, s in first_uses]
        if backend_named(job.backend).costs.runs_in_rounds:
            timed += _rounds(job, probe_seconds[job.threads]) if timed else ()
            watts = next(filter(None, (case.watts() for case in job.cases)), None)
            yield from (Point(each, parameters, job.threads, s, watts) for each, s in timed)
            continue
        yield from (Point(operation, parameters, job.threads, s, None) for operation, s in timed)
        for case in job.cases:
            # A user's own kernel may time one step too, but only the suite's are known to be fair.
            if case.kind != "primitive" or not case.program.startswith("primitives/"):
                continue
            if case.operations and (steady := case.steady_seconds(probe_seconds[job.threads])):
                operation = case.operations[0].operation
                yield Point(operation, job.parameter_set, job.threads, steady.median, case.watts())


def _rounds(job: JobResult, probe_seconds: float) -> Iterator[tuple[Operation, float]]:
    """The seconds of one bootstrap in each of the job's primitives, and of a call."""
    measured = [
        (case.operations[0], steady.median)
        for case in job.cases
        if case.kind == "primitive" and len(case.operations) == 1
        if case.operations[0].at_once == job.threads
        and (steady := case.steady_seconds(probe_seconds))
    ]
    counts, fixed = [entry.count for entry, _ in measured], 0.0
    if call := backend_named(job.backend).costs.call:
        if len(set(counts)) < 2:
            return
        seconds = np.array([each for _, each in measured])
        intercept = np.polyfit(counts, seconds, 1, w=1 / seconds)[1]
        fixed = float(np.clip(intercept, 1e-4, 0.9 * min(seconds)))
        yield call, fixed
    for entry, each in measured:
        yield Operation(entry.op, at_once=job.threads), (each - fixed) / entry.count


def _labels(op: str, point: Point) -> dict[str, object]:
    return {
        "op": op,
        "threads": point.threads,
        **{name: getattr(point.parameters, name, None) for name in _OF_PARAMETERS},
        "level": point.operation.shown_level,
        "seconds": point.seconds,
        "watts": point.watts,
    }


def _as_fit(
    op: str, points: list[Point], lanes: int, coefficients: pd.Series, spread: float
) -> Fit:
    rings = [point.parameters.log_n for point in points]
    levels = [point.operation.shown_level for point in points]
    return Fit(
        op=op,
        threads=points[0].threads,
        lanes=lanes,
        coefficients=coefficients.to_dict(),
        spread=spread,
        observations=len(points),
        log_n=(min(rings), max(rings)),
        levels=(min(levels), max(levels)),
    )
