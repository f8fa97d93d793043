"""A radix-2 FFT in fixed point, and its inverse, which halves at each stage.

Rounding is part of the algorithm, so the native form works on integers and agrees to the bit.
"""

import cmath

import numpy as np

import fhecast as fc

FRACTION = 8
REAL, ONE = fc.Fixed(16, FRACTION), 1 << FRACTION
# The sum of 256 samples must stay below 128.
AMPLITUDE = 0.4375

Complex = tuple[fc.EncryptedWord, fc.EncryptedWord]


def twiddle(k: int, points: int, is_inverse: bool) -> tuple[int, int]:
    """The cosine and sine, in units of the last bit."""
    root = cmath.exp((2j if is_inverse else -2j) * cmath.pi * k / points)
    return round(root.real * ONE), round(root.imag * ONE)


def native_transform(real: list[int], imaginary: list[int], is_inverse: bool) -> list[list[int]]:
    stages = len(real).bit_length() - 1
    order = [int(f"{i:0{stages}b}"[::-1], 2) for i in range(len(real))]
    re, im, halving = [real[i] for i in order], [imaginary[i] for i in order], int(is_inverse)
    for half in (1 << stage for stage in range(stages)):
        for k in range(half):
            cos, sin = twiddle(k, 2 * half, is_inverse)
            for i in range(k, len(re), 2 * half):
                j = i + half
                x = (re[j] * cos >> FRACTION) - (im[j] * sin >> FRACTION)
                y = (re[j] * sin >> FRACTION) + (im[j] * cos >> FRACTION)
                re[i], re[j] = re[i] + x >> halving, re[i] - x >> halving
                im[i], im[j] = im[i] + y >> halving, im[i] - y >> halving
    return [re, im]


def native(signal: np.ndarray) -> list[np.ndarray]:
    re, im = native_transform([round(x * ONE) for x in signal.tolist()], [0] * len(signal), False)
    return [np.array(part) / ONE for part in (re, im, native_transform(re, im, True)[0])]


def transform(points: list[Complex], is_inverse: bool) -> list[Complex]:
    if len(points) == 1:
        return points
    evens, odds = transform(points[::2], is_inverse), transform(points[1::2], is_inverse)
    sums, differences = [], []
    for k, ((a, b), (re, im)) in enumerate(zip(evens, odds, strict=True)):
        cos, sin = (part / ONE for part in twiddle(k, len(points), is_inverse))
        x, y = re * cos - im * sin, re * sin + im * cos
        sums.append((a + x, b + y))
        differences.append((a - x, b - y))
    return [(re >> 1, im >> 1) if is_inverse else (re, im) for re, im in sums + differences]


@fc.kernel(
    signal=fc.Words(REAL, lambda size: size, -AMPLITUDE, AMPLITUDE),
    size=8,
    sizes=[1 << bits for bits in range(2, 9)],
    full_size=256,
    exact=native,
)
def fft_int(signal: list[fc.EncryptedWord]) -> list[list[fc.EncryptedWord]]:
    """The spectrum of as many samples as the size says, and the samples again from its inverse."""
    spectrum = transform([(x, REAL(0)) for x in signal], is_inverse=False)
    restored = transform(spectrum, is_inverse=True)
    return [[re for re, _ in spectrum], [im for _, im in spectrum], [re for re, _ in restored]]
