"""A simple operation's time on any number of threads, from its fits on a few."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache, lru_cache
from statistics import geometric_mean

from fhecast.ir.operations import Cost, declared
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import Operation
from fhecast.libraries.registry import backend_named
from fhecast.model.amdahl import (
    Curve,
    Share,
    curve_through,
    neighbours,
    relative_time,
)
from fhecast.model.simple_costs import (
    fit_of,
    fits_of,
    fitted_seconds,
    work_along,
)
from fhecast.store.calibration import Calibration, Fit
from fhecast.store.calibrations import published_calibration
from fhecast.store.machine import Machine

# The published machine whose curves stand in where a calibration has too few thread counts.
LENDER = "ryzen-9-7950x"
_MORE_THAN_ANY_LIMBS = 1024
_Z_90 = 1.645
# At calibrated levels, a key switch's own regression and the law are taken to be equally good.
_TRUST_IN_A_COUNT = 0.5


class _Same:
    """A calibration as a cache's key, by its identity."""

    def __init__(self, calibration: Calibration) -> None:
        self.calibration = calibration

    def __hash__(self) -> int:
        return id(self.calibration)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.calibration is self.calibration


def along_curve(
    calibration: Calibration, operation: Operation, parameters: Parameters, threads: int
) -> float:
    fits = fits_of(calibration, operation, parameters)
    curve = _curve_at_any_level(_Same(calibration), operation, parameters)
    if not curve:
        fit = fit_of(calibration, operation, parameters, threads)
        return fitted_seconds(calibration, fit, operation, parameters)
    share = _share(calibration, operation, parameters)
    if not borrows_curve(fits, threads):
        # Only more caches can gain more than the threads do. Elsewhere that is the fits' noise.
        least = 0 if _is_bound_by_memory(operation) else curve.seconds(1, share) / threads
        return max(curve.seconds(threads, share), least)
    nearest = neighbours(fits, threads)[0]
    serial = serial_share(calibration, operation, parameters, threads)
    before = share(nearest)
    if threads > nearest == _cores(calibration.machine, nearest):
        before = _stepped_share(calibration, fits[nearest], operation, parameters) or before
    gain = relative_time(serial, before) / relative_time(serial, share(threads))
    return curve.seconds(nearest, share) / min(gain, max(threads / nearest, 1))


def serial_share(
    calibration: Calibration, operation: Operation, parameters: Parameters, threads: int
) -> float:
    """With a borrowed curve, never less than the machine's own second thread has shown."""
    is_lent = borrows_curve(fits_of(calibration, operation, parameters), threads)
    # Two counts show it best where the limbs are many.
    at = operation._replace(level=parameters.top_level) if is_lent else operation
    curve = _curve_at_any_level(_Same(calibration), at, parameters)
    return max(curve.serial if curve else 0, _lent_serial(operation.op) if is_lent else 0)


def borrows_curve(counts: Collection[int], threads: int) -> bool:
    """One thread count shows nothing of the curve, and two cores nothing of where it flattens."""
    return threads not in counts and (len(counts) == 1 or max(counts) <= 2)


def usable_threads(calibration: Calibration, threads: int) -> int:
    return threads if backend_named(calibration.backend).is_parallel else 1


def switches_keys(operation: Operation) -> bool:
    return declared(operation.op).cost in (Cost.KEY_SWITCH, Cost.RAISE_MODULUS, Cost.APPLY_KEY)


@lru_cache(maxsize=4096)
def _curve_at_any_level(of: _Same, operation: Operation, parameters: Parameters) -> Curve | None:
    """Each count's regression extrapolates in its own way, so outside the calibrated levels their
    ratios are noise. There the curve is the nearest calibrated level's, scaled by all of them.
    """
    calibration = of.calibration
    fits = fits_of(calibration, operation, parameters).values()
    lows, highs = zip(*(fit.levels for fit in fits), strict=True)
    inside = operation._replace(level=max(min(operation.level, *highs), *lows))
    if inside == operation or len(fits) <= 2:
        is_seen = all(
            fit.log_n[0] <= parameters.log_n <= fit.log_n[1]
            and parameters.top_level <= fit.levels[1]
            for fit in fits
        )
        trust = _TRUST_IN_A_COUNT if switches_keys(operation) else 0
        return _curve(calibration, operation, parameters, is_seen, trust)
    if not (curve := _curve(calibration, inside, parameters, is_seen=False)):
        return None

    def over_curve(at: Operation) -> list[float]:
        share = _share(calibration, at, parameters)
        return [
            fitted_seconds(calibration, fit, at, parameters) / curve.seconds(fit.threads, share)
            for fit in fits
        ]

    if min(here := over_curve(operation)) <= 0:
        return None
    scale = geometric_mean(here) / geometric_mean(over_curve(inside))
    return replace(curve, whole=curve.whole * scale)


def _curve(
    calibration: Calibration,
    operation: Operation,
    parameters: Parameters,
    is_seen: bool = True,
    trust: float = 0,
) -> Curve | None:
    """Of a simple operation. None where negative coefficients give a time below zero.

    Where no such point `is_seen`, all that parts a count's regression from the law is noise.
    """
    fits = fits_of(calibration, operation, parameters)
    times = {n: fitted_seconds(calibration, fit, operation, parameters) for n, fit in fits.items()}
    if min(times.values()) <= 0:
        return None
    noise = _Z_90 * max(fit.spread for fit in fits.values()) if is_seen else math.inf
    share = _share(calibration, operation, parameters)
    return curve_through(times, noise, share, _is_bound_by_memory(operation), trust)


@cache
def _lent_serial(op: str) -> float:
    """In the middle of the lender's range. What it has not measured goes by a key switch."""
    lender = published_calibration(LENDER)
    fit = lender.by_operation.get((op, 1))
    if not fit or fit.borrowed_from:
        fit = lender.by_operation["rotate", 1]
    log_n, level = sum(fit.log_n) // 2, sum(fit.levels) // 2
    kind: Callable[..., Parameters] = backend_named(lender.backend).parameters
    parameters = kind(log_n=log_n, depth=level, slots=1 << log_n - 1)
    curve = _curve(lender, Operation(fit.op, level), parameters)
    assert curve
    return curve.serial


def _share(calibration: Calibration, operation: Operation, parameters: Parameters) -> Share:
    """An even share of the work, down to the part that is left with a thread for every limb."""
    lanes = (1, _MORE_THAN_ANY_LIMBS)
    whole, least = (work_along(calibration.backend, operation, parameters, n).ntt for n in lanes)
    span = least / whole if whole else 1 / (operation.level + 1)
    return lambda threads: max(1 / _cores(calibration.machine, threads), span)


def _stepped_share(
    calibration: Calibration, fit: Fit, operation: Operation, parameters: Parameters
) -> float | None:
    """Where the regression has a step for an odd limb, which more threads must not inherit."""
    whole, slowest = (
        work_along(calibration.backend, operation, parameters, n) for n in (1, fit.lanes)
    )
    if fit.lanes > 1 and switches_keys(operation) and whole.ntt:
        return slowest.ntt / whole.ntt
    if slowest.shared_passes and "shared_passes" in fit.coefficients:
        return slowest.shared_passes / whole.limb_passes
    return None


def _is_bound_by_memory(operation: Operation) -> bool:
    return declared(operation.op).cost is Cost.ELEMENTWISE


def _cores(machine: Machine, threads: int) -> int:
    """A core's second thread finds its multipliers busy. Beyond the machine, each has a core."""
    return min(threads, machine.cores or threads) if threads <= machine.logical_cpus else threads
