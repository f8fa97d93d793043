"""The value that a word kernel computes with. Each operator adds to the trace."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import NoReturn, TypeAlias

from fhecast.errors import InputError
from fhecast.frontends.python.tracing import NO_ADDRESS, NO_BRANCH
from fhecast.frontends.python.words.arithmetic import (
    arithmetic,
    bitwise,
    compared,
    finely,
    floor_quotient,
    product,
    quotient,
    remainder,
    shifted,
)
from fhecast.frontends.python.words.casting import (
    alike,
    cast,
    promoted,
)
from fhecast.frontends.python.words.traced import Operand, Traced, applied, public
from fhecast.ir.typed.operations import (
    BOOLEAN,
    CONDITIONAL,
    LINEAR,
    NONLINEAR,
)
from fhecast.ir.typed.types import Bool, WordType

_Operator: TypeAlias = "Callable[[EncryptedWord, Operand], EncryptedWord]"


class CastingType(WordType):
    """A type as a kernel sees it. Calling it casts a word, or makes a public constant."""

    @classmethod
    def of(cls, kind: WordType) -> CastingType:
        return cls(kind.name, kind.bits, kind.is_signed, kind.fraction)

    def __call__(self, value: Operand) -> EncryptedWord:
        return _shown(cast(value, self))


def _both_ways(function: Callable[[Operand, Operand], Traced]) -> tuple[_Operator, _Operator]:
    return (lambda x, y: _shown(function(x, y))), (lambda x, y: _shown(function(y, x)))


class EncryptedWord(Traced):
    """A word of one `type`, or a batch of them that is computed on lane by lane."""

    # Makes numpy's numbers call the reflected operators.
    __array_ufunc__ = None

    @property
    def type(self) -> CastingType:
        return CastingType.of(self._kind)

    def rotate(self, offset: int) -> EncryptedWord:
        """Rotate a batch's lanes to the left, cyclically."""
        if not isinstance(offset, numbers.Integral):
            raise InputError(f"rotate takes a whole number of places, not {offset!r}.")
        places = int(offset) % len(self)
        return _shown(applied("rotate", None, self._kind, self, offset=places)) if places else self

    def sum(self) -> EncryptedWord:
        """The sum of a batch's lanes, as one word."""
        x = promoted(self)
        if len(self) == 1:
            return _shown(x)
        return _shown(applied("sum", LINEAR, x._kind, x))

    __add__, __radd__ = _both_ways(lambda x, y: arithmetic("add", x, y))
    __sub__, __rsub__ = _both_ways(lambda x, y: arithmetic("sub", x, y))
    __mul__, __rmul__ = _both_ways(product)
    __truediv__, __rtruediv__ = _both_ways(quotient)
    __floordiv__, __rfloordiv__ = _both_ways(lambda x, y: finely(floor_quotient, x, y))
    __mod__, __rmod__ = _both_ways(lambda x, y: finely(remainder, x, y))
    __and__, __rand__ = _both_ways(lambda x, y: bitwise("and", x, y))
    __or__, __ror__ = _both_ways(lambda x, y: bitwise("or", x, y))
    __xor__, __rxor__ = _both_ways(lambda x, y: bitwise("xor", x, y))
    __lshift__, __rlshift__ = _both_ways(lambda x, y: shifted("shift_left", x, y))
    __rshift__, __rrshift__ = _both_ways(lambda x, y: shifted("shift_right", x, y))
    __lt__, __gt__ = _both_ways(lambda x, y: compared("less", x, y))
    __ge__, __le__ = _both_ways(lambda x, y: compared("less", x, y, negated=True))

    def __eq__(self, other: Operand) -> EncryptedWord:  # type: ignore[override]
        return _shown(compared("equal", self, other))

    def __ne__(self, other: Operand) -> EncryptedWord:  # type: ignore[override]
        return _shown(compared("equal", self, other, negated=True))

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
        return _shown(promoted(self))

    def __neg__(self) -> EncryptedWord:
        x = promoted(self)
        return _shown(applied("negate", LINEAR, x._kind, x))

    def __abs__(self) -> EncryptedWord:
        x = promoted(self)
        return _shown(applied("abs", NONLINEAR, x._kind, x))

    def __invert__(self) -> EncryptedWord:
        return _shown(
            applied("xor", BOOLEAN, self._kind, self, public(self._kind.wrapped(-1), self._kind))
        )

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


def selected(condition: EncryptedWord, yes: Operand, no: Operand) -> EncryptedWord:
    yes, no = alike(yes, no)
    return _shown(applied("select", CONDITIONAL, yes._kind, cast(condition, Bool), yes, no))


def _shown(word: Traced) -> EncryptedWord:
    """With its operators."""
    return EncryptedWord(
        word._kind, word._node, word._trace, word._position, word._depth, word._classes
    )
