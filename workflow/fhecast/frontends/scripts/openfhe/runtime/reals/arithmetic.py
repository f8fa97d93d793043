"""What each of OpenFHE's plain calls does to the slots."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
import openfhe

from fhecast.frontends.scripts.openfhe.runtime.reals.shadows import Slots

SUMS = ("Add", "Sub", "AddMany", "__add__", "__sub__", "LinearWSum")
_FORMS = re.compile(r"^Eval|InPlace|Mutable|NoCheck|Ext$")
_RADIX = 4 if getattr(openfhe, "__version__", "") >= "1.6" else 2


class Rule(NamedTuple):
    # It takes the rows of the packed operands and of the numbers that are slots' values, in order.
    # If the call has others, `bind` takes those and the ring, and gives the function.
    function: Callable[..., Any]
    bind: bool = False
    multiplies: bool = False
    moves: bool = False
    switches_key: bool = False


def _same(x: Slots, *_: Slots) -> Slots:
    return x


def _rolled(x: Slots, index: int) -> Slots:
    index %= len(x)
    return np.concatenate([x[index:], x[:index]])


def _window(x: Slots, count: int, stride: int = 1) -> Slots:
    """In each slot, the sum of it and the next ones. The last round takes whole groups of them."""
    group = 1
    while group < count:
        x = sum((_rolled(x, stride * each) for each in range(group, count, group)[: _RADIX - 1]), x)
        group *= _RADIX
    return x


def _rotate(ring: int, index: int, *_: Any) -> Callable[..., Slots]:
    return np.conj if index == 2 * ring - 1 else lambda x, *_: _rolled(x, int(index))


def _automorphism(ring: int, index: int, *_: Any) -> Callable[..., Slots]:
    """An index is a power of 5, which rotates, or its negative, which also conjugates."""
    if index % 4 == 1:
        return _rotate(ring, _rotations(ring)[index % (2 * ring)])
    return lambda x: _rolled(x, _rotations(ring)[-index % (2 * ring)]).conj()


@cache
def _rotations(ring: int) -> dict[int, int]:
    return {pow(5, rotation, 2 * ring): rotation for rotation in range(ring // 2)}


def _sum_rows(ring: int, size: int, _: Any, order: int = 0) -> Callable[..., Slots]:
    return lambda x: _window(x, (order or 2 * ring) // 4 // size, size)


def _sum_columns(_: int, count: int, __: Any) -> Callable[..., Slots]:
    return lambda x: _window(_window(x, count) * (np.arange(len(x)) % count == 0), count, -1)


def _merge(*rows: Slots) -> Slots:
    merged = np.zeros(len(rows[0]), np.result_type(*rows))
    np.add.at(merged, np.arange(len(rows)) % len(merged), [row[0] for row in rows])
    return merged


def _weighted_sum(*operands: Any) -> Slots:
    half = len(operands) // 2
    return reduce(np.add, map(np.multiply, operands[:half], operands[half:]))


_SAME = Rule(_same)
_PRODUCT = Rule(lambda *rows: reduce(np.multiply, rows), multiplies=True, switches_key=True)
_SUM = Rule(lambda *rows: reduce(np.add, rows))
_KEPT = (
    "Clone Rescale ModReduce LevelReduce Compress KeySwitchExt KeySwitchDown FastRotationPrecompute"
    " IntBootAdjustScale IntBootDecrypt IntBootEncrypt IntBootAdd IntMPBootAdjustScale"
    " IntMPBootEncrypt Encrypt"
)


def _moving(bind: Callable[..., Any], *, multiplies: bool = False) -> Rule:
    return Rule(bind, bind=True, multiplies=multiplies, moves=True, switches_key=True)


_RULES = {
    **dict.fromkeys(_KEPT.split(), _SAME),
    **dict.fromkeys(["Relinearize", "KeySwitch", "ReEncrypt"], Rule(_same, switches_key=True)),
    **dict.fromkeys(["Add", "AddMany", "__add__"], _SUM),
    **dict.fromkeys(["Sub", "__sub__"], Rule(np.subtract)),
    "Negate": Rule(np.negative),
    "LinearWSum": Rule(_weighted_sum),
    **dict.fromkeys(["Mult", "MultMany", "MultAndRelinearize", "ComposedEvalMult"], _PRODUCT),
    "MultNoRelin": _PRODUCT._replace(switches_key=False),
    "Square": _PRODUCT._replace(function=np.square),
    **dict.fromkeys(["Rotate", "AtIndex", "FastRotation"], _moving(_rotate)),
    "Automorphism": _moving(_automorphism),
    "Sum": _moving(lambda _, count: lambda x: _window(x, count)),
    "InnerProduct": _moving(lambda _, count: lambda x, y: _window(x * y, count), multiplies=True),
    "SumRows": _moving(_sum_rows),
    "SumCols": _moving(_sum_columns),
    "Merge": Rule(_merge, moves=True, switches_key=True),
}


@cache
def bare_name(name: str) -> str:
    return name if name in _RULES else _FORMS.sub("", name)


@cache
def rule_of(name: str) -> Rule | None:
    return _RULES.get(bare_name(name))
