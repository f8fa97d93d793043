"""The regression's features, and the time of one operation as they and its fit give it."""

import math

from fhecast.errors import InputError
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.ir.operations import TABLE, Cost, declared
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import Operation, Work
from fhecast.libraries.registry import backend_named
from fhecast.store.calibration import Calibration, Fit

ROUTINES = frozenset(name for name, each in TABLE.items() if each.cost is Cost.ROUTINE)
# All that `features_of` can give, in its order.
FEATURES = [
    *("ntt", "limb_passes", "conversion", "call", "slot_fft", "spilled_passes", "shared_passes"),
    *("ring", "parts", "round"),
]

# About this many ciphertexts pass through the cache between two uses of one.
_VALUES_IN_FLIGHT = 24
_USUAL_CACHE_BYTES = 2**25


def seconds_of(
    calibration: Calibration,
    operation: Operation,
    parameters: Parameters,
    threads: int,
    observed: Work | None = None,
) -> float:
    fit = fit_of(calibration, operation, parameters, threads)
    values = features_of(calibration, operation, parameters, threads, fit.lanes, observed)
    seconds = sum(coefficient * values[name] for name, coefficient in fit.coefficients.items())
    return seconds * operation.parts / 2 if declared(operation.op).per_part else seconds


def features_of(
    calibration: Calibration,
    operation: Operation,
    parameters: Parameters,
    threads: int,
    lanes: int,
    observed: Work | None = None,
) -> dict[str, float]:
    """In order of importance: a fit with few points takes only the first.

    A routine's one feature is the price of the simple operations that it is made of.
    """
    costs = backend_named(calibration.backend).costs
    if costs.runs_in_rounds:
        return {"round": 1 / (operation.at_once or 1)}
    if operation.op in ROUTINES:
        parts = costs.parts(operation, parameters).items()
        return {"parts": sum(n * seconds_of(calibration, p, parameters, threads) for p, n in parts)}
    if observed:
        work = Work(*(amount / lanes for amount in observed))
    else:
        work = costs.work(operation, parameters, lanes)
    ring, slots = 1 << parameters.log_n, costs.encoded_slots(parameters)
    in_flight = _VALUES_IN_FLIGHT * 2 * (operation.level + 1) * ring * 8
    spilled = in_flight / (in_flight + (calibration.machine.caches.get("L3") or _USUAL_CACHE_BYTES))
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


def fit_of(
    calibration: Calibration, operation: Operation, parameters: Parameters, threads: int
) -> Fit:
    costs = backend_named(calibration.backend).costs
    name = costs.fit_name(declared(operation.op).name, parameters)
    if costs.runs_in_rounds:
        # More cores than were calibrated are taken not to slow each other any further.
        counts = sorted(fit.threads for fit in calibration.fits if fit.op == name) or [1]
        threads = max((n for n in counts if n <= operation.at_once), default=counts[0])
    if fit := calibration.by_operation.get((name, threads)):
        return fit
    if threads not in calibration.thread_counts:
        known = ", ".join(map(str, calibration.thread_counts))
        machine = (
            "ryzen-9-7950x for up to 32" if calibration.backend == DEFAULT_BACKEND else "reference"
        )
        raise InputError(
            f"The calibration '{calibration.run}' has no measurements at {threads} threads, and "
            f"they are not guessed. Use --threads with one of {known}, calibrate on a machine "
            f"with that many cores, or see --machine {machine}."
        )
    raise InputError(
        f"The calibration '{calibration.run}' has not measured {name} with --threads {threads}. "
        f"Run `fhecast calibrate` with a preset that lists primitives/{operation.op}, or use "
        "--machine reference."
    )
