"""The value that a word kernel computes with. Each operator adds to the trace."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias

import numpy as np

from fhecast.errors import InputError
from fhecast.frontends.python.tracing import NO_ADDRESS, NO_BRANCH, caller
from fhecast.ir.parameters import MAX_WORD_BITS
from fhecast.ir.typed.operations import (
    BOOLEAN,
    CAST,
    CONDITIONAL,
    LINEAR,
    NONLINEAR,
    RELATIONAL,
    function_of,
)
from fhecast.ir.typed.trace import Node, Trace, constant
from fhecast.ir.typed.types import Bool, Char, Fixed, Int, WordType, common_type

Operand: TypeAlias = "EncryptedWord | int | float | str | np.number[Any] | np.bool_"
_Operator: TypeAlias = "Callable[[EncryptedWord, Operand], EncryptedWord]"

# What arithmetic makes of a Bool, as in C.
_PROMOTED = Int(32)
_WIDEST = Int(MAX_WORD_BITS)


def _both_ways(
    function: Callable[[Operand, Operand], EncryptedWord],
) -> tuple[_Operator, _Operator]:
    return (lambda self, other: function(self, other)), (lambda self, other: function(other, self))


def _arithmetic(op: str, x: Operand, y: Operand) -> EncryptedWord:
    x, y = _alike(x, y, promotes=True)
    return _apply(op, LINEAR, x.type, x, y)


def _product(x: Operand, y: Operand) -> EncryptedWord:
    for word, factor in ((x, y), (y, x)):
        if isinstance(word, EncryptedWord) and word.type.fraction and _is_whole(factor):
            return _apply("mult", LINEAR, word.type, word, cast(factor, _WIDEST))
        if isinstance(word, EncryptedWord) and (real := _beyond(factor, word.type)) is not None:
            return _times(word, real)
    x, y = _alike(x, y, promotes=True)
    return _apply("mult", LINEAR, x.type, x, y, places=x.type.fraction)


def _times(word: EncryptedWord, factor: Fraction) -> EncryptedWord:
    """The factor is rounded so finely that no product moves by half of its last bit."""
    numerator, places = _rounded(factor, word.type.bits)
    return _apply("mult", LINEAR, word.type, word, numerator, places=places)


def _quotient(x: Operand, y: Operand) -> EncryptedWord:
    if isinstance(x, EncryptedWord) and x.type.fraction and _is_whole(y):
        return _divided(x, cast(y, _WIDEST), 0)
    if isinstance(x, EncryptedWord) and (real := _beyond(y, x.type)) is not None:
        return _times(x, 1 / real)
    if isinstance(y, EncryptedWord) and (real := _beyond(x, y.type)) is not None:
        numerator, places = _rounded(real, 2 * y.type.fraction)
        return _divided(numerator, y, 2 * y.type.fraction - places, y.type)
    x, y = _alike(x, y, promotes=True)
    if not x.type.fraction:
        raise InputError(f"/ is for fixed-point words, and this is {x.type}. Use //, or fc.Fixed.")
    return _divided(x, y, x.type.fraction)


def _finely(
    function: Callable[[Operand, Operand], EncryptedWord], x: Operand, y: Operand
) -> EncryptedWord:
    """A quotient magnifies the rounding of a plain real, so that takes a type twice as wide."""
    for word, number in ((x, y), (y, x)):
        if isinstance(word, EncryptedWord) and _beyond(number, word.type) is not None:
            kind = word.type
            bits = min(2 * kind.bits, MAX_WORD_BITS)
            finer = Fixed(bits, kind.fraction + bits - kind.bits)
            return function(_converted(x, finer), _converted(y, finer))._as(kind)
    return function(x, y)


def _floor_quotient(x: Operand, y: Operand) -> EncryptedWord:
    x, y = _alike(x, y, promotes=True)
    whole = _divided(x, y, 0)
    return (
        _apply("scale", None, x.type, whole, places=x.type.fraction) if x.type.fraction else whole
    )


def _divided(
    x: EncryptedWord, y: EncryptedWord, places: int, kind: WordType | None = None
) -> EncryptedWord:
    if (exponent := _exponent_of_divisor(y)) is not None:
        return _apply("scale", NONLINEAR, kind or x.type, x, places=places - exponent)
    return _apply("divide", NONLINEAR, kind or x.type, x, y, places=places)


def _remainder(x: Operand, y: Operand) -> EncryptedWord:
    x, y = _alike(x, y, promotes=True)
    if (exponent := _exponent_of_divisor(y)) is not None:
        return _apply("and", NONLINEAR, x.type, x, _public((1 << exponent) - 1, x.type))
    return _apply("remainder", NONLINEAR, x.type, x, y)


def _exponent_of_divisor(y: EncryptedWord) -> int | None:
    """Of a public power of two."""
    if y._trace is not None:
        return None
    (raw,) = y._node.values
    if not raw:
        raise InputError("A divisor is zero. Divide by non-zero numbers only.")
    return raw.bit_length() - 1 if raw > 0 and raw.bit_count() == 1 else None


def _bitwise(op: str, x: Operand, y: Operand) -> EncryptedWord:
    x, y = _alike(x, y)
    return _apply(op, BOOLEAN, x.type, x, y)


def _shifted(op: str, x: Operand, count: Operand) -> EncryptedWord:
    x = _promoted(x if isinstance(x, EncryptedWord) else _alike(x, count, promotes=True)[0])
    if isinstance(count, EncryptedWord) and not count.type.fraction:
        return _apply(op, BOOLEAN, x.type, x, count)
    if not isinstance(count, numbers.Integral) or int(count) < 0:
        raise InputError(f"A shift takes a whole number of places from 0 up, not {count!r}.")
    places = min(int(count), x.type.bits)
    return _apply("scale", BOOLEAN, x.type, x, places=places if op == "shift_left" else -places)


def _compared(op: str, x: Operand, y: Operand, *, negated: bool = False) -> EncryptedWord:
    for word, number in ((x, y), (y, x)):
        if isinstance(word, EncryptedWord) and (real := _beyond(number, word.type)) is not None:
            x, y, is_opposite = _as_order(op, word, real, is_left=word is y)
            op, negated = "less", negated != is_opposite
            break
    result = _apply(op, RELATIONAL, Bool, *_alike(x, y))
    return _apply("xor", None, Bool, result, _public(1, Bool)) if negated else result


def _as_order(
    op: str, word: EncryptedWord, real: Fraction, is_left: bool
) -> tuple[EncryptedWord, EncryptedWord, bool]:
    """For a real that the word cannot hold: operands of a `less`, and whether to negate it."""
    kind = word.type
    raw = real * (1 << kind.fraction)
    if op == "equal" or not kind.low < raw < kind.high:
        # No word is below the least. The answer stays a word, with its lanes.
        return word, _public(kind.low, kind), op == "less" and is_left == (raw < kind.low)
    if is_left:
        return _public(math.floor(raw), kind), word, False
    return word, _public(math.ceil(raw), kind), False


class EncryptedWord:
    """A word of one `type`, or a batch of them that is computed on lane by lane."""

    # Makes numpy's numbers call the reflected operators.
    __array_ufunc__ = None

    def __init__(
        self,
        kind: WordType,
        node: Node,
        trace: Trace | None = None,  # a public constant is in none
        position: int = -1,
        depth: int = 0,
        classes: frozenset[str] = frozenset(),
    ) -> None:
        self.type = kind
        self._node, self._trace, self._position = node, trace, position
        self._depth, self._classes = depth, classes

    def __repr__(self) -> str:
        lanes = f" in {self._node.lanes} lanes" * (self._node.lanes > 1)
        return f"<{'public' if self._trace is None else 'encrypted'} {self.type}{lanes}>"

    def __len__(self) -> int:
        return self._node.lanes

    def rotate(self, offset: int) -> EncryptedWord:
        """Rotate a batch's lanes to the left, cyclically."""
        if not isinstance(offset, numbers.Integral):
            raise InputError(f"rotate takes a whole number of places, not {offset!r}.")
        places = int(offset) % len(self)
        return _apply("rotate", None, self.type, self, offset=places) if places else self

    def sum(self) -> EncryptedWord:
        """The sum of a batch's lanes, as one word."""
        x = _promoted(self)
        if len(x) == 1:
            return x
        return _apply("sum", LINEAR, x.type, x)

    __add__, __radd__ = _both_ways(lambda x, y: _arithmetic("add", x, y))
    __sub__, __rsub__ = _both_ways(lambda x, y: _arithmetic("sub", x, y))
    __mul__, __rmul__ = _both_ways(_product)
    __truediv__, __rtruediv__ = _both_ways(_quotient)
    __floordiv__, __rfloordiv__ = _both_ways(lambda x, y: _finely(_floor_quotient, x, y))
    __mod__, __rmod__ = _both_ways(lambda x, y: _finely(_remainder, x, y))
    __and__, __rand__ = _both_ways(lambda x, y: _bitwise("and", x, y))
    __or__, __ror__ = _both_ways(lambda x, y: _bitwise("or", x, y))
    __xor__, __rxor__ = _both_ways(lambda x, y: _bitwise("xor", x, y))
    __lshift__, __rlshift__ = _both_ways(lambda x, y: _shifted("shift_left", x, y))
    __rshift__, __rrshift__ = _both_ways(lambda x, y: _shifted("shift_right", x, y))
    __lt__, __gt__ = _both_ways(lambda x, y: _compared("less", x, y))
    __ge__, __le__ = _both_ways(lambda x, y: _compared("less", x, y, negated=True))

    def __eq__(self, other: Operand) -> EncryptedWord:  # type: ignore[override]
        return _compared("equal", self, other)

    def __ne__(self, other: Operand) -> EncryptedWord:  # type: ignore[override]
        return _compared("equal", self, other, negated=True)

    def __pow__(self, exponent: int) -> EncryptedWord:
        if not isinstance(exponent, numbers.Integral) or exponent < 1:
            raise InputError(
                f"** takes a plain, whole exponent of 1 or more, not {exponent!r:.40}. For a power "
                "of two write 1 << x."
            )
        if exponent == 1:
            return self
        # Splitting at a power of two keeps the depth at ceil(log2(exponent)).
        half = 1 << ((int(exponent) - 1).bit_length() - 1)
        first = self**half
        return first * (first if exponent == 2 * half else self ** (exponent - half))

    def __rpow__(self, base: Operand) -> NoReturn:
        raise InputError("An exponent cannot be encrypted. For a power of two write 1 << x.")

    def __pos__(self) -> EncryptedWord:
        return _promoted(self)

    def __neg__(self) -> EncryptedWord:
        x = _promoted(self)
        return _apply("negate", LINEAR, x.type, x)

    def __abs__(self) -> EncryptedWord:
        x = _promoted(self)
        return _apply("abs", NONLINEAR, x.type, x)

    def __invert__(self) -> EncryptedWord:
        return _apply("xor", BOOLEAN, self.type, self, _public(self.type.wrapped(-1), self.type))

    def __bool__(self) -> NoReturn:
        raise InputError(
            f"{NO_BRANCH} For `and`, `or` and `not` write &, | and ~, and for min(a, b) write "
            "fc.select(a < b, a, b)."
        )

    def __index__(self) -> NoReturn:
        raise InputError(NO_ADDRESS)

    def __hash__(self) -> NoReturn:
        raise InputError(NO_ADDRESS)

    def __float__(self) -> NoReturn:
        raise InputError(
            "An encrypted word cannot become a plain number. Cast it, as in fc.Fixed(32, 16)(x)."
        )

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise InputError(f"numpy cannot hold an encrypted word: keep words in lists. {NO_ADDRESS}")

    def __getitem__(self, _: object) -> NoReturn:
        raise InputError(
            "A word's lanes cannot be taken apart. Use .rotate() and .sum(), or declare the input "
            "without batched=True to get a list of words."
        )

    def _position_in(self, trace: Trace) -> int:
        if self._trace is None:
            return trace.add(self._node)
        if self._trace is not trace:
            raise InputError("An operand comes from another kernel. Pass it in as an input.")
        return self._position

    def _as(self, kind: WordType, operator_class: str | None = None) -> EncryptedWord:
        """A cast that changes no value is no operation."""
        places, span = kind.fraction - self.type.fraction, self._node.span
        if places or span.low < kind.low or span.high > kind.high:
            return _apply("scale", operator_class, kind, self, places=places)
        is_counted = operator_class and self._trace is not None
        classes = self._classes | {CAST} if is_counted else self._classes
        return EncryptedWord(kind, self._node, self._trace, self._position, self._depth, classes)


