"""Comparisons modulo a prime p, each as one polynomial in the difference of its operands."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from fhecast.compiler.modular.arithmetic import Arithmetic, Public, Value
from fhecast.errors import UnsupportedError

# Up to here the coefficients' sums are exact in doubles. The polynomial has p / 2 terms.
LARGEST_ORDERED_MODULUS = 1 << 18


class _Powers:
    """Each in the least depth."""

    def __init__(self, graph: Arithmetic, x: Value) -> None:
        self._graph, self._known = graph, {0: Public(1), 1: x}

    def __getitem__(self, exponent: int) -> Value:
        if exponent not in self._known:
            half = 1 << ((exponent - 1).bit_length() - 1)
            self._known[exponent] = self._graph.mult(self[half], self[exponent - half])
        return self._known[exponent]


def is_zero(graph: Arithmetic, x: Value) -> Value:
    """By Fermat's little theorem."""
    return graph.complement(_Powers(graph, x)[graph.modulus - 1])


def is_negative(graph: Arithmetic, x: Value) -> Value:
    """Iliashenko and Zucca's (p + 1) / 2 x^(p - 1) + x g(x²), with g by Paterson and Stockmeyer."""
    p = graph.modulus
    if not 2 < p < LARGEST_ORDERED_MODULUS:
        raise UnsupportedError(
            f"an order comparison needs a prime from 3 to {LARGEST_ORDERED_MODULUS:,}, and it is "
            f"{p:,}. Choose another --plain-modulus, or pass --word-bits."
        )
    coefficients = _odd_coefficients(p)
    squares = _Powers(graph, graph.mult(x, x))
    block = 1 << (len(coefficients).bit_length() // 2)

    def series(first: int, count: int) -> Value:
        if count > block:
            half = 1 << ((count - 1).bit_length() - 1)
            upper = graph.mult(series(first + half, count - half), squares[half])
            return graph.add(series(first, half), upper)
        total: Value = Public(0)
        for exponent, coefficient in enumerate(coefficients[first : first + count]):
            total = graph.add(total, graph.mult(squares[exponent], Public(coefficient)))
        return total

    odd = graph.mult(x, series(0, len(coefficients)))
    return graph.add(odd, graph.mult(squares[(p - 1) // 2], Public((p + 1) // 2)))


@cache
def _odd_coefficients(p: int) -> list[int]:
    """That of x^(2i + 1) is the sum of a^(p - 2 - 2i) over a from 1 to (p - 1) / 2."""
    half = (p - 1) // 2
    side, bases = math.isqrt(half) + 1, np.arange(1, half + 1)

    def powers(first: np.ndarray, ratio: np.ndarray) -> np.ndarray:
        rows = [first]
        for _ in range(side):
            rows.append(rows[-1] * ratio % p)
        return np.array(rows)

    # The sums of a^(2j + 1) for all j, as one product of two matrices of powers.
    small = powers(np.ones_like(bases), bases * bases % p)
    large = powers(bases, small[side])
    sums = large.astype(float) @ small[:side].astype(float).T
    return [int(total) % p for total in sums.ravel()[:half][::-1]]
