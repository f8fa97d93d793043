"""The clear values of BFV and BGV, in slots or as a polynomial's coefficients."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fhecast.frontends.scripts.openfhe.runtime.integers.spectra import exponents

_PIECE_BITS = 11  # a float then holds every sum of products of two pieces, in any ring
_HUGE = 1e100  # the square of it is still a float


@dataclass(frozen=True)
class Clear:
    residues: np.ndarray  # from 0 to p - 1
    unreduced: np.ndarray  # what they would be without a modulus, roughly
    is_packed: bool
    degree: int = 1  # as a polynomial of the inputs


class Residues:
    """Modulo p, in one ring."""

    def __init__(self, ring: int, p: int) -> None:
        self.ring, self._p = ring, p

    def encode(self, values: np.ndarray, is_packed: bool) -> Clear:
        padded = np.zeros(self.ring, np.int64)
        padded[: len(values)] = values[: self.ring]
        return Clear(padded % self._p, padded.astype(float), is_packed)

    def centred(self, x: Clear) -> np.ndarray:
        """As a decryption shows them."""
        return np.where(x.residues > self._p // 2, x.residues - self._p, x.residues)

    def wraps(self, x: Clear) -> np.ndarray:
        """Powers as high as Euler's and Fermat's have no use but modulo p, so those are meant."""
        is_meant = 2 * x.degree >= self._p - 1
        return np.asarray((np.abs(x.unreduced - self.centred(x)) > self._p / 2) & (not is_meant))

    def add(self, x: Clear, y: Clear) -> Clear:
        total, degree = x.residues + y.residues, max(x.degree, y.degree)
        total -= self._p * (total >= self._p)
        return Clear(total, x.unreduced + y.unreduced, x.is_packed, degree)

    def negate(self, x: Clear) -> Clear:
        return replace(x, residues=-x.residues % self._p, unreduced=-x.unreduced)

    def multiply(self, x: Clear, y: Clear) -> Clear:
        if x.is_packed:
            residues, unreduced = self._times(x.residues, y.residues), x.unreduced * y.unreduced
        else:
            residues = self._polynomial_product(x.residues, y.residues)
            unreduced = _negacyclic(x.unreduced, y.unreduced)
        degree = min(x.degree + y.degree, self._p)
        return Clear(residues, unreduced.clip(-_HUGE, _HUGE), x.is_packed, degree)

    def turn(self, x: Clear, steps: int, swaps_rows: bool = False) -> Clear:
        def turned(values: np.ndarray) -> np.ndarray:
            if x.is_packed:
                rows = np.roll(values.reshape(2, -1), -steps, axis=1)
                return (rows[::-1] if swaps_rows else rows).ravel()
            exponent = exponents(self.ring)[steps % (self.ring // 2)] * (-1 if swaps_rows else 1)
            doubled = np.zeros(2 * self.ring, values.dtype)
            doubled[np.arange(self.ring) * exponent % (2 * self.ring)] = values
            return np.asarray(doubled[: self.ring] - doubled[self.ring :])

        residues = turned(x.residues) if x.is_packed else turned(x.residues) % self._p
        return replace(x, residues=residues, unreduced=turned(x.unreduced))

    def relinearize(self, x: Clear, is_fused: bool = False) -> Clear:
        return x

    reduce = relinearize

    def _times(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if self._p**2 < 2**63:
            return np.asarray(x * y % self._p)
        # The quotient is within 1 in extended precision, so the words' own overflow cancels.
        quotient = (x.astype(np.longdouble) * y / self._p).astype(np.int64)
        return np.asarray((x * y - quotient * self._p) % self._p)

    def _polynomial_product(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        total, shifts = np.zeros_like(x), range(0, self._p.bit_length(), _PIECE_BITS)
        for i in shifts:
            for j in shifts:
                pieces = (z >> shift & (1 << _PIECE_BITS) - 1 for z, shift in ((x, i), (y, j)))
                product = _negacyclic(*pieces).astype(np.int64) % self._p
                total += self._times(product, np.array(pow(2, i + j, self._p)))
                total %= self._p
        return total


def _negacyclic(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    ring = len(x)
    whole = np.rint(np.fft.irfft(np.fft.rfft(x, 2 * ring) * np.fft.rfft(y, 2 * ring)))
    return np.asarray(whole[:ring] - whole[ring:])
