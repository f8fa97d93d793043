"""Chebyshev interpolation on an interval."""

import numpy as np

from fhecast.ir.graph import Vector

MAX_DEGREE = 2031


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


def _angles(count: int) -> Vector:
    return np.pi * (np.arange(count) + 0.5) / count
