"""The sets that a BFV or BGV script may get from OpenFHE, estimated from the one that it got.

They only rank the settings. A rehearsal gives the true set.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from fhecast.compiler.ckks.resolving import splits_evenly
from fhecast.frontends.scripts.openfhe.rehearsal import Rehearsal
from fhecast.frontends.scripts.openfhe.tunable import (
    NOISE_MARGIN_BITS,
    keeps_meaning,
    lower_depth,
    noise_margin,
)
from fhecast.frontends.scripts.trials import Variant
from fhecast.ir.parameters import BV, HYBRID, MAX_LOG_N, Request
from fhecast.ir.schemes import BFV
from fhecast.libraries.openfhe.moduli import bfv_primes
from fhecast.libraries.openfhe.parameters import EXACT_MARGIN_BITS, SPECIAL_PRIME_BITS
from fhecast.libraries.openfhe.script_parameters import ExactScriptParameters

_LEAST_LOG_N = 10
_PRIME_BITS = range(60, 29, -1)
_DIGITS = range(1, 7)
_BITS_ABOVE_PLAIN = 4


def exact_variants(written: Rehearsal, request: Request) -> Iterator[Variant]:
    """The widest primes first. What the request fixes stays."""
    (own,) = written.contexts
    assert isinstance(own, ExactScriptParameters)
    rings = [n for n in range(_LEAST_LOG_N, MAX_LOG_N + 1) if keeps_meaning(written, n)]
    rings = [request.log_n] if request.log_n else rings
    least = 1 if own.scheme == BFV else lower_depth(written) or own.depth
    depths = [request.depth] if request.depth else range(max(own.depth, 1), max(least, 1) - 1, -1)
    sizes = [request.scale_bits] if request.scale_bits or own.scheme != BFV else list(_PRIME_BITS)
    needed = own.log_q - (noise_margin(written) or 0) + NOISE_MARGIN_BITS
    for bits, depth, digits in product(sizes, depths, _digits(own, request)):
        sets = (_estimated(own, log_n, depth, bits, digits, request.standard) for log_n in rings)
        chosen = next((p for p in sets if not p.security or p.log_qp <= p.limit(p.log_n)), None)
        if not chosen or (digits and not splits_evenly(chosen.primes, digits)):
            continue
        if own.scheme == BFV and not _may_hold(chosen, own, needed):
            continue
        switching = {"key_switching": HYBRID if digits else BV, "digits": digits}
        # BGV's primes are the library's to derive, and so is the ring, unless the data decides it.
        is_derived = own.scheme != BFV and request.standard and chosen.log_n > rings[0]
        ring = None if is_derived and chosen.log_n < rings[-1] else chosen.log_n
        yield chosen, {"log_n": ring, "depth": depth, "scale_bits": bits} | switching


def _digits(own: ExactScriptParameters, request: Request) -> list[int | None]:
    """None stands for BV keys."""
    if request.digits or request.key_switching == BV:
        return [request.digits]
    # A digit size is for BV keys alone, and a script that re-encrypts needs it.
    hybrid = _DIGITS if request.key_switching or not own.bv_bits else ()
    # Where OpenFHE derives BGV's primes, it takes BV keys only with a digit size.
    has_bv = own.scheme == BFV or own.is_manual or own.bv_bits is not None
    return [None, *hybrid] if has_bv and not request.key_switching else [*hybrid]


def _estimated(
    own: ExactScriptParameters,
    log_n: int,
    depth: int,
    bits: int | None,
    digits: int | None,
    standard: int | None,
) -> ExactScriptParameters:
    bv_bits = None if digits else own.bv_bits or 0
    if own.scheme == BFV:
        assert bits
        # Its other settings, such as noise flooding, may add primes.
        p, first_bits = own.plain_modulus, bits
        added = own.primes - bfv_primes(own.log_n, p, own.depth, own.scale_bits, own.bv_bits)
        primes = bfv_primes(log_n, p, depth, bits, bv_bits) + max(added, 0)
    else:
        primes, first_bits = own.primes + depth - own.depth, bits or own.first_bits
        bits = bits or own.scale_bits
    widest = math.ceil(primes / (digits or primes)) * bits
    return replace(
        own,
        log_n=log_n,
        depth=depth,
        slots=own.slots if own.slots < 1 << own.log_n else 1 << log_n,
        security=standard,
        primes=primes,
        scale_bits=bits,
        first_bits=first_bits,
        digits=digits or primes,
        bv_bits=bv_bits,
        special_limbs=math.ceil((widest + EXACT_MARGIN_BITS) / SPECIAL_PRIME_BITS) if digits else 0,
        modulus_bits=None,
    )


def _may_hold(chosen: ExactScriptParameters, own: ExactScriptParameters, needed: float) -> bool:
    """OpenFHE sizes BFV's modulus for the worst case, so a lower depth often holds the noise."""
    if chosen.scale_bits < own.plain_modulus.bit_length() + _BITS_ABOVE_PLAIN:
        return False
    products = needed / (math.log2(own.plain_modulus) + own.log_n)
    needed += products * (chosen.log_n - own.log_n)
    if chosen.bv_bits == 0:  # a key switch adds a prime's worth of noise
        needed += chosen.scale_bits - (own.scale_bits if own.bv_bits == 0 else 0)
    return chosen.log_q >= needed or chosen.depth == own.depth