def cast(value: Operand, kind: WordType) -> EncryptedWord:
    """A word wraps to fit and drops what lies below its last bit. A plain number must fit."""
    if not isinstance(value, EncryptedWord):
        if isinstance(value, list | tuple) or getattr(value, "shape", None):
            raise InputError(
                "An operand is a list or an array, and must be one word or number. Loop over its "
                "items, or for a batch's lanes declare it as fc.Words(..., batched=True)."
            )
        if not (raw := kind.encoded(value)) and kind.fraction and _beyond(value, kind):
            raise InputError(
                f"{value!r} would become 0 in {kind}, whose least step is {kind.decoded(1)}. Give "
                "the type more bits of fraction, or write 0."
            )
        return _public(raw, kind)
    if value.type == kind:
        return value
    if kind == Bool:
        is_zero = _apply("equal", CAST, Bool, value, _public(0, value.type))
        return _apply("xor", None, Bool, is_zero, _public(1, Bool))
    return value._as(kind, CAST)


def selected(condition: EncryptedWord, yes: Operand, no: Operand) -> EncryptedWord:
    yes, no = _alike(yes, no)
    return _apply("select", CONDITIONAL, yes.type, cast(condition, Bool), yes, no)


def _public(raw: int, kind: WordType) -> EncryptedWord:
    return EncryptedWord(kind, constant(raw, kind))


