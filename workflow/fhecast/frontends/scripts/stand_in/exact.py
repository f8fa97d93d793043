"""A CryptoContext for BFV and BGV, as a script sees it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from fhecast.frontends.scripts.stand_in import storage
from fhecast.frontends.scripts.stand_in.client import KeyHolder, the
from fhecast.frontends.scripts.stand_in.exact_engine import PACKED, ExactEngine, Residues
from fhecast.frontends.scripts.stand_in.ledger import LEDGER
from fhecast.frontends.scripts.stand_in.objects import Ciphertext, Plaintext, PrivateKey
from fhecast.libraries.openfhe.script_parameters import ExactScriptParameters

_COEFFICIENTS, _STRING = "COEF_PACKED_ENCODING", "STRING_ENCODING"


class ExactPlaintext(Plaintext):
    def __str__(self) -> str:
        if self._state.encoding == _STRING:
            return self.GetStringValue()
        return f"({''.join(f'{value}, ' for value in np.trim_zeros(self._shown(), 'b'))}... )"

    def GetPackedValueArray(self) -> np.ndarray:
        return self._shown()

    def GetPackedValue(self) -> list[int]:
        return list(self._shown().tolist())

    def GetStringValue(self) -> str:
        return bytes(np.trim_zeros(self._state.values, "b").tolist()).decode(errors="replace")

    GetCoefPackedValue, GetCoefPackedValueArray = GetPackedValue, GetPackedValueArray

    def _shown(self) -> np.ndarray:
        p, values = self._context.GetPlaintextModulus(), self._state.values[: self._length]
        return np.asarray(np.where(values > p // 2, values - p, values))


class ExactContext(KeyHolder, storage.KeyFiles):
    _engine: ExactEngine

    def __init__(self, parameters: ExactScriptParameters, settings: Any) -> None:
        super().__init__(parameters, settings, ExactEngine(parameters))
        self._modulus = parameters.plain_modulus
        if parameters.bv_bits or (parameters.bv_bits is None) == self._engine.is_bfv:
            LEDGER.note("Key switching other than the scheme's default is priced roughly.")

    def GetPlaintextModulus(self) -> int:
        return self._modulus

    def MakePackedPlaintext(self, value: Any, noiseScaleDeg: int = 1, level: int = 0) -> Plaintext:
        if self._modulus % self.GetCyclotomicOrder() != 1:
            raise RuntimeError(
                f"The modulus {self._modulus} has no slots at N = {self.GetRingDimension()}. Use a "
                "prime that is 1 modulo 2N, or MakeCoefPackedPlaintext."
            )
        return self._encoded(value, PACKED, level)

    def MakeCoefPackedPlaintext(
        self, value: Any, noiseScaleDeg: int = 1, level: int = 0
    ) -> Plaintext:
        return self._encoded(value, _COEFFICIENTS, level)

    def MakeStringPlaintext(self, str: str) -> Plaintext:
        return self._encoded(list(str.encode()), _STRING, 0)

    def Encrypt(self, *operands: Any, **named: Any) -> Ciphertext:
        state = the(Plaintext, operands, named)._state._replace(parts=2)
        self._engine.charge("encrypt", self._engine.level(state))
        LEDGER.input_bytes += self._engine.size(state)
        return self._new(state)

    def Decrypt(self, *operands: Any, **named: Any) -> Plaintext:
        state, parameters = the(Ciphertext, operands, named)._state, self._parameters
        self._engine.charge("decrypt", self._engine.level(state))
        LEDGER.output_bytes += self._engine.size(state)
        if state.used + state.degree - 1 - parameters.extra_limbs > parameters.depth:
            LEDGER.flaw("it is deeper than the depth, so it may decrypt wrongly. Raise the depth.")
        LEDGER.leave(parameters.levels_left(state.used, state.degree))
        return ExactPlaintext(self, state._replace(parts=1), state.slots)

    def EvalRotateKeyGen(self, privateKey: PrivateKey, indexList: Iterable[int], *_: Any) -> None:
        self._make_keys(map(self._turn, indexList))

    def EvalSumKeyGen(self, privateKey: PrivateKey, *_: Any) -> None:
        self._make_keys(f"sum {bit}" for bit in range((self.GetBatchSize() - 1).bit_length()))

    def EvalAdd(self, *operands: Any, **named: Any) -> Ciphertext:
        return self._new(self._engine.add(*_states(operands, named)))

    def EvalSub(self, *operands: Any, **named: Any) -> Ciphertext:
        x, y = _states(operands, named)
        return self._new(self._engine.add(x, y, -1))

    def EvalNegate(self, ciphertext: Ciphertext) -> Ciphertext:
        return self._new(self._engine.negate(ciphertext._state))

    def EvalMult(self, *operands: Any, **named: Any) -> Ciphertext:
        return self._new(self._product(*_states(operands, named)))

    def EvalMultNoRelin(self, *operands: Any, **named: Any) -> Ciphertext:
        return self._new(self._engine.multiply(*_states(operands, named)))

    def EvalSquare(self, ciphertext: Ciphertext) -> Ciphertext:
        return self._new(self._product(ciphertext._state, ciphertext._state))

    def Relinearize(self, ciphertext: Ciphertext) -> Ciphertext:
        self._require_relinearization_key()
        return self._new(self._engine.relinearize(ciphertext._state))

    def ComposedEvalMult(self, *operands: Any, **named: Any) -> Ciphertext:
        return self._new(self._reduced(self._product(*_states(operands, named))))

    def ModReduce(self, ciphertext: Ciphertext) -> Ciphertext:
        return self._new(self._reduced(ciphertext._state))

    def Compress(self, ciphertext: Ciphertext, towersLeft: int = 1, *_: Any) -> Ciphertext:
        x, engine = ciphertext._state, self._engine
        while engine.level(x) >= towersLeft and (engine.is_bfv or x.degree > 1):
            x = engine.rescale(x)
        return self._new(x._replace(used=max(x.used, self._parameters.limbs - towersLeft)))

    def EvalAddMany(self, ciphertextVec: Sequence[Ciphertext]) -> Ciphertext:
        return self._new(reduce(self._engine.add, (each._state for each in ciphertextVec)))

    def EvalMultMany(self, ciphertextVec: Sequence[Ciphertext]) -> Ciphertext:
        waiting = [each._state for each in ciphertextVec]
        while len(waiting) > 1:
            waiting = [*waiting[2:], self._reduced(self._product(*waiting[:2]))]
        return self._new(waiting[0])

    def EvalRotate(self, ciphertext: Ciphertext, index: int) -> Ciphertext:
        if self._turn(index) and self._turn(index) not in self._keys:
            raise RuntimeError(f"There is no key to rotate by {index}. Add it to EvalRotateKeyGen.")
        x = ciphertext._state
        return self._new(self._engine.rotate(x, int(index)) if self._turn(index) else x)

    def EvalSum(self, ciphertext: Ciphertext, batchSize: int) -> Ciphertext:
        return self._new(self._summed(ciphertext._state, batchSize))

    def EvalInnerProduct(self, *operands: Any, **named: Any) -> Ciphertext:
        x, y, batch = *operands, *named.values()
        return self._new(self._summed(self._product(x._state, y._state), batch))

    EvalAtIndexKeyGen, EvalAtIndex, Rescale = EvalRotateKeyGen, EvalRotate, ModReduce
    EvalAddMutable, EvalSubMutable, EvalSquareMutable = EvalAdd, EvalSub, EvalSquare
    EvalMultMutable = EvalMultAndRelinearize = EvalMult

    def _encoded(self, value: Any, encoding: str, level: int) -> Plaintext:
        given, ring = np.asarray(value), self.GetRingDimension()
        if given.ndim != 1 or not 0 < len(given) <= ring or given.dtype.kind not in "biu":
            raise TypeError(f"Cannot encode this. Give a flat list of 1 to {ring} whole numbers.")
        values = np.pad(given.astype(np.int64) % self._modulus, (0, ring - len(given)))
        degree = 1 + (self._parameters.extra_limbs and not level)
        state = Residues(values, encoding, int(level), degree, parts=1)
        op = "encode" if encoding == PACKED else "encode_scalar"
        self._engine.charge(op, self._engine.level(state))
        return ExactPlaintext(self, state, len(given))

    def _product(self, x: Residues, y: Residues) -> Residues:
        if min(x.parts, y.parts) > 1:
            self._require_relinearization_key()
        return self._engine.relinearize(self._engine.multiply(x, y))

    def _reduced(self, x: Residues) -> Residues:
        """Only BGV's manual technique leaves this to the script."""
        return self._engine.rescale(x) if self._parameters.is_manual else x

    def _summed(self, x: Residues, batch: int) -> Residues:
        if batch > 1 and "sum 0" not in self._keys:
            raise RuntimeError("There are no keys to sum. Call EvalSumKeyGen first.")
        for bit in range((int(batch) - 1).bit_length()):
            turned = self._engine.rotate(x, 1 << bit)
            if 2 << bit == x.slots:  # the last step swaps the two rows
                turned = x._replace(values=np.roll(x.values, 1 << bit))
            x = self._engine.add(x, turned)
        return x

    def _turn(self, offset: int) -> int:
        return int(offset) % (self.GetRingDimension() // 2)


def _states(operands: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
    values = [*operands, *named.values()]
    if not all(isinstance(value, Ciphertext | Plaintext) for value in values):
        raise RuntimeError("BFV and BGV take no bare number. Encode it as a plaintext first.")
    return [value._state for value in values]


def _in_place(call: Any) -> Any:
    def method(self: ExactContext, *operands: Any, **named: Any) -> None:
        the(Ciphertext, operands, named)._become(call(self, *operands, **named)._state)

    return method


for _name in ("EvalAdd", "EvalSub", "EvalNegate", "Relinearize", "ModReduce", "Rescale"):
    setattr(ExactContext, f"{_name}InPlace", _in_place(getattr(ExactContext, _name)))
