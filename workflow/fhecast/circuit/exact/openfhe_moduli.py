"""The moduli that OpenFHE 1.6 picks for BFV and BGV, from its worst-case bounds on the noise."""

from __future__ import annotations

import math

# Six deviations of an error.
_ERROR = 3.19 * 6


def bfv_noise_bits(log_n: int, p: int, depth: int, key_noise: float) -> float:
    """log2 of the least modulus for `depth` products, with this much noise from a key switch."""
    expansion = 2 * math.sqrt(1 << log_n)
    fresh = _ERROR * (1 + 2 * expansion)
    if not depth:
        return math.log2(p * (4 * fresh + p))
    growth, added = 2 * expansion**2 * p, expansion**2 + key_noise
    return math.log2(4 * p * (growth * fresh + depth * added)) + (depth - 1) * math.log2(growth)


def bv_noise(log_n: int, primes: int, prime_bits: int, digit_bits: int = 0) -> float:
    digits = primes * (prime_bits // digit_bits + 1 if digit_bits else 1)
    return float(math.sqrt(1 << log_n) * digits * 2.0 ** (digit_bits or prime_bits) * _ERROR)


def hybrid_noise(log_n: int, depth: int) -> float:
    return (depth + 1) * 2 * math.sqrt(1 << log_n) * _ERROR


def bfv_primes(log_n: int, p: int, depth: int, prime_bits: int, digit_bits: int | None = 0) -> int:
    """`digit_bits` is None for hybrid keys. The noise of BV keys grows with the primes."""
    primes = 1
    while True:
        if digit_bits is None:
            noise = hybrid_noise(log_n, depth)
        else:
            noise = bv_noise(log_n, primes, prime_bits, digit_bits)
        needed = math.ceil(math.ceil(bfv_noise_bits(log_n, p, depth, noise)) / prime_bits)
        if needed <= primes:
            return primes
        primes = needed


def bfv_depth_for(log_n: int, p: int, primes: int, prime_bits: int) -> int:
    """The library takes a depth and not a number of primes. This is the least that gives enough."""
    depth = 1
    while bfv_primes(log_n, p, depth, prime_bits) < primes:
        depth += 1
    return depth


def bfv_primes_shed(
    log_n: int, p: int, products: int, primes: int, prime_bits: int, switches_keys: bool
) -> int:
    """Those that the default product leaves out, since the noise has filled them already."""
    key_noise = bv_noise(log_n, primes, prime_bits)
    noise = bfv_noise_bits(log_n, p, products, key_noise) - math.log2(4 * p)
    added = math.log2(key_noise) if switches_keys else 1 + log_n / 2
    return max(0, min(math.floor((noise - 2 * products - 16 - added) / prime_bits), primes - 1))


def bgv_prime_bits(log_n: int, p: int, additions: int, has_extra: bool) -> tuple[int, int, int]:
    """The first, the middle and the extra prime, under the automatic scaling techniques."""
    root = math.sqrt(1 << log_n)
    fresh, switching = _ERROR * (1 + 4 * root), 2 * (1 + 4 * root)
    level = 1 + 4 * root if has_extra else (additions + 1) * fresh + 4 * switching
    first = 2 * p * (fresh if has_extra else level)
    middle = (2 * level + 2) * root * p * (additions + 1) * (2 if has_extra else 1)
    # The extra prime is as small as one can be that is 1 modulo 2N.
    return math.ceil(math.log2(first)), math.ceil(math.log2(middle)), (log_n + 3) * has_extra