def _is_whole(value: Operand) -> bool:
    return isinstance(value, numbers.Integral)


def _beyond(value: Operand, kind: WordType) -> Fraction | None:
    """A plain number that a fixed-point type would round, or cannot reach."""
    if not (kind.fraction and isinstance(value, numbers.Real)):
        return None
    if not _is_whole(value) and not math.isfinite(value):
        return None
    real = Fraction(int(value) if isinstance(value, numbers.Integral) else float(value))
    raw = real * (1 << kind.fraction)
    return None if raw.denominator == 1 and kind.low <= raw <= kind.high else real


def _rounded(real: Fraction, most_places: int) -> tuple[EncryptedWord, int]:
    """A public whole number, and the places by which its point moves left to give the real."""
    whole_bits = math.ceil(abs(real)).bit_length()
    if whole_bits >= MAX_WORD_BITS:
        raise InputError(f"A plain operand outgrows {MAX_WORD_BITS} bits. Use a smaller one.")
    size = real.numerator.bit_length() - real.denominator.bit_length() + 1
    unit = 1 << max(min(most_places, MAX_WORD_BITS - 2 - size), 0)
    near = Fraction(round(real * unit), unit)
    return cast(near.numerator, _WIDEST), near.denominator.bit_length() - 1


def _promoted(x: EncryptedWord) -> EncryptedWord:
    return x._as(_PROMOTED) if x.type == Bool else x


