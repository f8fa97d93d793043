"""The clear values of BFV and BGV, in slots or as a polynomial's coefficients."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fhecast.frontends.scripts.openfhe.runtime.integers.spectra import exponents, rolled

_PIECE_BITS = 11  # a float then holds every sum of products of two pieces, in any ring
_EXACT = 2.0**53  # floats hold every whole number below it
_MANY, _NEARLY_ALL = 16, 0.85
_HUGE = 1e100  # the square of it is still a float


class Clear(NamedTuple):
    unreduced: np.ndarray  # floats: the values as they would be without a modulus
    largest: float  # of those
    is_packed: bool
    degree: int = 1  # as a polynomial of the inputs
    is_modular: bool = False  # some input spreads from 0 to p, as random bytes and masks do
    residues: np.ndarray | None = None  # from 0 to p - 1, once the floats are not exact


class Residues:
    """Modulo p, in one ring."""

    def __init__(self, ring: int, p: int) -> None:
        self.ring, self._p = ring, p

    def encode(self, values: np.ndarray, is_packed: bool) -> Clear:
        padded = np.zeros(self.ring, np.int64)
        padded[: len(values)] = values[: self.ring]
        x = Clear(padded.astype(float), _largest(padded), is_packed)
        if len(values) >= _MANY and x.largest > _NEARLY_ALL * self._p:
            x = x._replace(is_modular=bool(np.mean(2 * values > self._p) > 1 / 4))
        return x if x.largest < _EXACT else x._replace(residues=padded % self._p)

    def of(self, x: Clear) -> np.ndarray:
        return x.unreduced.astype(np.int64) % self._p if x.residues is None else x.residues

    def centred(self, x: Clear) -> np.ndarray:
        """As a decryption shows them."""
        residues = self.of(x)
        return np.asarray(residues - self._p * (residues > self._p // 2))

    def wraps(self, x: Clear) -> np.ndarray:
        """Powers as high as Euler's and Fermat's have no use but modulo p, so those are meant."""
        is_meant = x.is_modular or 2 * x.degree >= self._p - 1
        return np.asarray((np.abs(x.unreduced - self.centred(x)) > self._p / 2) & (not is_meant))

    def add(self, x: Clear, y: Clear) -> Clear:
        total = x.unreduced + y.unreduced
        z = Clear(
            total,
            _largest(total),
            x.is_packed,
            max(x.degree, y.degree),
            x.is_modular or y.is_modular,
        )
        return z if _is_exact(x, y, z) else z._replace(residues=(self.of(x) + self.of(y)) % self._p)

    def negate(self, x: Clear) -> Clear:
        residues = None if x.residues is None else -x.residues % self._p
        return x._replace(residues=residues, unreduced=-x.unreduced)

    def multiply(self, x: Clear, y: Clear) -> Clear:
        product = (np.multiply if x.is_packed else _negacyclic)(x.unreduced, y.unreduced)
        if (largest := _largest(product)) > _HUGE:
            product, largest = product.clip(-_HUGE, _HUGE), _HUGE
        degree = min(x.degree + y.degree, self._p)
        z = Clear(product, largest, x.is_packed, degree, x.is_modular or y.is_modular)
        if x.is_packed and _is_exact(x, y, z):
            return z
        times = self._times if x.is_packed else self._polynomial_product
        return z._replace(residues=times(self.of(x), self.of(y)))

    def turn(self, x: Clear, steps: int, swaps_rows: bool = False) -> Clear:
        def turned(values: np.ndarray) -> np.ndarray:
            if x.is_packed:
                rows = rolled(values.reshape(2, -1), steps)
                return (rows[::-1] if swaps_rows else rows).ravel()
            exponent = exponents(self.ring)[steps % (self.ring // 2)] * (-1 if swaps_rows else 1)
            doubled = np.zeros(2 * self.ring, values.dtype)
            doubled[np.arange(self.ring) * exponent % (2 * self.ring)] = values
            return np.asarray(doubled[: self.ring] - doubled[self.ring :])

        residues = None if x.residues is None else turned(x.residues) % self._p
        return x._replace(residues=residues, unreduced=turned(x.unreduced))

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


def _largest(values: np.ndarray) -> float:
    return float(max(values.max(), -values.min()))


def _is_exact(*each: Clear) -> bool:
    return all(x.residues is None and x.largest < _EXACT for x in each)


def _negacyclic(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    ring = len(x)
    whole = np.rint(np.fft.irfft(np.fft.rfft(x, 2 * ring) * np.fft.rfft(y, 2 * ring)))
    return np.asarray(whole[:ring] - whole[ring:])
