"""What takes the place of branches and addresses: conditional moves, and scans of a whole list."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from fhecast.errors import InputError
from fhecast.frontends.python.tracing import Encrypted, real_values
from fhecast.frontends.python.words.traced import Operand
from fhecast.frontends.python.words.types import Bool
from fhecast.frontends.python.words.word import CastingType, EncryptedWord, selected
from fhecast.ir.typed.types import common_type


@overload
def select(
    condition: Encrypted, yes: Encrypted | ArrayLike, no: Encrypted | ArrayLike
) -> Encrypted: ...
@overload
def select(condition: EncryptedWord | bool, yes: Operand, no: Operand) -> EncryptedWord: ...
def select(condition: Any, yes: Any, no: Any) -> Any:
    """`yes` where the condition holds, and `no` elsewhere. Both are computed.

    On reals the condition lies in [0, 1], and a value between its ends blends the two.
    """
    if isinstance(condition, EncryptedWord):
        return selected(condition, yes, no)
    if isinstance(condition, Encrypted):
        yes, no = (
            each if isinstance(each, Encrypted) else real_values(each, "An operand of select")
            for each in (yes, no)
        )
        condition._circuit.has_select = True
        return condition * (yes - no) + no
    if not isinstance(condition, bool | np.bool_):
        raise InputError(
            f"The condition of select is {condition!r:.40}. Give a comparison, such as x < y."
        )
    if isinstance(yes, EncryptedWord) or isinstance(no, EncryptedWord):
        return selected(Bool(condition), yes, no)
    return yes if condition else no


def read_at(words: Sequence[Operand], index: EncryptedWord | int) -> EncryptedWord:
    """`words[index]`, by a scan of them all. An index outside the list reads zero."""
    kinds = [word._kind for word in words if isinstance(word, EncryptedWord)]
    found: Operand = CastingType.of(reduce(common_type, kinds))(0) if kinds else 0
    for word, is_here in zip(words, _matches(words, index), strict=True):
        found = selected(is_here, word, found)
    assert isinstance(found, EncryptedWord)
    return found


def write_at(
    words: Sequence[Operand], index: EncryptedWord | int, value: Operand
) -> list[EncryptedWord]:
    """A new list with `value` at `index`. An index outside the list changes nothing."""
    pairs = zip(words, _matches(words, index), strict=True)
    return [selected(is_here, value, word) for word, is_here in pairs]


def _matches(words: Sequence[Operand], index: EncryptedWord | int) -> Iterator[EncryptedWord]:
    """For each place in the list, whether the index names it."""
    if not (count := len(words)):
        raise InputError("The list of words is empty. Give one or more.")
    if isinstance(index, numbers.Integral):
        return (Bool(place == index) for place in range(count))
    if not isinstance(index, EncryptedWord) or index.type.fraction:
        raise InputError(f"The index is {index!r:.40}. Give an integer word, such as a fc.UInt(8).")
    word, span = index, index._node.span
    return (word == p if span.low <= p <= span.high else Bool(False) for p in range(count))
