"""The calls that compute on BFV and BGV, from the few steps that values and noise both take."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, reduce
from typing import Any, Protocol

import numpy as np

from fhecast.frontends.scripts.openfhe.runtime.integers.spectra import exponents


class Steps(Protocol):
    @property
    def ring(self) -> int: ...
    def add(self, x: Any, y: Any) -> Any: ...
    def negate(self, x: Any) -> Any: ...
    def multiply(self, x: Any, y: Any) -> Any: ...
    def relinearize(self, x: Any, is_fused: bool = False) -> Any: ...
    def reduce(self, x: Any) -> Any: ...
    def turn(self, x: Any, steps: int, swaps_rows: bool = False) -> Any: ...


@cache
def arithmetic_of(name: str) -> Callable[..., Any] | None:
    """It takes the steps, then the call's ciphertexts and plaintexts, then its whole numbers."""
    for variant in ("NoCheck", "InPlace", "Mutable"):
        name = name.removesuffix(variant)
    return _ARITHMETIC.get(name)


def _product(steps: Steps, x: Any, y: Any) -> Any:
    return steps.relinearize(steps.multiply(x, y), is_fused=True)


def _relinearized_product(steps: Steps, x: Any, y: Any) -> Any:
    return steps.relinearize(steps.multiply(x, y))


def _product_of_many(steps: Steps, *factors: Any) -> Any:
    waiting = list(factors)
    while len(waiting) > 1:
        waiting = [*waiting[2:], steps.reduce(_relinearized_product(steps, *waiting[:2]))]
    return waiting[0]


def _rotated(steps: Steps, x: Any, index: int) -> Any:
    return steps.turn(x, index, swaps_rows=2 * abs(index) >= steps.ring) if index else x


def _fast_rotated(steps: Steps, x: Any, _digits: Any, index: int, *_order: int) -> Any:
    return _rotated(steps, x, index)


def _automorphism(steps: Steps, x: Any, exponent: int) -> Any:
    swaps_rows = exponent % 4 == 3
    power = (-exponent if swaps_rows else exponent) % (2 * steps.ring)
    return steps.turn(x, int(np.argmax(exponents(steps.ring) == power)), swaps_rows)


def _summed(steps: Steps, x: Any, terms: int) -> Any:
    """`terms` is a power of two, or three times one."""
    terms = min(terms, steps.ring)
    stride = terms & -terms
    for bit in range(stride.bit_length() - 1):
        x = steps.add(x, _rotated(steps, x, 1 << bit))
    return reduce(steps.add, (_rotated(steps, x, index) for index in range(0, terms, stride)))


def _merged(steps: Steps, *operands: Any) -> Any:
    """They end with the mask of the first slot, which the library makes itself, and a count."""
    *merged, mask, count = operands
    moved = (_rotated(steps, steps.multiply(x, mask), -i) for i, x in enumerate(merged[:count]))
    return reduce(steps.add, moved)


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "EvalAdd": lambda steps, x, y: steps.add(x, y),
    "__add__": lambda steps, x, y: steps.add(x, y),
    "EvalSub": lambda steps, x, y: steps.add(x, steps.negate(y)),
    "EvalNegate": lambda steps, x: steps.negate(x),
    "EvalAddMany": lambda steps, *terms: reduce(steps.add, terms),
    "EvalMult": _product,
    "EvalMultAndRelinearize": _relinearized_product,
    "EvalMultNoRelin": lambda steps, x, y: steps.multiply(x, y),
    "EvalSquare": lambda steps, x: _product(steps, x, x),
    "ComposedEvalMult": lambda steps, x, y: steps.reduce(_relinearized_product(steps, x, y)),
    "EvalMultMany": _product_of_many,
    "Relinearize": lambda steps, x: steps.relinearize(x),
    "ModReduce": lambda steps, x: steps.reduce(x),
    "Rescale": lambda steps, x: steps.reduce(x),
    "EvalRotate": _rotated,
    "EvalAtIndex": _rotated,
    "EvalFastRotation": _fast_rotated,
    "EvalAutomorphism": _automorphism,
    "EvalSum": _summed,
    "EvalInnerProduct": lambda steps, x, y, terms: _summed(steps, _product(steps, x, y), terms),
    "EvalMerge": _merged,
}
