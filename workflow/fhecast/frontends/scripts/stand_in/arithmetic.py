"""Sums, products and the calls that manage levels, in all their forms."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Number
from typing import Any

from fhecast.frontends.scripts.stand_in.client import Client
from fhecast.frontends.scripts.stand_in.engine import State
from fhecast.frontends.scripts.stand_in.ledger import LEDGER
from fhecast.frontends.scripts.stand_in.objects import Ciphertext, Plaintext


class Arithmetic(Client):
    def EvalAdd(self, *operands: Any, **named: Any) -> Ciphertext:
        x, other, _ = _ordered(operands, named)
        return self._new(self._sum(self._engine.copy(x._state), other))

    def EvalAddInPlace(self, *operands: Any, **named: Any) -> None:
        x, other, _ = _ordered(operands, named)
        x._become(self._sum(x._state, other))

    def EvalSub(self, *operands: Any, **named: Any) -> Ciphertext:
        x, other, is_swapped = _ordered(operands, named)
        return self._new(self._difference(self._engine.copy(x._state), other, is_swapped))

    def EvalSubInPlace(self, *operands: Any, **named: Any) -> None:
        x, other, is_swapped = _ordered(operands, named)
        x._become(self._difference(x._state, other, is_swapped))

    def EvalMult(self, *operands: Any, **named: Any) -> Ciphertext:
        x, other, _ = _ordered(operands, named)
        if isinstance(other, Number):
            return self._new(self._engine.times(self._engine.copy(x._state), _scalar(other)))
        return self._new(self._product(x._state, other._state))

    def EvalMultInPlace(self, *operands: Any, **named: Any) -> None:
        x, other, _ = _ordered(operands, named)
        x._become(self._engine.times(x._state, _scalar(other)))

    # The mutable forms leave their operands adjusted, which spares the next call that work.
    def EvalAddMutable(self, *operands: Any, **named: Any) -> Ciphertext:
        x, other, _ = _ordered(operands, named)
        return self._new(self._sum(self._engine.copy(self._adjusted(x, other)[0]), other))

    def EvalSubMutable(self, *operands: Any, **named: Any) -> Ciphertext:
        x, other, is_swapped = _ordered(operands, named)
        state = self._engine.copy(self._adjusted(x, other)[0])
        return self._new(self._difference(state, other, is_swapped))

    def EvalMultMutable(self, *operands: Any, **named: Any) -> Ciphertext:
        x, other, _ = _ordered(operands, named)
        return self._new(self._product(*self._adjusted(x, other, for_product=True)))

    def EvalMultMutableInPlace(self, ciphertext1: Ciphertext, ciphertext2: Ciphertext) -> None:
        self._product(*self._adjusted(ciphertext1, ciphertext2, for_product=True))
        _note_lost_result("EvalMultMutableInPlace", "EvalMult")

    EvalAddMutableInPlace = EvalAddInPlaceNoCheck = EvalAddInPlace
    EvalSubMutableInPlace = EvalSubInPlace
    EvalMultAndRelinearize = EvalMult

    def EvalMultNoRelin(self, ciphertext1: Ciphertext, ciphertext2: Ciphertext) -> Ciphertext:
        return self._new(self._engine.multiply(ciphertext1._state, ciphertext2._state, False))

    def ComposedEvalMult(self, ciphertext1: Ciphertext, ciphertext2: Ciphertext) -> Ciphertext:
        product = self._product(ciphertext1._state, ciphertext2._state)
        return self._new(self._engine.rescale_if_manual(product))

    def EvalSquare(self, ciphertext: Ciphertext) -> Ciphertext:
        self._require_relinearization_key()
        return self._new(self._engine.square(ciphertext._state))

    def EvalSquareMutable(self, ciphertext: Ciphertext) -> Ciphertext:
        self._require_relinearization_key()
        ciphertext._become(self._engine.settle(ciphertext._state))
        return self._new(self._engine.square(ciphertext._state))

    def EvalSquareInPlace(self, ciphertext: Ciphertext) -> None:
        self._require_relinearization_key()
        self._engine.square(ciphertext._state)
        _note_lost_result("EvalSquareInPlace", "EvalSquare")

    def EvalNegate(self, ciphertext: Ciphertext) -> Ciphertext:
        return self._new(self._engine.negate(self._engine.copy(ciphertext._state)))

    def EvalNegateInPlace(self, ciphertext: Ciphertext) -> None:
        ciphertext._become(self._engine.negate(ciphertext._state))

    def Relinearize(self, ciphertext: Ciphertext) -> Ciphertext:
        return self._new(self._engine.relinearize(ciphertext._state))

    def RelinearizeInPlace(self, ciphertext: Ciphertext) -> None:
        ciphertext._become(self._engine.relinearize(ciphertext._state))

    def KeySwitch(self, ciphertext: Ciphertext, evalKey: Any) -> Ciphertext:
        self._engine.switch_key("relinearize", ciphertext._state)
        return self._new(ciphertext._state)

    def KeySwitchInPlace(self, ciphertext: Ciphertext, evalKey: Any) -> None:
        self._engine.switch_key("relinearize", ciphertext._state)

    def Rescale(self, ciphertext: Ciphertext) -> Ciphertext:
        return self._new(self._engine.rescale_if_manual(self._engine.copy(ciphertext._state)))

    def RescaleInPlace(self, ciphertext: Ciphertext) -> None:
        ciphertext._become(self._engine.rescale_if_manual(ciphertext._state))

    ModReduce, ModReduceInPlace = Rescale, RescaleInPlace

    def LevelReduce(self, ciphertext: Ciphertext, evalKey: Any, levels: int = 1) -> Ciphertext:
        return self._new(self._reduced(self._engine.copy(ciphertext._state), levels))

    def LevelReduceInPlace(self, ciphertext: Ciphertext, evalKey: Any, levels: int = 1) -> None:
        ciphertext._become(self._reduced(ciphertext._state, levels))

    def Compress(
        self, ciphertext: Ciphertext, towersLeft: int = 1, noiseScaleDeg: int = 1
    ) -> Ciphertext:
        x = self._engine.copy(ciphertext._state)
        while x.degree > noiseScaleDeg:
            x = self._engine.rescale(x)
        return self._new(x._replace(used=max(x.used, self._engine.limbs - int(towersLeft))))

    def EvalAddMany(self, ciphertextVec: Sequence[Ciphertext]) -> Ciphertext:
        first, *rest = ciphertextVec
        total = self._engine.copy(first._state)
        for term in rest:
            total = self._engine.add(total, term._state)
        return self._new(total)

    EvalAddManyInPlace = EvalAddMany

    def EvalMultMany(self, ciphertextVec: Sequence[Ciphertext]) -> Ciphertext:
        queue = [factor._state for factor in ciphertextVec]
        while len(queue) > 1:
            queue.append(self._engine.rescale_if_manual(self._product(queue.pop(0), queue.pop(0))))
        return self._new(queue[0])

    def EvalLinearWSum(
        self, ciphertextVec: Sequence[Ciphertext], constantVec: Sequence[complex]
    ) -> Ciphertext:
        terms = [self._engine.copy(term._state) for term in ciphertextVec]
        return self._new(self._weighted_sum(terms, constantVec))

    def EvalLinearWSumMutable(
        self, constantsVec: Sequence[complex], ciphertextVec: Sequence[Ciphertext]
    ) -> Ciphertext:
        return self._new(self._weighted_sum([term._state for term in ciphertextVec], constantsVec))

    def _weighted_sum(self, terms: list[State], weights: Sequence[complex]) -> State:
        engine, lowest = self._engine, max(terms, key=lambda term: (term.used, term.degree))
        total, *rest = (
            engine.times(engine.align(term, lowest)[0], _scalar(weight))
            for term, weight in zip(terms, weights, strict=False)
        )
        for term in rest:
            total = engine.add(total, term)
        return engine.rescale_if_manual(total)

    def _sum(self, x: State, other: Any, sign: int = 1) -> State:
        if isinstance(other, Number):
            return self._engine.shift(x, sign * _scalar(other))
        return self._engine.add(x, other._state, sign)

    def _difference(self, x: State, other: Any, is_swapped: bool) -> State:
        return self._sum(self._engine.negate(x), other) if is_swapped else self._sum(x, other, -1)

    def _product(self, a: State, b: State) -> State:
        if b.parts > 1:
            self._require_relinearization_key()
        return self._engine.multiply(a, b)

    def _reduced(self, x: State, levels: int) -> State:
        return self._engine.checked(
            x._replace(used=x.used + int(levels) * self._parameters.is_manual)
        )

    def _adjusted(
        self, x: Ciphertext, other: Any, for_product: bool = False
    ) -> tuple[State, State]:
        engine, states = self._engine, (x._state, other._state)
        states = engine.for_product(*states, keep=False) if for_product else engine.align(*states)
        x._become(states[0])
        if isinstance(other, Ciphertext):
            other._become(states[1])
        return states


def _ordered(operands: tuple[Any, ...], named: dict[str, Any]) -> tuple[Ciphertext, Any, bool]:
    """The ciphertext first, and whether it was given second."""
    first, second = *operands, *named.values()
    is_swapped = not isinstance(first, Ciphertext)
    x, other = (second, first) if is_swapped else (first, second)
    if not isinstance(x, Ciphertext) or not isinstance(other, Ciphertext | Plaintext | Number):
        raise TypeError(f"Cannot combine a {type(first).__name__} and a {type(second).__name__}.")
    return x, other, is_swapped


def _note_lost_result(call: str, instead: str) -> None:
    LEDGER.note(
        f"In openfhe-python 1.6, {call} does the work but loses the product. Use {instead}."
    )


def _scalar(number: Any) -> complex:
    return complex(number) if number.imag else float(number.real)
