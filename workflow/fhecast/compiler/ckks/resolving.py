"""The smallest set of CKKS parameters that meets a request."""

import math

from fhecast.errors import InputError, NoRingError
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.ir.parameter_sets import CkksParameters
from fhecast.ir.parameters import BV, MAX_LOG_N, MIN_LOG_N, Request
from fhecast.ir.security import modulus_limit

USUAL_SCALE_BITS, USUAL_FIRST_BITS = 48, 52  # CryptOracle's
_DEFAULT_BUDGET, _WIDEST_PRIME = 3, 60
_BITS_ABOVE_THE_RING = 10


def resolve(
    request: Request,
    depth: int,
    length: int,
    fill: bool,
    bootstraps: bool,
    kind: type[CkksParameters],
) -> CkksParameters:
    """The smallest set that meets the request, for vectors of `length` (or that `fill` slots)."""
    request.require_planned_ring()
    if request.key_switching == BV:
        raise InputError(f"{BV} key switching is for BFV, BGV and scripts. Leave it out.")
    if request.scale_bits == _WIDEST_PRIME:
        raise InputError(f"scale_bits is {_WIDEST_PRIME}, too wide for CKKS. Use 20 to 59.")
    least_slots = max(2, 1 << (length - 1).bit_length())
    if request.slots and request.slots < least_slots:
        raise InputError(
            f"The program's vectors need {least_slots} slots, and --slots is {request.slots}. "
            "Raise --slots."
        )
    least_log_n = max(MIN_LOG_N, (request.slots or least_slots).bit_length())
    if request.log_n and request.log_n < least_log_n:
        raise InputError(
            f"The program's vectors need {least_slots} slots, and N = 2^{request.log_n} has "
            f"{1 << (request.log_n - 1)}. Use --log-n {least_log_n} or more."
        )

    def at(log_n: int) -> CkksParameters:
        slots = request.slots or (1 << (log_n - 1) if fill else least_slots)
        return _assemble(request, log_n, depth, slots, bootstraps, kind)

    first = at(request.log_n or least_log_n)
    standard = request.standard
    if standard is None:
        return _above_its_noise(first, request)
    candidates = (at(log_n) for log_n in range(first.log_n, MAX_LOG_N + 1))
    secure = next((p for p in candidates if p.log_qp <= modulus_limit(standard, p.log_n)), None)
    if secure is None:
        option = "--level" if request.level and not request.depth else "--depth"
        raise NoRingError(
            f"No ring up to N = 2^{MAX_LOG_N} gives {standard}-bit security at "
            f"depth {depth} (log QP = {first.log_qp}). Lower {option}, with --bootstrap on "
            f"{DEFAULT_BACKEND} if the program needs the levels, or pass --security none."
        )
    if request.log_n and secure != first:
        raise InputError(
            f"N = 2^{first.log_n} at depth {depth} is not {standard}-bit secure: log QP is "
            f"{first.log_qp}, and the limit is {modulus_limit(standard, first.log_n)}. The "
            f"smallest secure ring is N = 2^{secure.log_n}; use --log-n {secure.log_n}, or "
            "--security none."
        )
    return _above_its_noise(secure, request)


def _above_its_noise(chosen: CkksParameters, request: Request) -> CkksParameters:
    least = chosen.log_n + _BITS_ABOVE_THE_RING
    if chosen.scale_bits < least:
        # A wider scale may need the next ring.
        raise InputError(
            f"scale_bits is {chosen.scale_bits}, which the noise of N = 2^{chosen.log_n} would "
            f"swamp. Use {least + (not request.log_n)} or more."
        )
    return chosen


def _assemble(
    request: Request,
    log_n: int,
    depth: int,
    slots: int,
    bootstraps: bool,
    kind: type[CkksParameters],
) -> CkksParameters:
    log_slots = slots.bit_length() - 1
    default_budget = min(_DEFAULT_BUDGET, log_slots)
    budget = (request.level_budget or (default_budget, default_budget)) if bootstraps else None
    if budget and max(budget) > log_slots:
        raise InputError(
            f"level_budget is {list(budget)}, but {slots} slots allow {log_slots} at most. "
            "Lower it, or raise --slots."
        )
    chosen = kind(
        log_n,
        depth,
        slots,
        request.standard,
        request.scale_bits or USUAL_SCALE_BITS,
        request.first_bits or USUAL_FIRST_BITS,
        kind.usual_digits(depth, request.digits),
        request.scaling or kind.scaling,
        budget,
    )
    if chosen.first_bits <= chosen.scale_bits:
        raise InputError(
            f"first_bits ({chosen.first_bits}) must exceed scale_bits ({chosen.scale_bits}), which "
            "is also the size of every middle prime, or no result fits the last level. "
            "Raise first_bits."
        )
    if not splits_evenly(chosen.limbs, chosen.digits):
        valid = [d for d in range(1, chosen.limbs + 1) if splits_evenly(chosen.limbs, d)]
        raise InputError(
            f"{chosen.limbs} limbs do not split into {chosen.digits} digits. "
            f"Set digits to one of {', '.join(map(str, valid))}."
        )
    return chosen


def splits_evenly(limbs: int, digits: int) -> bool:
    return limbs > math.ceil(limbs / digits) * (digits - 1)
