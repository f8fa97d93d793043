"""Turns another machine's calibration, and a short probe of this one, into a calibration of it."""

import math
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean, median
from typing import TYPE_CHECKING

from fhecast.ir.operations import Cost, declared
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import Operation
from fhecast.model.features import ROUTINES, seconds_of
from fhecast.model.simple_costs import fitted_seconds
from fhecast.store.calibration import Calibration, Fit

if TYPE_CHECKING:
    from fhecast.model.fitting import Point

_NINE_IN_TEN = 2 * 1.645  # standard deviations
# Assumed, not fitted: releases differ in a routine's steps, and a probe times few of its shapes.
_ROUTINE_OF_ANOTHER_RELEASE = 0.2


def probed(known: Calibration, own: Calibration, points: Iterable["Point"]) -> Calibration:
    """The fits of `known`, each times one factor. `own` describes the machine of the `points`."""
    points = list(points)
    simple = [point for point in points if point.operation.op not in ROUTINES]
    is_same_release = known.library["version"] == own.library["version"]
    fits: list[Fit] = []
    shared = {}
    for threads in sorted({point.threads for point in simple}):
        nearest = min(known.thread_counts, key=lambda count: abs(count - threads))
        lent = {fit.op: _moved(fit, threads) for fit in known.fits if fit.threads == nearest}
        ratios = [
            (point, math.log(point.seconds / fitted_seconds(own, fit, *_where(point))))
            for point in simple
            if point.threads == threads and (fit := lent.get(point.operation.op))
        ]
        if not ratios:
            continue
        factors = {op: _log_factor(op, ratios) for op in lent}
        doubt = _doubt(known, [(p, ratio - factors[p.operation.op]) for p, ratio in ratios])
        shared[threads] = math.hypot(known.shared_spread.get(nearest, 0), doubt)
        for op, fit in lent.items():
            is_changed = op in ROUTINES and not is_same_release
            metered = own.by_operation.get((op, threads))
            changes = {
                "spread": math.hypot(fit.spread, doubt, _ROUTINE_OF_ANOTHER_RELEASE * is_changed),
                "watts": metered and metered.watts,
            }
            fits.append(_scaled(fit, factors[op]).model_copy(update=changes))
    calibration = own.with_fits(fits)
    calibration.probed_from = known.machine.name
    calibration.shared_spread, calibration.unit_seconds = shared, known.unit_seconds
    # So few jobs show too little of the machine's drift to call a later one stale by.
    paces = (*known.drift, *own.drift)
    calibration.drift = min(paces), max(paces)
    return _with_timed_routines(calibration, points, is_same_release)


def _with_timed_routines(
    calibration: Calibration, points: list["Point"], is_same_release: bool
) -> Calibration:
    """A release may speed up its operations more than its routines, which have loops of their own.

    On the shipped release the shipped fit counts as one more point.
    """
    ratios: dict[str, list[float]] = defaultdict(lambda: [0.0] * is_same_release)
    for point in points:
        if point.operation.op in ROUTINES and calibration.fits:
            expected = seconds_of(calibration, *_where(point), point.threads)
            ratios[point.operation.op].append(math.log(point.seconds / expected))
    return calibration.with_fits(
        [_scaled(fit, fmean(ratios.get(fit.op, [0]))) for fit in calibration.fits]
    )


def _scaled(fit: Fit, log_factor: float) -> Fit:
    coefficients = {name: value * math.exp(log_factor) for name, value in fit.coefficients.items()}
    return fit.model_copy(update={"coefficients": coefficients})


def _where(point: "Point") -> tuple[Operation, Parameters]:
    return point.operation, point.parameters


def _moved(fit: Fit, threads: int) -> Fit:
    lanes = threads if fit.lanes > 1 else 1
    return fit.model_copy(update={"threads": threads, "lanes": lanes})


def _log_factor(op: str, ratios: list[tuple["Point", float]]) -> float:
    """The mean of its own log ratios, with the median of like operations as one more."""
    if op in ROUTINES:  # whose coefficient multiplies prices that are this machine's already
        return 0
    alike = [r for p, r in ratios if _is_elementwise(p.operation.op) == _is_elementwise(op)]
    typical = median(alike or [ratio for _, ratio in ratios])
    return fmean([typical, *(ratio for point, ratio in ratios if point.operation.op == op)])


def _is_elementwise(op: str) -> bool:
    """These go at the memory's speed, and the others at the multipliers'."""
    return declared(op).cost is Cost.ELEMENTWISE


def _doubt(known: Calibration, misses: list[tuple["Point", float]]) -> float:
    """What the factors leave of whole parameter sets, and the chance of an untypical moment."""
    by_set: dict[Parameters, list[float]] = defaultdict(list)
    for point, miss in misses:
        by_set[point.parameters].append(miss)
    between_sets = math.sqrt(fmean(fmean(each) ** 2 for each in by_set.values()))
    fastest, slowest = known.drift
    return math.hypot(between_sets, math.log(slowest / fastest) / _NINE_IN_TEN)
