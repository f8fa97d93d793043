"""The CKKS sets that meet a standard and a precision, each at its cheapest."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Protocol

from fhecast.compiler.ckks.choosing import WIDEST_PRIME
from fhecast.compiler.ckks.resolving import splits_evenly
from fhecast.errors import InputError
from fhecast.ir.backend.searched import SearchedParameters
from fhecast.ir.parameters import MAX_LOG_N, SCALING_TECHNIQUES, Request
from fhecast.tuning.tunable import Candidate, standard_of

# The largest error of a run is itself random, and its forecast is not exact.
MARGIN_BITS = 1.5
_SCALES = range(20, WIDEST_PRIME)
_MOST_DIGITS, _BUDGETS = 12, range(2, 6)
# A smaller scale leaves too few primes near it for the ring.
_BITS_ABOVE_THE_RING = 14
_SETTINGS = ("log_n", "depth", "slots", "scale_bits", "first_bits", "digits", "level_budget")


class OnReals(Protocol):
    name: str
    request: Request
    kind: type[SearchedParameters]
    fills_slots: bool
    keeps_scaling: bool

    def with_scale(self, scale_bits: int, first_bits: int | None) -> SearchedParameters | None:
        """Its depth, slots and first prime at that scale, in the smallest ring that holds them."""

    def precision_bits(self, parameters: SearchedParameters) -> float: ...


def feasible_sets(tunable: OnReals, precision_bits: float) -> list[Candidate]:
    """For each count of digits and budget, the cheapest set, as precise as that allows."""
    request = tunable.request
    scales = [request.scale_bits] if request.scale_bits else _SCALES
    bases = list(filter(None, (tunable.with_scale(scale, request.first_bits) for scale in scales)))
    if not bases:
        raise InputError(f"No first prime holds the results of {tunable.name}. Raise --depth.")
    best: dict[tuple[int, tuple[int, int] | None], SearchedParameters] = {}
    most_bits = None
    for parameters in (each for base in bases for each in _variants(base, tunable, request)):
        bits = tunable.precision_bits(parameters) - MARGIN_BITS
        most_bits = bits if most_bits is None else max(bits, most_bits)
        key = parameters.digits, parameters.level_budget
        if bits >= precision_bits and _size(parameters) <= _size(best.get(key, parameters)):
            best[key] = parameters
    if most_bits is None:
        rings = (
            f"N = 2^{request.log_n} does not give"
            if request.log_n
            else f"no ring up to 2^{MAX_LOG_N} gives"
        )
        remedy = "Leave out --log-n" if request.log_n else "Lower --depth, with --bootstrap"
        wanted = (
            f"{request.standard}-bit security at depth {bases[0].depth}"
            if request.standard
            else "room"
        )
        raise InputError(
            f"The {'security' if request.standard else 'ring'} cannot be met: {rings} {wanted} for "
            f"{bases[0].slots} slots. {remedy}, or lower --security."
        )
    if not best and most_bits < 1:
        raise InputError(
            f"The precision cannot be met: no set keeps the error of {tunable.name} below 1. Scale "
            "its values nearer to 1; `predict` names the line of any result that is lost."
        )
    if not best:
        at = f" at {request.standard}-bit security" if request.standard else ""
        raise InputError(
            f"The precision cannot be met: {tunable.name} can be sure of {int(most_bits)} "
            f"bits{at}, and {precision_bits:g} were asked for. Lower --precision-bits."
        )
    return [candidate_of(tunable, parameters) for parameters in best.values()]


def candidate_of(tunable: OnReals, parameters: SearchedParameters) -> Candidate:
    settings = {name: getattr(parameters, name) for name in _SETTINGS if getattr(parameters, name)}
    if parameters.scaling in SCALING_TECHNIQUES:
        settings["scaling"] = parameters.scaling
    if parameters.level_budget:
        settings["bootstrap"] = True
    bits = tunable.precision_bits(parameters)
    return Candidate(parameters, settings | standard_of(parameters), bits)


def library_defaults(tunable: OnReals) -> Candidate | None:
    """What the library chooses when it is told only the depth, the slots and the standard."""
    usual, request = tunable.kind, tunable.request
    if (base := tunable.with_scale(usual.default_scale_bits, WIDEST_PRIME)) is None:
        return None
    budget = base.level_budget and _within(usual.default_level_budget, base.slots)
    found = _in_its_ring(
        replace(base, level_budget=budget).with_default_techniques(tunable.keeps_scaling),
        tunable,
        replace(request, log_n=None) if request.standard else request,
    )
    return candidate_of(tunable, found) if found else None


def _variants(
    base: SearchedParameters, tunable: OnReals, request: Request
) -> Iterator[SearchedParameters]:
    budgets: set[tuple[int, int] | None] = {None}
    if base.level_budget:
        pairs = [request.level_budget] if request.level_budget else product(_BUDGETS, _BUDGETS)
        budgets = {_within(pair, base.slots) for pair in pairs}
    counts = [request.digits] if request.digits else range(1, _MOST_DIGITS + 1)
    for digits, budget in product(counts, sorted(budgets, key=str)):
        parameters = replace(base, digits=digits, level_budget=budget)
        placed = splits_evenly(parameters.limbs, digits) and _in_its_ring(
            parameters, tunable, request
        )
        if placed and placed.scale_bits >= placed.log_n + _BITS_ABOVE_THE_RING:
            yield placed


def _in_its_ring(
    parameters: SearchedParameters, tunable: OnReals, request: Request
) -> SearchedParameters | None:
    log_n = parameters.log_n
    if request.standard:
        if (secure := replace(parameters, security=request.standard).in_smallest_ring()) is None:
            return None
        log_n = max(log_n, secure.log_n)
    if log_n > (request.log_n or log_n):
        return None
    log_n = request.log_n or log_n
    slots = 1 << (log_n - 1) if tunable.fills_slots else parameters.slots
    return replace(parameters, log_n=log_n, slots=slots, security=request.standard)


def _within(budget: tuple[int, int], slots: int) -> tuple[int, int]:
    most = slots.bit_length() - 1
    return min(budget[0], most), min(budget[1], most)


def _size(parameters: SearchedParameters) -> tuple[int, int, int]:
    """All that the cost depends on, beside the digits and the budget."""
    return parameters.log_n, parameters.limbs, parameters.special_primes
