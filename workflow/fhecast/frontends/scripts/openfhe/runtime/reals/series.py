"""Polynomials, and the functions that they stand for."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import openfhe

from fhecast.compiler.ckks import chebyshev
from fhecast.frontends.scripts.openfhe.runtime.calls import Attached, Call
from fhecast.frontends.scripts.openfhe.runtime.reals.decryption import SERIES_TOLERANCE
from fhecast.frontends.scripts.openfhe.runtime.reals.noise import Noise, Probed
from fhecast.frontends.scripts.openfhe.runtime.reals.shadows import (
    Cause,
    Likeness,
    Shadow,
    Slots,
    State,
    largest,
    share,
    stronger,
)

_FUNCTIONS: dict[str, Callable[[Slots], Slots]] = {
    "EvalLogistic": lambda x: (1 + np.tanh(x / 2)) / 2,
    "EvalSin": np.sin,
    "EvalCos": np.cos,
    "EvalDivide": np.reciprocal,
}
_FORMS = ("", "Linear", "PS")
SERIES = {
    *_FUNCTIONS,
    *(f"EvalPoly{form}" for form in _FORMS),
    *(f"EvalChebyshevSeries{form}" for form in _FORMS),
    "EvalChebyshevFunction",
}
_LEEWAY = 1e-9
_SAMPLES = 32  # of a function, for its typical size
_PADDING = "zeros, such as those that pad a short vector, lie"
# From this degree on, the library splits a polynomial as Paterson and Stockmeyer do.
LEAST_SPLIT_DEGREE = 5


class _Series(NamedTuple):
    coefficients: Slots
    interval: tuple[float, float] | None = None  # None in the power basis
    function: Callable[[Slots], Slots] | None = None

    def __call__(self, x: Slots) -> Slots:
        if self.interval:
            return chebyshev.evaluate(self.coefficients, x, *self.interval)
        return np.asarray(np.polynomial.polynomial.polyval(x, self.coefficients))


class _Errors(NamedTuple):
    """Of a series in the twin."""

    random: float
    points: Slots  # in rising order
    systematic: Slots  # at each of them


class Polynomials:
    """How far the library amplifies errors depends on the coefficients, so it is asked."""

    def __init__(self, noise: Noise) -> None:
        self._noise = noise
        self._probed: dict[tuple[Any, ...], _Errors] = {}
        self._powers: Attached[tuple[Shadow | None, State, list[Any]]] = Attached()

    def evaluated(self, call: Call, x: Shadow, state: State) -> Shadow:
        given = [each for each in call.args if not isinstance(each, openfhe.Ciphertext)]
        return self._evaluated(call, _series_of(call.name, *given), x, state)

    def keep_powers(self, call: Call, x: Shadow | None, state: State) -> None:
        self._powers[call.result] = x, state, call.args[2:]

    def on_powers(self, call: Call) -> Shadow | None:
        x, state, interval = self._powers.get(call.args[0]) or (None, State(0, 1, 2), [])
        return x and self._evaluated(call, _series_of(call.name, call.args[1], *interval), x, state)

    def _evaluated(self, call: Call, series: _Series, x: Shadow, state: State) -> Shadow:
        noise, slots = self._noise, len(x.exact)
        exact = series(x.exact)
        random, points, errors = self._errors(call, series, x, state)
        random, systematic = random * noise.growth(slots), np.interp(x.exact.real, points, errors)
        found = series(x.found) + noise.draw(random, slots) + systematic
        size = largest(exact[: x.length])
        own = math.hypot(random, largest(systematic))
        text = f"{call.name} adds an error of about {own:.1g} to values of up to {size:.3g}"
        if noise.is_manual and state.degree > 1:
            text = f"{call.name} is wrong on a product that is not rescaled"
        result = x._replace(
            meant=exact if x.meant is x.exact else series(x.meant),
            exact=exact,
            found=found,
            reach=max(size, largest(series.coefficients)),
            likeness=Likeness.ASTRAY if x.likeness >= Likeness.MOVED else x.likeness,
        ).blaming(Cause(share(own, size), str(call.place), text))
        if not series.interval:
            return result
        return _as_meant(call, series, x, self._with_steepness(call, series, x, result))

    def _with_steepness(self, call: Call, series: _Series, x: Shadow, result: Shadow) -> Shadow:
        """The library adds and subtracts a term of the full degree, which is huge outside."""
        assert series.interval
        (low, high), degree = sorted(series.interval), len(series.coefficients) - 1
        unit = (2 * x.found - low - high) / (high - low)
        is_inside = largest(unit.real) <= 1 and not np.iscomplexobj(x.exact)
        if degree < LEAST_SPLIT_DEGREE or is_inside:
            return result
        reach = np.arccosh(unit + 0j).real  # 0 within the interval
        errors = self._noise.in_slots(self._noise.rescaling, len(reach))
        errors *= np.cosh(degree * reach) - 1
        worst = int(reach.argmax())
        which = f"values reach {x.exact[worst]:.3g}," if x.exact[worst] else _PADDING
        text = f"{which} outside the interval [{low:g}, {high:g}] of {call.name}"
        strength = share(largest(errors), largest(result.exact[degree * reach < 1]))
        return result.with_error(errors).blaming(Cause(strength, str(call.place), text))

    def _errors(self, call: Call, series: _Series, x: Shadow, state: State) -> _Errors:
        operand, noise = next(iter(call.of(openfhe.Ciphertext)), None), self._noise
        values = np.nan_to_num(x.exact.real)
        if series.interval:
            values = values.clip(*sorted(series.interval))
        slots = noise.twin.small_slots(len(values))
        size = math.frexp(largest(values))[1]
        key = call.name, series.coefficients.tobytes(), series.interval, slots, size, state.degree
        if key not in self._probed:

            def routine(fresh: Any) -> Any:
                given = (fresh if each is operand else each for each in call.args)
                return getattr(call.this, call.name)(*given)

            spread = np.linspace(0, len(values) - 1, slots).astype(int)
            sample = np.random.default_rng(0).permutation(np.sort(values)[spread])
            state = state._replace(degree=state.degree if noise.is_manual else 1)
            usual = noise.rescaling * math.sqrt(slots) / noise.scale / noise.growth(1)
            usual *= 4 * max(1, float(np.abs(series.coefficients).sum()))
            seen = noise.probe(routine, operand, state, sample, series(sample)) or Probed(0)
            order = sample.argsort()
            systematic = 0 * sample if seen.systematic is None else seen.systematic[order]
            self._probed[key] = _Errors(seen.random or usual, sample[order], systematic)
        return self._probed[key]


def _series_of(name: str, function: Any, *rest: Any) -> _Series:
    """From a call's plain operands. The first may be coefficients, or the interval's start."""
    if name.startswith("EvalPoly"):
        return _Series(np.array(function))
    if "Series" in name:  # its first coefficient counts half
        return _Series(np.array([function[0] / 2, *function[1:]]), (rest[0], rest[1]))
    low, high, degree = [function, *rest][-3:]
    meant = _FUNCTIONS.get(name) or _on_arrays(function)
    samples = meant(chebyshev.sample_points(degree, low, high))
    return _Series(chebyshev.interpolate(samples), (low, high), meant)


def _on_arrays(function: Callable[[float], float]) -> Callable[[Slots], Slots]:
    def at(x: float) -> float:
        try:
            return float(function(x))
        except (ArithmeticError, ValueError, TypeError):  # it is not defined there
            return math.nan

    return lambda row: np.array([at(x) for x in row.tolist()])


def _as_meant(call: Call, series: _Series, x: Shadow, result: Shadow) -> Shadow:
    """Of given coefficients, it is known only that they are meant for their interval."""
    assert series.interval
    (low, high), data = sorted(series.interval), x.meant[: x.length].real
    leeway = _LEEWAY * (high - low)
    is_outside = (data < low - leeway) | (data > high + leeway)
    meant = result.meant.copy()
    if np.iscomplexobj(x.meant) and largest(x.meant.imag) > leeway:
        return result
    if series.function:
        meant[: len(data)] = series.function(data)
    else:
        meant[: len(data)][is_outside] = series(data[is_outside].clip(low, high))
    # Zeros pad the script's own vectors too, and what a function lacks there cannot be meant.
    is_padding = np.flatnonzero((data == 0) & (is_outside | ~np.isfinite(meant[: len(data)])))
    meant[is_padding], is_outside[is_padding] = result.meant[is_padding], False
    gaps = np.nan_to_num(np.abs(meant - result.meant)[: len(data)], nan=np.inf)
    worst, interval = int(gaps.argmax()), f"[{low:g}, {high:g}]"
    text = f"the series of degree {len(series.coefficients) - 1} is too coarse for {interval}"
    if is_outside[worst]:
        text = f"values reach {data[worst]:.3g}, outside the interval {interval} of {call.name}"
    elif call.name == "EvalDivide" and low <= 0 <= high:
        text = f"the interval {interval} of EvalDivide holds 0, where no series follows 1/x"
    usual = 0.0
    size = largest(meant[: len(data)])
    if series.function and gaps[worst] > SERIES_TOLERANCE * size and not is_outside[worst]:
        # Near a zero of its function, a good series is far off in proportion.
        usual = float(np.median(np.abs(series.function(np.linspace(low, high, _SAMPLES)))))
        usual = usual if gaps[worst] <= SERIES_TOLERANCE * usual < math.inf else 0
    cause = Cause(share(gaps[worst], max(size, usual)), str(call.place), text, usual)
    result = result._replace(meant=meant, series_cause=stronger(x.series_cause, cause))
    # Outside its interval a series is steep, and so amplifies every error.
    return result.blaming(cause) if is_outside[worst] else result
