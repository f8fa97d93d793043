"""Polynomial approximation of a function of an encrypted value."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from fhecast.compiler.ckks import chebyshev
from fhecast.errors import InputError
from fhecast.frontends.python.tracing import Encrypted, caller, real_values
from fhecast.ir.graph import Domain, Vector

# Rounding leaves the even terms of an odd function near 1e-14, not at zero.
_NEGLIGIBLE = 1e-12


def polynomial(
    x: Encrypted,
    function: Callable[[float], float] | ArrayLike,
    *,
    low: float = -1,
    high: float = 1,
    degree: int | None = None,
    native: bool = False,
) -> Encrypted:
    """Evaluate a Chebyshev polynomial on `x`, whose values must lie in [low, high].

    `function` is a function of one number, interpolated at `degree`, or the coefficients of
    T0, T1, ... The polynomial becomes part of the circuit, in the fewest levels possible.
    With `native`, it is one call of the library's own routine instead.
    """
    if not isinstance(x, Encrypted):
        raise InputError("fc.polynomial takes an encrypted value first. Call it inside a kernel.")
    if not -np.inf < low < high < np.inf:
        raise InputError(f"The interval [{low}, {high}] is empty or endless. Give low < high.")
    if callable(function):
        points = chebyshev.sample_points(_checked_degree(degree), low, high)
        constant = real_values([function(float(point)) for point in points], "The function")
        coefficients, op = chebyshev.interpolate(constant), "chebyshev_function"
    else:
        given = np.atleast_1d(real_values(function, "The list of coefficients"))
        constant = coefficients = np.trim_zeros(given, "b")
        op = "chebyshev_series"
    degree = _checked_degree(len(coefficients) - 1)
    floor = _NEGLIGIBLE * np.abs(coefficients).max()
    if np.abs(coefficients[1:]).max() <= floor:
        raise InputError("The polynomial is a constant. Use the number itself.")

    circuit = x._circuit
    circuit.domains.append(Domain(x._position, low, high, degree, caller()))
    if native:
        interval = (float(low), float(high))
        return x._apply(op, constant=circuit.add_constant(constant), interval=interval)
    if low != -high:
        x = x - (low + high) / 2
    if high - low != 2:
        x = x * (2 / (high - low))
    return _BabyGiantSteps(x, degree, floor).evaluate(coefficients)


def _checked_degree(degree: int | None) -> int:
    if not isinstance(degree, int | np.integer) or not 1 <= degree <= chebyshev.MAX_DEGREE:
        raise InputError(f"The degree is {degree}. Give one from 1 to {chebyshev.MAX_DEGREE}.")
    return int(degree)


class _BabyGiantSteps:
    """Evaluates a series in about 2 sqrt(degree) products and ceil(log2(degree + 1)) levels."""

    def __init__(self, x: Encrypted, degree: int, floor: float) -> None:
        self._powers = {1: x}
        self._baby_steps = 1 << max(1, (degree.bit_length() + 1) // 2)
        self._floor = floor

    def evaluate(self, coefficients: Vector) -> Encrypted:
        result = self._series(coefficients, self._degree(coefficients).bit_length())
        assert isinstance(result, Encrypted)
        return result

    def _degree(self, coefficients: Vector) -> int:
        return int(np.flatnonzero(np.abs(coefficients) > self._floor).max(initial=0))

    def _power(self, n: int) -> Encrypted:
        """T_n, from T_(a+b) = 2 T_a T_b - T_(a-b)."""
        if n not in self._powers:
            a = 1 << ((n - 1).bit_length() - 1)
            b = n - a
            product = self._power(a) * self._power(b)
            self._powers[n] = product + product - (self._power(a - b) if a != b else 1)
        return self._powers[n]

    def _series(self, coefficients: Vector, levels: int) -> Encrypted | float:
        degree = self._degree(coefficients)
        constant = float(coefficients[0]) if abs(coefficients[0]) > self._floor else 0.0
        if degree == 0:
            return constant
        # A sum of baby steps spends a level on its coefficients; without one to spare, split on.
        if degree < self._baby_steps and (degree - 1).bit_length() < levels:
            terms = [
                self._power(n) * float(coefficients[n])
                for n in range(1, degree + 1)
                if abs(coefficients[n]) > self._floor
            ]
            return _plus(sum(terms[1:], terms[0]), constant)
        giant = 1 << (degree.bit_length() - 1)
        quotient = coefficients[giant : degree + 1] * 2
        quotient[0] /= 2
        remainder = coefficients[:giant].copy()
        remainder[giant - np.arange(1, len(quotient))] -= quotient[1:] / 2
        product = self._power(giant) * self._series(quotient, levels - 1)
        return _plus(product, self._series(remainder, levels))


def _plus(value: Encrypted, other: Encrypted | float) -> Encrypted:
    return value + other if isinstance(other, Encrypted) or other else value
