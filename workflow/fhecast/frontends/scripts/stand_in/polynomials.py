"""Polynomials in the power and the Chebyshev basis."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fhecast.compiler.ckks import chebyshev
from fhecast.frontends.scripts.stand_in.engine import State
from fhecast.frontends.scripts.stand_in.ledger import LEDGER
from fhecast.frontends.scripts.stand_in.objects import Ciphertext
from fhecast.frontends.scripts.stand_in.rotations import Rotations
from fhecast.libraries.openfhe.parameters import OpenFheCkks

Function = Callable[[float], float]

# The library skips smaller coefficients.
_NEGLIGIBLE = 2.0**-44
_FIRST_SPLIT_DEGREE = 5


def EvalChebyshevCoefficients(func: Function, a: float, b: float, degree: int) -> list[float]:
    samples = np.array([func(float(point)) for point in chebyshev.sample_points(degree, a, b)])
    coefficients = chebyshev.interpolate(samples)
    return [2 * float(coefficients[0]), *coefficients[1:].tolist()]


def EvalChebyshevFunctionPtxt(
    func: Function, ptxt: Sequence[float], a: float, b: float, degree: int
) -> list[float]:
    series = _halved(EvalChebyshevCoefficients(func, a, b, degree))
    return list(chebyshev.evaluate(series, np.array(ptxt), a, b).tolist())


class Polynomials(Rotations):
    def EvalChebyshevSeries(
        self, ciphertext: Ciphertext, coefficients: Sequence[complex], a: float, b: float
    ) -> Ciphertext:
        return self._chebyshev(ciphertext, coefficients, a, b)

    EvalChebyshevSeriesPS = EvalChebyshevSeries

    def EvalChebyshevSeriesLinear(
        self, ciphertext: Ciphertext, coefficients: Sequence[complex], a: float, b: float
    ) -> Ciphertext:
        return self._chebyshev(ciphertext, coefficients, a, b, is_linear=True)

    def EvalChebyshevFunction(
        self, func: Function, ciphertext: Ciphertext, a: float, b: float, degree: int
    ) -> Ciphertext:
        return self._interpolated(func, ciphertext, a, b, degree)

    def EvalLogistic(self, ciphertext: Ciphertext, a: float, b: float, degree: int) -> Ciphertext:
        return self._interpolated(lambda x: (1 + math.tanh(x / 2)) / 2, ciphertext, a, b, degree)

    def EvalSin(self, ciphertext: Ciphertext, a: float, b: float, degree: int) -> Ciphertext:
        return self._interpolated(math.sin, ciphertext, a, b, degree)

    def EvalCos(self, ciphertext: Ciphertext, a: float, b: float, degree: int) -> Ciphertext:
        return self._interpolated(math.cos, ciphertext, a, b, degree)

    def EvalDivide(self, ciphertext: Ciphertext, a: float, b: float, degree: int) -> Ciphertext:
        return self._interpolated(lambda x: 1 / x, ciphertext, a, b, degree)

    def EvalPoly(self, ciphertext: Ciphertext, coefficients: Sequence[complex]) -> Ciphertext:
        return self._powers(ciphertext, coefficients)

    EvalPolyPS = EvalPoly

    def EvalPolyLinear(self, ciphertext: Ciphertext, coefficients: Sequence[complex]) -> Ciphertext:
        return self._powers(ciphertext, coefficients, is_linear=True)

    def _interpolated(
        self, function: Function, x: Ciphertext, a: float, b: float, degree: int
    ) -> Ciphertext:
        return self._chebyshev(x, EvalChebyshevCoefficients(function, a, b, degree), a, b)

    def _chebyshev(
        self,
        ciphertext: Ciphertext,
        coefficients: Sequence[complex],
        a: float,
        b: float,
        is_linear: bool = False,
    ) -> Ciphertext:
        engine, series, x = self._engine, _trimmed(_halved(coefficients)), ciphertext._state
        values = chebyshev.evaluate(series, x.values, a, b)
        if np.abs(2 * x.values[0].real - a - b).max() > 1.001 * (b - a):
            LEDGER.note(f"Values leave the interval [{a:g}, {b:g}] of a Chebyshev series.")
        if (a, b) != (-1, 1):
            x = engine.shift(engine.rescale_if_manual(engine.times(engine.copy(x), 1)), 0)
        return self._evaluated(x, series, values, is_linear, skips_powers=False)

    def _powers(
        self, ciphertext: Ciphertext, coefficients: Sequence[complex], is_linear: bool = False
    ) -> Ciphertext:
        series, x = _trimmed(np.array(coefficients)), ciphertext._state
        values = np.polynomial.polynomial.polyval(x.values, series)
        return self._evaluated(x, series, values, is_linear, skips_powers=True)

    def _evaluated(
        self, x: State, series: Any, values: Any, is_linear: bool, skips_powers: bool
    ) -> Ciphertext:
        self._require_relinearization_key()
        if is_linear or len(series) <= _FIRST_SPLIT_DEGREE:
            result = self._term_by_term(x, series, skips_powers)
        else:
            result = self._split(x, series)
        return self._new(
            self._engine.with_error(result._replace(values=values), "chebyshev_series")
        )

    def _term_by_term(self, x: State, series: Any, skips_powers: bool) -> State:
        # One slot is enough to follow the levels.
        engine, powers = self._engine, {1: x._replace(values=np.zeros((2, 1)))}

        def power(n: int) -> State:
            if n not in powers:
                high = 1 << ((n - 1).bit_length() - 1) if skips_powers else (n + 1) // 2
                a, b = power(high), power(n - high)
                product = engine.square(a) if a is b else engine.multiply(a, b)
                powers[n] = engine.rescale_if_manual(product)
            return powers[n]

        wanted = [
            n for n in range(1, len(series)) if abs(series[n]) > _NEGLIGIBLE or not skips_powers
        ]
        terms = [power(n) for n in wanted or [1]]
        return engine.shift(self._weighted_sum(terms, [1] * len(terms)), 0)

    def _split(self, x: State, series: Any) -> State:
        """Paterson-Stockmeyer, as the Chebyshev primitives measure it with a last rescale."""
        engine, degree = self._engine, len(series) - 1
        x = engine.settle(x)
        # The one primitive has an odd function, and the other every coefficient.
        is_sparse = np.mean(np.abs(series) < _NEGLIGIBLE) > 1 / 3
        op = "chebyshev_function" if is_sparse else "chebyshev_series"
        engine.charge(op, (engine.level(x) + 1) // engine.step - 1, degree=degree)
        used = x.used + (OpenFheCkks.polynomial_depth(degree, -1, 1) - 1) * engine.step
        x = engine.checked(x._replace(used=used, degree=2))
        engine.charge("rescale", engine.level(x), -1)
        return engine.rescale_if_manual(x)


def _halved(coefficients: Sequence[complex]) -> Any:
    """The library's first coefficient counts half."""
    return np.array([coefficients[0] / 2, *coefficients[1:]])


def _trimmed(series: Any) -> Any:
    return series[: max(np.flatnonzero(series), default=0) + 1]
