"""Chebyshev interpolation on an interval, as OpenFHE does it."""

import numpy as np

from fhecast.ir.graph import Vector

# The highest degree that OpenFHE evaluates in 1, 2, 3, ... levels on [-1, 1].
_LIBRARY_DEGREES = (1, 2, 5, 13, 27, 59, 119, 247, 495, 1007, 2031)
MAX_DEGREE = _LIBRARY_DEGREES[-1]


def sample_points(degree: int, low: float, high: float) -> Vector:
    """The Chebyshev nodes of the interval, from high to low."""
    return (low + high) / 2 + (high - low) / 2 * np.cos(_angles(degree + 1))


def interpolate(samples: Vector) -> Vector:
    """The coefficients of T0, T1, ... of the polynomial through samples at `sample_points`."""
    count = len(samples)
    coefficients: Vector = np.cos(np.outer(np.arange(count), _angles(count))) @ samples * 2 / count
    coefficients[0] /= 2
    return coefficients


def evaluate(coefficients: Vector, x: Vector, low: float, high: float) -> Vector:
    unit = (2 * x - low - high) / (high - low)
    return np.asarray(np.polynomial.chebyshev.chebval(unit, coefficients))


def library_depth(degree: int, low: float, high: float) -> int:
    """The levels that OpenFHE's own evaluation uses; mapping onto [-1, 1] takes one."""
    levels = next(i for i, most in enumerate(_LIBRARY_DEGREES, start=1) if degree <= most)
    return levels + ((low, high) != (-1, 1))


def _angles(count: int) -> Vector:
    return np.pi * (np.arange(count) + 0.5) / count
