"""The smallest 128-bit parameters of SEAL for a depth and a largest value."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import count

from fhecast.ir.parameter_sets import ExactParameters, RingParameters
from fhecast.ir.primes import is_prime
from fhecast.ir.security import modulus_limit
from fhecast.libraries.seal.parameters import SealBfv, SealCkks

SECURITY = 128
# The study gives the ring, the scale and the modulus. The first prime is our choice.
STUDY_SCALE_BITS, STUDY_FIRST_BITS, STUDY_PLAIN_MODULUS = 21, 40, 1032193
# The widest plaintext modulus that leaves three products room in N = 2^14.
MOST_PLAIN_BITS = 58
_LOG_N, _PRIME_BITS, _SCALE_BITS = 13, 60, 40
# For rounding to fewer primes, and for sums of up to a million terms.
_NOISE_MARGIN_BITS = 30


def ckks_parameters(depth: int, largest: float, study_settings: bool) -> RingParameters:
    """The first prime exceeds the scale by the room that values up to `largest` need."""
    room = max(2, math.ceil(math.log2(4 * largest)))
    shared = (modulus_limit(SECURITY, _LOG_N) - 2 * room) // (depth + 2)
    scale = min(_SCALE_BITS, _PRIME_BITS - room, shared)
    scale, first = (STUDY_SCALE_BITS, STUDY_FIRST_BITS) if study_settings else (scale, scale + room)
    return SealCkks(_LOG_N, depth, 1 << _LOG_N - 1, SECURITY, scale, first, digits=depth + 1)


def bfv_parameters(depth: int, largest: float, study_settings: bool) -> RingParameters:
    """The plaintext modulus holds every whole number of either sign up to `largest`."""
    candidates = _bfv_candidates(depth, largest, study_settings)
    return next(p for p in candidates if p.log_qp <= modulus_limit(SECURITY, p.log_n))


def bfv_primes(parameters: ExactParameters, products: int) -> int:
    """That a ciphertext needs while so many products lie ahead of it."""
    bits = _bfv_bits(parameters.plain_modulus, parameters.log_n, products)
    return math.ceil(bits / parameters.scale_bits)


def _bfv_candidates(depth: int, largest: float, study_settings: bool) -> Iterator[SealBfv]:
    for log_n in count(_LOG_N):
        modulus = STUDY_PLAIN_MODULUS if study_settings else _batching_prime(2 * largest, log_n)
        bits = _bfv_bits(modulus, log_n, depth)
        primes = math.ceil(bits / _PRIME_BITS)
        each = math.ceil(bits / primes)
        yield SealBfv(log_n, depth, 1 << log_n - 1, SECURITY, each, each, primes, modulus, primes)


def _bfv_bits(modulus: int, log_n: int, products: int) -> int:
    plain = modulus.bit_length()
    return plain + _NOISE_MARGIN_BITS + products * (plain + log_n)


def _batching_prime(above: float, log_n: int) -> int:
    """Slots need a prime that is 1 modulo 2N."""
    cycle = 2 << log_n
    return next(filter(is_prime, count((int(above) // cycle + 1) * cycle + 1, cycle)))
