"""Random real polynomials modulo X^N + 1, held as their values at the roots of unity.

Products and rotations are then elementwise, and cost a hundredth of those on a ciphertext.
"""

from __future__ import annotations

import math
import random
from functools import cache

import numpy as np

SLACK_BITS = 3
_NEGLIGIBLE_BITS = 32  # even at a spike
_SEED = 0
_POOLED = 4  # rings' worth of random numbers, of which each draw is a window


class Spectrum:
    """2^`bits` times `values`, which are of about 1: a modulus may pass the range of a float."""

    def __init__(self, values: np.ndarray, bits: float = 0) -> None:
        self.values = values  # at the root's powers 1, 5, 25, ...: the order of a row of slots
        self.bits = bits

    def __add__(self, other: Spectrum) -> Spectrum:
        large, small = (self, other) if self.bits >= other.bits else (other, self)
        if large.bits - small.bits > _NEGLIGIBLE_BITS:
            return large
        total = small.values * 2 ** (small.bits - large.bits)
        total += large.values
        return Spectrum(total, large.bits)

    def __neg__(self) -> Spectrum:
        return Spectrum(-self.values, self.bits)

    def __mul__(self, other: Spectrum | float) -> Spectrum:
        if isinstance(other, Spectrum):
            return Spectrum(self.values * other.values, self.bits + other.bits)
        return self.shifted(math.log2(other))

    def shifted(self, bits: float) -> Spectrum:
        return Spectrum(self.values, self.bits + bits)

    def turned(self, steps: int, swaps_rows: bool) -> Spectrum:
        values = rolled(self.values, steps)
        return Spectrum(values.conj() if swaps_rows else values, self.bits)

    def normalized(self) -> Spectrum:
        """So that no coefficient exceeds 2^(`bits` + SLACK_BITS), as their norm does not."""
        norm = math.sqrt(np.vdot(self.values, self.values).real / len(self.values))
        if not norm:
            return Spectrum(self.values)
        if abs(math.log2(norm)) <= SLACK_BITS:
            return self
        return Spectrum(self.values * (1 / norm), self.bits + math.log2(norm))


class Ring:
    """Its draws are seeded, so that a script's verdict is the same every time."""

    def __init__(self, size: int) -> None:
        self._size, self._random = size, np.random.default_rng(_SEED)
        self._pool = self._random.normal(0, math.sqrt(1 / 2), _POOLED * size).view(complex)
        self._picker = random.Random(_SEED)
        self._places = exponents(size) // 2
        self._twist = np.exp(1j * np.pi * np.arange(size) / size)
        # Coefficients that are not centred on 0 give a spike at the first root, which compounds.
        self.ones = self.of(np.ones(size))

    def of(self, coefficients: np.ndarray) -> Spectrum:
        values = np.fft.ifft(coefficients * self._twist)[self._places] * self._size
        return Spectrum(values).normalized()

    def pick(self) -> int:
        """Names a draw, so that it can be had again."""
        return self._picker.randrange(1, len(self._pool) - self._size // 2)

    def normal(self, deviation: float, pick: int = 0) -> Spectrum:
        start = pick or self.pick()
        values = self._pool[start : start + self._size // 2].copy()
        # A spike may make one value decide all, so that one is of the usual size.
        values[0] /= abs(values[0])
        return Spectrum(values, math.log2(deviation * math.sqrt(self._size)))

    def uniform(self, pick: int = 0) -> Spectrum:
        """Between -1/2 and 1/2."""
        return self.normal(math.sqrt(1 / 12), pick)

    def sparse(self, used: np.ndarray) -> tuple[Spectrum, Spectrum]:
        """Uniform in the `used` coefficients: between -1/2 and 1/2, and between 0 and 1."""
        if used.all():
            return self.uniform(), self.uniform() + self.ones * (1 / 2)
        fractions = self._random.random(self._size)
        return self.of(used * (fractions - fractions.round())), self.of(used * fractions)

    def largest_bits(self, polynomial: Spectrum) -> float:
        """log2 of its largest coefficient, or 0 for less."""
        values = np.zeros(self._size, complex)
        values[self._places] = polynomial.values
        largest = np.abs((np.fft.fft(values) / self._twist).real).max() * 2 / self._size
        return max(0, polynomial.bits + math.log2(largest)) if largest else 0


def rolled(rows: np.ndarray, steps: int) -> np.ndarray:
    """To the left. This is several times quicker than numpy's own."""
    steps %= rows.shape[-1]
    return np.concatenate([rows[..., steps:], rows[..., :steps]], axis=-1)


@cache
def exponents(ring: int) -> np.ndarray:
    """The automorphism that rotates by each number of slots: the powers of 5 modulo 2N."""
    powers = np.ones(1, np.int64)
    while len(powers) < ring // 2:
        powers = np.concatenate([powers, powers * pow(5, len(powers), 2 * ring) % (2 * ring)])
    return powers