def _alike(x: Operand, y: Operand, promotes: bool = False) -> tuple[EncryptedWord, EncryptedWord]:
    """Both in their common type. A plain number takes the type of the other."""
    if isinstance(x, EncryptedWord) and isinstance(y, EncryptedWord):
        kind = common_type(x.type, y.type)
    else:
        kinds = [each.type for each in (x, y) if isinstance(each, EncryptedWord)]
        plain = [each for each in (x, y) if not isinstance(each, EncryptedWord)]
        are_truths = all(isinstance(each, bool | np.bool_) for each in plain)
        are_text = all(isinstance(each, str) for each in plain)
        kind = kinds[0] if kinds else Bool if are_truths else Char if are_text else _PROMOTED
        if kind == Bool and not all(np.isscalar(each) and each in (0, 1) for each in plain):
            kind = _PROMOTED
    if promotes and kind == Bool:
        kind = _PROMOTED
    return _converted(x, kind), _converted(y, kind)


def _converted(x: Operand, kind: WordType) -> EncryptedWord:
    if not isinstance(x, EncryptedWord):
        return cast(x, kind)
    return x if x.type == kind else x._as(kind)


def _apply(
    op: str,
    operator_class: str | None,
    kind: WordType,
    *operands: EncryptedWord,
    places: int = 0,
    offset: int = 0,
) -> EncryptedWord:
    """Without a class, it is a part of another operation and adds no depth."""
    trace = next((each._trace for each in operands if each._trace is not None), None)
    if trace is None:
        raw = function_of(op, places)(*[each._node.values[0] for each in operands])
        return _public(kind.wrapped(raw), kind)
    if len(lanes := {each._node.lanes for each in operands} - {1}) > 1:
        raise InputError(
            f"The operands have {min(lanes)} and {max(lanes)} lanes. Give both the same length."
        )
    args = tuple([each._position_in(trace) for each in operands])
    position = trace.apply(op, args, kind, places, offset, caller())
    depth, classes = max([each._depth for each in operands]), operands[0]._classes
    for each in operands[1:]:
        classes = classes if each._classes <= classes else classes | each._classes
    if operator_class:
        depth += 1
        classes = classes if operator_class in classes else classes | {operator_class}
    return EncryptedWord(kind, trace.nodes[position], trace, position, depth, classes)
