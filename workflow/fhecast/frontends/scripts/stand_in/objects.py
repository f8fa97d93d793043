"""Plaintexts, ciphertexts and keys, as a script sees them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from fhecast.frontends.scripts.stand_in.constants import CONSTANTS
from fhecast.frontends.scripts.stand_in.ledger import LEDGER, Partial
from fhecast.libraries.openfhe.script_parameters import EXTRA_PRIME_BITS


class _Value(Partial):
    _bytes = 0
    _state: Any  # as its context's engine keeps it

    def __init__(self, context: Any, state: Any) -> None:
        self._context = context
        self._become(state)

    def __del__(self, ledger: Any = LEDGER) -> None:
        ledger.hold(-self._bytes)

    def _become(self, state: Any) -> None:
        size = self._context._engine.size(state)
        LEDGER.hold(size - self._bytes)
        self._state, self._bytes = state, size

    def GetLevel(self) -> int:
        return int(self._state.used)

    def GetNoiseScaleDeg(self) -> int:
        return int(self._state.degree)

    def GetSlots(self) -> int:
        return int(self._state.slots)

    def SetSlots(self, slots: int) -> None:
        values = self._state.values
        if slots < self._state.slots:
            values = values.reshape(2, -1, slots).mean(axis=1)
        self._become(self._state._replace(values=np.tile(values, slots // values.shape[-1])))

    def GetScalingFactor(self) -> float:
        parameters = self._context._parameters
        if parameters.extra_limbs and not self._state.used:
            return float(2.0 ** (parameters.scale_bits + EXTRA_PRIME_BITS - 1))
        return float(2.0 ** (parameters.scale_bits * self._state.degree))

    def GetEncodingType(self) -> Any:
        return CONSTANTS[getattr(self._state, "encoding", "CKKS_PACKED_ENCODING")]


class Ciphertext(_Value):
    def __add__(self, other: Ciphertext) -> Ciphertext:
        engine = self._context._engine
        return Ciphertext(self._context, engine.add(engine.copy(self._state), other._state))

    def Clone(self) -> Ciphertext:
        return Ciphertext(self._context, self._context._engine.copy(self._state))

    def GetCryptoContext(self) -> Any:
        return self._context

    def GetKeyTag(self) -> str:
        return ""

    def GetElements(self) -> list[Partial]:
        return [Partial() for _ in range(self._state.parts)]

    def NumberCiphertextElements(self) -> int:
        return int(self._state.parts)


class Plaintext(_Value):
    def __init__(self, context: Any, state: Any, length: int) -> None:
        super().__init__(context, state)
        self._length = length

    def __str__(self) -> str:
        return self.GetFormattedValues(8)

    def __repr__(self) -> str:
        return f"<Plaintext Object: {self}>"

    def GetFormattedValues(self, precision: int) -> str:
        values = np.trim_zeros(self._shown(), "b")
        listed = "".join(f"{value:.{precision}g}, " for value in values.tolist())
        return f"({listed}... ); Estimated precision: {self.GetLogPrecision():.0f} bits\n"

    def SetLength(self, newSize: int) -> None:
        self._length = newSize

    def GetSchemeID(self) -> Any:
        return CONSTANTS["CKKSRNS_SCHEME"]

    def GetCKKSDataType(self) -> Any:
        return self._context.GetCKKSDataType()

    def GetLength(self) -> int:
        return self._length

    def GetRealPackedValueArray(self) -> np.ndarray:
        return self._shown().real

    def GetCKKSPackedValueArray(self) -> np.ndarray:
        return self._shown().astype(complex)

    def GetRealPackedValue(self) -> list[float]:
        return list(self.GetRealPackedValueArray().tolist())

    def GetCKKSPackedValue(self) -> list[complex]:
        return list(self.GetCKKSPackedValueArray().tolist())

    def GetLogError(self) -> float:
        exact, found = self._state.values
        error = np.std(found - exact) * self._context.GetScalingFactorReal(0)
        return float(round(math.log2(error))) if 1 < error < math.inf else 0.0

    def GetLogPrecision(self) -> float:
        return float(self._context.GetPlaintextModulus() - self.GetLogError())

    def _shown(self) -> np.ndarray:
        values = self._state.values[1, : self._length]
        return np.pad(values, (0, self._length - len(values)))


class Key(Partial):
    def __init__(self, context: Any, size: int) -> None:
        self._context, self._bytes = context, size

    def GetCryptoContext(self) -> Any:
        return self._context

    def GetKeyTag(self) -> str:
        return ""


class PublicKey(Key):
    pass


class PrivateKey(Key):
    pass


class EvalKey(Key):
    pass


class EvalKeyMap(Key):
    pass


class KeyPair(NamedTuple):
    publicKey: PublicKey
    secretKey: PrivateKey

    def good(self) -> bool:
        return True
