"""Prices operations from a calibration."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from fhecast.errors import InputError, suggestion
from fhecast.ir.backend import DEFAULT_BACKEND
from fhecast.ir.parameter_sets import BootstrappedParameters, PlainParameters
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import Operation, Plan
from fhecast.model import bootstrapped, memory, routines, work
from fhecast.store.calibration import Calibration, Fit

LEVEL_AWARE, ADDITIVE = "level-aware", "additive"
MODELS = (LEVEL_AWARE, ADDITIVE)

# A three-part ciphertext costs these half as much again.
_PER_PART = frozenset({"add", "sub", "negate"})
_ENCRYPTING = frozenset({"encode", "encode_scalar", "encrypt"})
_IN_ROUNDS = ("gate_bootstrap", "lookup")
_Z_90 = 1.645
# Assumed, not fitted: the doubt that each doubling of N beyond the calibration adds.
_SPREAD_FOR_EACH_DOUBLING = 0.025
# A notice is given once this share of the time lies outside the calibration.
_NOTICEABLE_SHARE = 0.1


@dataclass(frozen=True)
class Item:
    op: str
    level: int
    count: float
    seconds: float
    joules: float | None


@dataclass(frozen=True)
class Priced:
    """`low` and `high` bound a measurement; the steady pair, one with drift taken out."""

    seconds: float
    low: float
    high: float
    steady_low: float
    steady_high: float
    joules: float | None  # where the calibration's machine had a meter
    items: list[Item]
    extrapolated: bool
    notes: list[str]


def price(
    calibration: Calibration,
    tally: Mapping[Operation, float],
    parameters: Parameters,
    threads: int,
    model: str = LEVEL_AWARE,
) -> Priced:
    """The sum of count times cost. The additive model takes every cost at the top level."""
    if model not in MODELS:
        raise InputError(f"There is no model '{model}'. {suggestion(model, MODELS)}")
    items, outside = [], _Outside(parameters)
    shared = calibration.shared_spread.get(threads, 0)
    together, apart = 0.0, defaultdict[str, float](float)
    if isinstance(parameters, BootstrappedParameters):
        tally, model = bootstrapped.with_call(tally, parameters), LEVEL_AWARE
    for operation, count in tally.items():
        fit = _fit_of(calibration, operation, parameters, threads)
        top = operation._replace(level=parameters.top_level)
        priced_as = top if model == ADDITIVE else operation
        seconds = count * seconds_of(calibration, priced_as, parameters, threads)
        watts = fit.watts or calibration.power.get(threads)
        items.append(Item(operation.op, operation.level, count, seconds, watts and watts * seconds))
        doubt = _SPREAD_FOR_EACH_DOUBLING * outside.add(fit, priced_as, seconds)
        # No operation shares more spread than it has.
        common = min(shared, fit.spread)
        together += seconds * math.hypot(common, doubt)
        apart[operation.op] += seconds * math.sqrt(fit.spread**2 - common**2)
    total = sum(item.seconds for item in items)
    # Part of the error is common to all operations, and the rest is each operation's own.
    margin = _Z_90 * math.hypot(together, *apart.values()) / (total or 1)
    paces = calibration.probe_range_at(threads)
    faster, slower = (math.hypot(margin, math.log(pace)) for pace in paces)
    energies = [item.joules for item in items if item.joules is not None]
    notices = outside.notices(total)
    return Priced(
        seconds=total,
        low=total * math.exp(-faster),
        high=total * math.exp(slower),
        steady_low=total * math.exp(-margin),
        steady_high=total * math.exp(margin),
        joules=sum(energies) if items and len(energies) == len(items) else None,
        items=items,
        extrapolated=bool(notices),
        notes=notices + outside.borrowings(),
    )


def setup_tallies(plan: Plan, parameters: Parameters) -> dict[str, Counter[Operation]]:
    """Key generation, encryption and decryption, which lie outside a program's time."""
    if isinstance(parameters, PlainParameters):
        return {}
    if isinstance(parameters, BootstrappedParameters):
        # Encrypting and decrypting a bit take microseconds.
        return {"keygen": Counter([Operation("context", 1)])}
    top, keys = parameters.top_level, memory.key_count(parameters, [plan])
    keygen = Counter({Operation("context", top): 1, Operation("evaluation_key", top): keys})
    if parameters.level_budget:
        keygen += routines.bootstrap_setup(parameters)
    # Operands that a primitive or a replay needs beforehand are no part of encryption.
    inputs = {recipe: position for position, recipe in enumerate(plan.recipes)}.values()
    encrypt = (op for op in map(plan.operation, inputs) if op.op in _ENCRYPTING)
    decrypt = Counter(map(plan.operation, plan.outputs))
    return {"keygen": +keygen, "encrypt": Counter(encrypt), "decrypt": decrypt}


