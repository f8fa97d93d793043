"""The modulus that OpenFHE 1.6 picks for BFV, from its worst-case bound on the noise."""

from __future__ import annotations

import math
from functools import cache

from fhecast.ir.security import STANDARD_DEVIATION

_ERROR_BOUND = 6 * STANDARD_DEVIATION


@cache
def bfv_primes(log_n: int, p: int, depth: int, prime_bits: int, digit_bits: int | None = 0) -> int:
    """`digit_bits` is None for hybrid keys. The noise of a key switch grows with the primes."""
    primes = 1
    while True:
        noise = _key_noise(log_n, primes, prime_bits, digit_bits)
        needed = math.ceil(math.ceil(_least_bits(log_n, p, depth, noise)) / prime_bits)
        if needed <= primes:
            return primes
        primes = needed


def _least_bits(log_n: int, p: int, depth: int, key_noise: float) -> float:
    """log2 of the least modulus for `depth` products, with this much noise from a key switch."""
    expansion = _expansion(log_n)
    fresh = _ERROR_BOUND * (1 + 2 * expansion)
    if not depth:
        return math.log2(p * (4 * fresh + p))
    growth, added = 2 * expansion**2 * p, expansion**2 + key_noise
    return math.log2(4 * p * (growth * fresh + depth * added)) + (depth - 1) * math.log2(growth)


def _key_noise(log_n: int, primes: int, prime_bits: int, digit_bits: int | None) -> float:
    expansion = _expansion(log_n)
    if digit_bits is None:
        return primes * (expansion * _ERROR_BOUND + 1 + 2 * expansion)
    digits = primes * (prime_bits // digit_bits + 1 if digit_bits else 1)
    return float(expansion / 2 * digits * 2.0 ** (digit_bits or prime_bits) * _ERROR_BOUND)


def _expansion(log_n: int) -> float:
    """How much a product of polynomials enlarges their coefficients."""
    return 2 * math.sqrt(1 << log_n)
