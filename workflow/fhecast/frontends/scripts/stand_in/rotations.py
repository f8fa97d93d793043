"""Rotations, their keys, and the sums that are made of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from fhecast.frontends.scripts.stand_in.arithmetic import Arithmetic
from fhecast.frontends.scripts.stand_in.engine import State
from fhecast.frontends.scripts.stand_in.ledger import LEDGER
from fhecast.frontends.scripts.stand_in.objects import Ciphertext, EvalKeyMap, PrivateKey

# Of a hoisted rotation, the share that remains when its result stays over the special primes.
_EXTENDED_SHARE = 0.32
# OpenFHE sums this many terms in each round.
_RADIX = 4

Rounds = list[list[int]]


class Rotations(Arithmetic):
    def EvalRotateKeyGen(
        self, privateKey: PrivateKey, indexList: Iterable[int], publicKey: Any = None
    ) -> None:
        self._make_rotation_keys(indexList)

    EvalAtIndexKeyGen = EvalRotateKeyGen

    def EvalSumKeyGen(self, privateKey: PrivateKey, publicKey: Any = None) -> None:
        self._make_rotation_keys(chain(*_rounds(1, self._parameters.slots)))

    def EvalSumRowsKeyGen(
        self, *operands: Any, rowSize: int = 0, subringDim: int = 0, **_: Any
    ) -> EvalKeyMap:
        numbers = [int(number) for number in operands if isinstance(number, int | np.integer)]
        numbers += [rowSize, subringDim][len(numbers) :]
        return self._make_rotation_keys(chain(*self._row_rounds(*numbers)))

    def EvalSumColsKeyGen(self, privateKey: PrivateKey, publicKey: Any = None) -> EvalKeyMap:
        offsets = list(chain(*_rounds(1, self._parameters.slots)))
        return self._make_rotation_keys([*offsets, *(-offset for offset in offsets)])

    def EvalRotate(self, ciphertext: Ciphertext, index: int) -> Ciphertext:
        return self._new(self._rotated(ciphertext._state, index))

    def EvalAtIndex(self, ciphertext: Ciphertext, index: int) -> Ciphertext:
        """Unlike EvalRotate, it needs no key to stay in place."""
        x = ciphertext._state
        return self._new(self._rotated(x, index) if index else self._engine.copy(x))

    def EvalFastRotationPrecompute(self, ciphertext: Ciphertext) -> Ciphertext:
        state = ciphertext._state
        self._engine.switch_key("fast_rotate_precompute", state)
        digits = -(-(self._engine.level(state) + 1) // self._parameters.digit_limbs)
        return self._new(state._replace(parts=digits, is_extended=True))

    def EvalFastRotation(
        self, ciphertext: Ciphertext, index: int, *_: Any, **__: Any
    ) -> Ciphertext:
        return self._new(self._rotated(ciphertext._state, index, "fast_rotate"))

    def EvalFastRotationExt(
        self, ciphertext: Ciphertext, index: int, digits: Any, addFirst: bool
    ) -> Ciphertext:
        if not addFirst:
            LEDGER.note("Values after EvalFastRotationExt are simulated as if addFirst were true.")
        state = self._rotated_over_special_primes(ciphertext._state, index)
        return self._new(state._replace(is_extended=True))

    def KeySwitchExt(self, ciphertext: Ciphertext, addFirst: bool) -> Ciphertext:
        self._engine.charge("mult_scalar", self._engine.level(ciphertext._state))
        return self._new(ciphertext._state._replace(is_extended=True))

    def KeySwitchDown(self, ciphertext: Ciphertext) -> Ciphertext:
        state = ciphertext._state._replace(is_extended=False)
        self._engine.charge("fast_rotate", self._engine.level(state), 1 - _EXTENDED_SHARE)
        return self._new(state)

    def EvalSum(self, ciphertext: Ciphertext, batchSize: int) -> Ciphertext:
        return self._new(self._folded(ciphertext._state, _rounds(1, batchSize)))

    def EvalInnerProduct(self, *operands: Any, **named: Any) -> Ciphertext:
        x, other, batch = *operands, *named.values()
        return self._new(self._folded(self._product(x._state, other._state), _rounds(1, batch)))

    def EvalSumRows(
        self, ciphertext: Ciphertext, numRows: int, evalSumKeyMap: Any, subringDim: int = 0
    ) -> Ciphertext:
        return self._new(self._folded(ciphertext._state, self._row_rounds(numRows, subringDim)))

    def EvalSumCols(self, ciphertext: Ciphertext, numCols: int, evalSumKeyMap: Any) -> Ciphertext:
        firsts = self._masked(self._folded(ciphertext._state, _rounds(1, numCols)), numCols)
        return self._new(self._folded(firsts, _rounds(-1, numCols)))

    def EvalMerge(self, ciphertextVec: Sequence[Ciphertext]) -> Ciphertext:
        total, *rest = (self._masked(term._state, term._state.slots) for term in ciphertextVec)
        for place, term in enumerate(rest, 1):
            total = self._engine.add(total, self._rotated(term, -place))
        return self._new(total)

    def _masked(self, x: State, period: int) -> State:
        extra = self._parameters.extra_limbs
        mask = State(np.tile(1.0 * (np.arange(x.slots) % period == 0), (2, 1)), 0, 1 + extra, 1)
        self._engine.charge("encode", self._top, slots=x.slots)
        return self._engine.multiply(x, mask)

    def _folded(self, x: State, rounds: Rounds) -> State:
        """A round's rotations share one decomposition and one return from the special primes."""
        engine, x = self._engine, self._engine.copy(x)
        for first, *others in rounds:
            total = engine.add(x, self._rotated(x, first))
            for offset in others:
                total = engine.add(total, self._rotated_over_special_primes(x, offset))
            x = total
        return x

    def _rotated_over_special_primes(self, x: State, index: int) -> State:
        if self._parameters.bv_bits is None:
            self._engine.charge("fast_rotate", self._engine.level(x), _EXTENDED_SHARE - 1)
        return self._rotated(x, index, "fast_rotate")

    def _row_rounds(self, row: int, subring: int) -> Rounds:
        return _rounds(row, (subring or self.GetCyclotomicOrder()) // 4 // row)

    def _rotated(self, x: State, index: int, op: str = "rotate") -> State:
        if not index and op == "fast_rotate":
            return self._engine.copy(x)
        known = index % (self.GetRingDimension() // 2) in self._keys or "bootstrap" in self._keys
        if not known:
            raise RuntimeError(f"There is no key to rotate by {index}. Generate it first.")
        return self._engine.rotate(x, int(index), op)

    def _make_rotation_keys(self, offsets: Iterable[int]) -> EvalKeyMap:
        distinct = {int(offset) % (self.GetRingDimension() // 2) for offset in offsets}
        self._make_keys(distinct)
        return EvalKeyMap(self, len(distinct) * self._key_bytes)


def _rounds(stride: int, count: int) -> Rounds:
    """The offsets that sum `count` slots, `stride` apart."""
    count = 1 << (int(count) - 1).bit_length()
    spans = (_RADIX**power for power in range(count.bit_length()))
    return [
        [int(stride) * k for k in range(span, min(_RADIX * span, count), span)]
        for span in spans
        if span < count
    ]
