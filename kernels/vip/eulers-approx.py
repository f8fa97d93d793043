"""Euler's number as y(1), where y' = y and y(0) = 1, by Euler's method: (1 + 1/n)^n."""

import numpy as np

import fhecast as fc

REAL = fc.Fixed(32, 28)


def native(start: np.ndarray, size: int) -> float:
    y = float(start[0])
    for _ in range(size):
        y += y / size
    return y


@fc.kernel(
    start=fc.Words(REAL, 1, 0, 2, values=[1.0]),
    size=32,
    # A step that is a power of two is exact in fixed point.
    sizes=[1 << bits for bits in range(17)],
    full_size=65536,
    exact=native,
    # Each step rounds down by up to 2^-28, and what is lost grows by up to e.
    tolerance=65536 * 2**-28 * np.e,
)
def eulers_approx(start: list[fc.EncryptedWord], size: int) -> fc.EncryptedWord:
    """Approaches e from an encrypted 1, in as many steps as the size says."""
    (y,) = start
    for _ in range(size):
        y = y + y * (1 / size)
    return y
