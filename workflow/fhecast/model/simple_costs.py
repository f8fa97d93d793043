"""An operation that is no routine: its features, its fits, and its time by one of them."""

import math
from collections.abc import Mapping
from functools import lru_cache

from fhecast.errors import InputError
from fhecast.ir.operations import declared
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import Operation, Work
from fhecast.libraries.registry import backend_named
from fhecast.model.amdahl import (
    neighbours,
)
from fhecast.store.calibration import Calibration, Fit

# About this many ciphertexts pass through the cache between two uses of one.
_VALUES_IN_FLIGHT = 24
_USUAL_CACHE_BYTES = 2**25


def fitted_seconds(
    calibration: Calibration, fit: Fit, operation: Operation, parameters: Parameters
) -> float:
    """By that one regression."""
    values = counted_features(calibration, operation, parameters, fit.lanes)
    return weighted_sum(fit, operation, values)


def counted_features(
    calibration: Calibration, operation: Operation, parameters: Parameters, lanes: int
) -> Mapping[str, float]:
    """In order of importance: a fit with few points takes only the first."""
    cache_bytes = calibration.machine.caches.get("L3") or _USUAL_CACHE_BYTES
    return _counted(calibration.backend, cache_bytes, operation, parameters, lanes)


def weighted_sum(fit: Fit, operation: Operation, values: Mapping[str, float]) -> float:
    seconds = sum(coefficient * values[name] for name, coefficient in fit.coefficients.items())
    return seconds * operation.parts / 2 if declared(operation.op).per_part else seconds


def fits_of(
    calibration: Calibration, operation: Operation, parameters: Parameters
) -> dict[int, Fit]:
    """By thread count, from the fewest."""
    costs = backend_named(calibration.backend).costs
    name = costs.fit_name(declared(operation.op).name, parameters)
    if fits := calibration.by_threads.get(name):
        return fits
    raise InputError(
        f"The calibration '{calibration.run}' has not measured {name}. Run `fhecast calibrate` "
        f"with a preset that lists primitives/{operation.op}, or use --machine reference."
    )


def fit_of(
    calibration: Calibration, operation: Operation, parameters: Parameters, threads: int
) -> Fit:
    """Between two calibrated thread counts, the less certain one's."""
    fits = fits_of(calibration, operation, parameters)
    if (costs := backend_named(calibration.backend).costs).runs_in_rounds:
        # A call's cost was fitted together with the rounds of its thread count.
        busy = threads if operation == costs.call else operation.at_once
        # More cores than were calibrated are taken not to slow each other any further.
        return fits[neighbours(fits, busy)[0]]
    return max((fits[count] for count in neighbours(fits, threads)), key=lambda fit: fit.spread)


@lru_cache(maxsize=4096)
def work_along(backend: str, operation: Operation, parameters: Parameters, lanes: int) -> Work:
    """Along the slowest of so many threads."""
    return backend_named(backend).costs.work(operation, parameters, lanes)


@lru_cache(maxsize=4096)
def _counted(
    backend: str, cache_bytes: int, operation: Operation, parameters: Parameters, lanes: int
) -> Mapping[str, float]:
    costs = backend_named(backend).costs
    if costs.runs_in_rounds:
        return {"round": 1 / (operation.at_once or 1)}
    work = work_along(backend, operation, parameters, lanes)
    ring, slots = 1 << parameters.log_n, costs.encoded_slots(parameters)
    in_flight = _VALUES_IN_FLIGHT * 2 * (operation.level + 1) * ring * 8
    spilled = in_flight / (in_flight + cache_bytes)
    return {
        "ntt": work.ntt * ring * parameters.log_n,
        "limb_passes": work.limb_passes * ring,
        "conversion": work.conversion * ring,
        "call": 1,
        "slot_fft": slots * math.log2(slots) * (operation.op in ("encode", "decrypt")),
        "spilled_passes": work.limb_passes * ring * spilled,
        "shared_passes": work.shared_passes * ring,
        "ring": ring,
    }
