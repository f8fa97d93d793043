"""The operators of words, as operations of a trace."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from fractions import Fraction

from fhecast.errors import InputError
from fhecast.frontends.python.words.casting import (
    WIDEST,
    alike,
    beyond,
    cast,
    converted,
    is_whole,
    promoted,
    rounded,
)
from fhecast.frontends.python.words.traced import Operand, Traced, applied, public
from fhecast.ir.parameters import MAX_WORD_BITS
from fhecast.ir.typed.operations import (
    BOOLEAN,
    LINEAR,
    NONLINEAR,
    RELATIONAL,
)
from fhecast.ir.typed.types import Bool, Fixed, WordType


def arithmetic(op: str, x: Operand, y: Operand) -> Traced:
    x, y = alike(x, y, promotes=True)
    return applied(op, LINEAR, x._kind, x, y)


def product(x: Operand, y: Operand) -> Traced:
    for word, factor in ((x, y), (y, x)):
        if isinstance(word, Traced) and word._kind.fraction and is_whole(factor):
            return applied("mult", LINEAR, word._kind, word, cast(factor, WIDEST))
        if isinstance(word, Traced) and (real := beyond(factor, word._kind)) is not None:
            return _times(word, real)
    x, y = alike(x, y, promotes=True)
    return applied("mult", LINEAR, x._kind, x, y, places=x._kind.fraction)


def _times(word: Traced, factor: Fraction) -> Traced:
    """The factor is rounded so finely that no product moves by half of its last bit."""
    numerator, places = rounded(factor, word._kind.bits)
    return applied("mult", LINEAR, word._kind, word, numerator, places=places)


def quotient(x: Operand, y: Operand) -> Traced:
    if isinstance(x, Traced) and x._kind.fraction and is_whole(y):
        return _divided(x, cast(y, WIDEST), 0)
    if isinstance(x, Traced) and (real := beyond(y, x._kind)) is not None:
        return _times(x, 1 / real)
    if isinstance(y, Traced) and (real := beyond(x, y._kind)) is not None:
        numerator, places = rounded(real, 2 * y._kind.fraction)
        return _divided(numerator, y, 2 * y._kind.fraction - places, y._kind)
    x, y = alike(x, y, promotes=True)
    if not x._kind.fraction:
        raise InputError(f"/ is for fixed-point words, and this is {x._kind}. Use //, or fc.Fixed.")
    return _divided(x, y, x._kind.fraction)


def finely(function: Callable[[Operand, Operand], Traced], x: Operand, y: Operand) -> Traced:
    """A quotient magnifies the rounding of a plain real, so that takes a type twice as wide."""
    for word, number in ((x, y), (y, x)):
        if isinstance(word, Traced) and beyond(number, word._kind) is not None:
            kind = word._kind
            bits = min(2 * kind.bits, MAX_WORD_BITS)
            finer = Fixed(bits, kind.fraction + bits - kind.bits)
            return function(converted(x, finer), converted(y, finer))._as(kind)
    return function(x, y)


def floor_quotient(x: Operand, y: Operand) -> Traced:
    x, y = alike(x, y, promotes=True)
    whole = _divided(x, y, 0)
    return (
        applied("scale", None, x._kind, whole, places=x._kind.fraction)
        if x._kind.fraction
        else whole
    )


def _divided(x: Traced, y: Traced, places: int, kind: WordType | None = None) -> Traced:
    if (exponent := _exponent_of_divisor(y)) is not None:
        return applied("scale", NONLINEAR, kind or x._kind, x, places=places - exponent)
    return applied("divide", NONLINEAR, kind or x._kind, x, y, places=places)


def remainder(x: Operand, y: Operand) -> Traced:
    x, y = alike(x, y, promotes=True)
    if (exponent := _exponent_of_divisor(y)) is not None:
        return applied("and", NONLINEAR, x._kind, x, public((1 << exponent) - 1, x._kind))
    return applied("remainder", NONLINEAR, x._kind, x, y)


def _exponent_of_divisor(y: Traced) -> int | None:
    """Of a public power of two."""
    if y._trace is not None:
        return None
    (raw,) = y._node.values
    if not raw:
        raise InputError("A divisor is zero. Divide by non-zero numbers only.")
    return raw.bit_length() - 1 if raw > 0 and raw.bit_count() == 1 else None


def bitwise(op: str, x: Operand, y: Operand) -> Traced:
    x, y = alike(x, y)
    return applied(op, BOOLEAN, x._kind, x, y)


def shifted(op: str, x: Operand, count: Operand) -> Traced:
    x = promoted(x if isinstance(x, Traced) else alike(x, count, promotes=True)[0])
    if isinstance(count, Traced) and not count._kind.fraction:
        return applied(op, BOOLEAN, x._kind, x, count)
    if not isinstance(count, numbers.Integral) or int(count) < 0:
        raise InputError(f"A shift takes a whole number of places from 0 up, not {count!r}.")
    places = min(int(count), x._kind.bits)
    return applied("scale", BOOLEAN, x._kind, x, places=places if op == "shift_left" else -places)


def compared(op: str, x: Operand, y: Operand, *, negated: bool = False) -> Traced:
    for word, number in ((x, y), (y, x)):
        if isinstance(word, Traced) and (real := beyond(number, word._kind)) is not None:
            x, y, is_opposite = _as_order(op, word, real, is_left=word is y)
            op, negated = "less", negated != is_opposite
            break
    result = applied(op, RELATIONAL, Bool, *alike(x, y))
    return applied("xor", None, Bool, result, public(1, Bool)) if negated else result


def _as_order(op: str, word: Traced, real: Fraction, is_left: bool) -> tuple[Traced, Traced, bool]:
    """For a real that the word cannot hold: operands of a `less`, and whether to negate it."""
    kind = word._kind
    raw = real * (1 << kind.fraction)
    if op == "equal" or not kind.low < raw < kind.high:
        # No word is below the least. The answer stays a word, with its lanes.
        return word, public(kind.low, kind), op == "less" and is_left == (raw < kind.low)
    if is_left:
        return public(math.floor(raw), kind), word, False
    return word, public(math.ceil(raw), kind), False