def price_setup(
    calibration: Calibration, plan: Plan, parameters: Parameters, threads: int
) -> dict[str, float]:
    return {
        phase: price(calibration, tally, parameters, threads).seconds
        for phase, tally in setup_tallies(plan, parameters).items()
    }


def seconds_of(
    calibration: Calibration, operation: Operation, parameters: Parameters, threads: int
) -> float:
    fit = _fit_of(calibration, operation, parameters, threads)
    values = features_of(calibration, operation, parameters, threads, fit.lanes)
    seconds = sum(coefficient * values[name] for name, coefficient in fit.coefficients.items())
    return seconds * operation.parts / 2 if operation.op in _PER_PART else seconds


def features_of(
    calibration: Calibration, operation: Operation, parameters: Parameters, threads: int, lanes: int
) -> dict[str, float]:
    """A routine's one feature is the price of the simple operations that it is made of."""
    if isinstance(parameters, BootstrappedParameters):
        return {"round": 1 / operation.level if operation.op.startswith(_IN_ROUNDS) else 1}
    if operation.op not in routines.ROUTINES:
        cache = calibration.machine.caches.get("L3")
        return work.features(operation.op, operation.level, parameters, lanes, cache)
    parts = routines.parts(operation, parameters).items()
    costs = (
        n * seconds_of(calibration, Operation(*part), parameters, threads) for part, n in parts
    )
    return {"parts": sum(costs)}


def _fit_of(
    calibration: Calibration, operation: Operation, parameters: Parameters, threads: int
) -> Fit:
    if not isinstance(parameters, BootstrappedParameters):
        return find_fit(calibration, operation.op, threads)
    name = bootstrapped.fitted_name(operation.op, parameters)
    return find_fit(
        calibration, name, bootstrapped.fitted_threads(calibration, name, operation.level)
    )


def find_fit(calibration: Calibration, op: str, threads: int) -> Fit:
    if fit := calibration.by_operation.get((op, threads)):
        return fit
    if threads not in calibration.thread_counts:
        counts = ", ".join(map(str, calibration.thread_counts))
        machine = (
            "ryzen-9-7950x for up to 32" if calibration.backend == DEFAULT_BACKEND else "reference"
        )
        raise InputError(
            f"The calibration '{calibration.run}' has no measurements at {threads} threads, and "
            f"they are not guessed. Use --threads with one of {counts}, calibrate on a machine "
            f"with that many cores, or see --machine {machine}."
        )
    raise InputError(
        f"The calibration '{calibration.run}' has not measured {op} with --threads {threads}. Run "
        f"`fhecast calibrate` with a preset that lists primitives/{op.split()[0]}, or use "
        "--machine reference."
    )


class _Outside:
    """Gathers the time that a forecast spends outside its calibration."""

    def __init__(self, parameters: Parameters) -> None:
        self._log_n = parameters.log_n
        self._is_in_rounds = isinstance(parameters, BootstrappedParameters)
        self._seconds: dict[str, float] = {}
        self._borrowed: dict[str, set[str]] = {}

    def add(self, fit: Fit, operation: Operation, seconds: float) -> int:
        """Returns the doublings of N from the fit's range."""
        doublings = max(fit.log_n[0] - self._log_n, self._log_n - fit.log_n[1], 0)
        notices = []
        if doublings:
            rings = " to ".join(f"2^{log_n}" for log_n in dict.fromkeys(fit.log_n))
            notices.append(f"N = 2^{self._log_n} lies outside the calibrated range ({rings})")
        has_levels = operation.op not in routines.ROUTINES and not self._is_in_rounds
        if self._is_in_rounds and operation.level > fit.threads:
            notices.append(
                f"Over {fit.threads} bootstraps at once lie outside the calibrated range"
            )
        if has_levels and operation.level > fit.levels[1]:
            notices.append(f"Levels above {fit.levels[1]} lie outside the calibrated range")
        if has_levels and operation.level < fit.levels[0]:
            notices.append(f"Levels below {fit.levels[0]} lie outside the calibrated range")
        for notice in notices:
            self._seconds[notice] = self._seconds.get(notice, 0) + seconds
        if fit.borrowed_from:
            self._borrowed.setdefault(fit.borrowed_from, set()).add(operation.op)
        return doublings

    def notices(self, total: float) -> list[str]:
        return [
            f"{notice}, for {seconds / total:.0%} of the time."
            for notice, seconds in self._seconds.items()
            if seconds > _NOTICEABLE_SHARE * total
        ]

    def borrowings(self) -> list[str]:
        return [
            f"This machine's data says too little of {', '.join(sorted(ops))}, so the fits of "
            f"{donor} are scaled to stand in."
            for donor, ops in self._borrowed.items()
        ]
