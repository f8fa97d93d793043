"""Kepler's equation E = M + e sin E by five methods, with an orbit in each slot.

Each solves for the small offset d = E - M. With s = e sin M and c = e cos M the equation is
d = s cos d + c sin d, whose right side is nearly a cubic.
"""

import math
from functools import partial

import numpy as np
from _kepler import METHODS, bessel_weight
from _packing import total

import fhecast as fc

MAX_ECCENTRICITY = 0.25
ITERATIONS, NEWTON_STEPS, HALVINGS, HARMONICS = 4, 2, 4, 4
# At these eccentricities d lies this close to s.
BRACKET = 0.04
# Above 1 + e, the steepest that the equation's residual gets.
STEEPEST = 1.3


def right_side(d: fc.Encrypted, s: fc.Encrypted, c: fc.Encrypted) -> fc.Encrypted:
    return s + c * d - (s / 2 + c / 6 * d) * (d * d)


def by_iteration(s: fc.Encrypted, c: fc.Encrypted) -> fc.Encrypted:
    d = s
    for _ in range(ITERATIONS):
        d = right_side(d, s, c)
    return d


def by_newton(s: fc.Encrypted, c: fc.Encrypted) -> fc.Encrypted:
    d = s
    for _ in range(NEWTON_STEPS):
        slope = c - s * d - c / 2 * (d * d)
        inverse = fc.polynomial(slope, lambda t: 1 / (1 - t), low=-0.3, high=0.3, degree=3)
        d = d + (right_side(d, s, c) - d) * inverse
    return d


def soft_step(step: float, t: float) -> float:
    """About step × sign(t) on [-1, 1], and flat at both ends."""
    return step * (35 * t - 35 * t**3 + 21 * t**5 - 5 * t**7) / 16


def by_bisection(s: fc.Encrypted, c: fc.Encrypted) -> fc.Encrypted:
    d, reach = s, BRACKET
    for _ in range(HALVINGS):
        # Scaling the coefficients, and not the residual, saves a level in each halving.
        scale = 1 / (STEEPEST * reach)
        residual = right_side(d, s * scale, c * scale) - d * scale
        reach /= 2
        d = d + fc.polynomial(residual, partial(soft_step, reach), degree=7)
    return d


def by_power_series(s: fc.Encrypted, c: fc.Encrypted) -> fc.Encrypted:
    """Lagrange's series, up to e⁴."""
    return s * (1 + c + (c * c - s * s / 2) + c * (c * c - s * s * (5 / 3)))


def by_bessel_series(e: fc.Encrypted, sine: fc.Encrypted, cosine: fc.Encrypted) -> fc.Encrypted:
    twice = cosine + cosine
    sines = [sine, twice * sine]
    while len(sines) < HARMONICS:
        sines.append(twice * sines[-1] - sines[-2])
    return total(
        fc.polynomial(e, partial(bessel_weight, n), low=0, high=MAX_ECCENTRICITY, degree=3) * wave
        for n, wave in enumerate(sines, 1)
    )


def native(mean: np.ndarray, e: np.ndarray) -> list[np.ndarray]:
    return [np.array(list(map(method, mean.tolist(), e.tolist()))) for method in METHODS]


@fc.kernel(
    mean=fc.Reals(lambda size: size, low=0, high=math.pi),
    e=fc.Reals(lambda size: size, low=0, high=MAX_ECCENTRICITY),
    size=16,
    full_size=1024,
    exact=native,
    tolerance=1e-5,
    parameters={"scale_bits": 44, "first_bits": 54, "digits": 3},
)
def kepler(mean: fc.Encrypted, e: fc.Encrypted) -> list[fc.Encrypted]:
    """The eccentric anomalies of as many orbits as the size says, by each of five methods."""
    sine, cosine = (
        fc.polynomial(mean, wave, low=0, high=math.pi, degree=7) for wave in (math.sin, math.cos)
    )
    s, c = e * sine, e * cosine
    offsets = [method(s, c) for method in (by_iteration, by_newton, by_bisection, by_power_series)]
    return [mean + d for d in (*offsets, by_bessel_series(e, sine, cosine))]
