"""A context's parameters, and what the holder of its secret key does."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from fhecast.frontends.scripts.stand_in.constants import CONSTANTS
from fhecast.frontends.scripts.stand_in.engine import Engine, State
from fhecast.frontends.scripts.stand_in.ledger import LEDGER, Partial
from fhecast.frontends.scripts.stand_in.objects import (
    Ciphertext,
    EvalKey,
    KeyPair,
    Plaintext,
    PrivateKey,
    PublicKey,
)
from fhecast.libraries.openfhe.parameters import DECRYPTION_GROWTH
from fhecast.libraries.openfhe.script_parameters import ScriptParameters, flooding_bits


class KeyHolder(Partial):
    """What the contexts of all schemes on rings have."""

    def __init__(self, parameters: ScriptParameters, settings: Any, engine: Any) -> None:
        self._parameters, self._engine = parameters, engine
        self._type = settings.GetCKKSDataType()
        self._highest_power = settings.GetMaxRelinSkDeg()
        # What each evaluation key is for: a rotation's offset, or a name.
        self._keys: set[int | str] = set()
        self._key_pairs = 0
        self._top = parameters.limbs - 1
        self._limb_bytes = 8 << parameters.log_n
        extended = parameters.limbs + parameters.special_primes
        self._key_bytes = 2 * parameters.key_digits * extended * self._limb_bytes

    def Enable(self, feature: Any) -> None:
        pass

    def GetRingDimension(self) -> int:
        return 1 << self._parameters.log_n

    def GetCyclotomicOrder(self) -> int:
        return 2 << self._parameters.log_n

    def GetBatchSize(self) -> int:
        return self._parameters.slots

    def GetMultiplicativeDepth(self) -> int:
        return self._parameters.depth

    def GetPlaintextModulus(self) -> int:
        return self._parameters.scale_bits

    def GetScalingFactorReal(self, level: int = 0) -> float:
        return 2.0**self._parameters.scale_bits

    def GetModulusCKKS(self) -> int:
        return (1 << self._parameters.first_bits) - 1

    def GetModulus(self) -> float:
        return float(np.exp2(self._parameters.log_q))

    def GetScalingTechnique(self) -> Any:
        return CONSTANTS[self._parameters.scaling]

    def GetKeySwitchTechnique(self) -> Any:
        return CONSTANTS["HYBRID" if self._parameters.bv_bits is None else "BV"]

    def GetDigitSize(self) -> int:
        return self._parameters.bv_bits or 0

    def GetCompositeDegree(self) -> int:
        return self._parameters.composite_degree

    def GetRegisterWordSize(self) -> int:
        return self._parameters.word_bits

    def GetCKKSDataType(self) -> Any:
        return self._type

    def GetKeyGenLevel(self) -> int:
        return 0

    def GetNoiseEstimate(self) -> float:
        return 0.0

    def FindAutomorphismIndex(self, idx: int) -> int:
        return pow(5, int(idx), self.GetCyclotomicOrder())

    def KeyGen(self) -> KeyPair:
        # The model prices a context together with its first pair.
        self._engine.charge("keygen" if self._key_pairs else "context", self._top)
        self._key_pairs += 1
        size = self._parameters.limbs * self._limb_bytes
        return KeyPair(PublicKey(self, 2 * size), PrivateKey(self, size))

    def EvalMultKeyGen(self, privateKey: PrivateKey) -> None:
        self._make_keys(["power 2"])

    def EvalMultKeysGen(self, privateKey: PrivateKey) -> None:
        self._make_keys(f"power {power}" for power in range(2, self._highest_power + 1))

    def KeySwitchGen(self, oldPrivateKey: PrivateKey, newPrivateKey: Any) -> EvalKey:
        self._make_keys([f"switch {len(self._keys)}"])
        return EvalKey(self, self._key_bytes)

    def _make_keys(self, purposes: Iterable[int | str]) -> None:
        new = set(purposes) - self._keys
        self._keys |= new
        self._engine.charge(
            "evaluation_key",
            self._top,
            len(new) * self._parameters.key_digits / self._parameters.digits,
        )

    def _new(self, state: Any) -> Ciphertext:
        return Ciphertext(self, state)

    def _require_relinearization_key(self) -> None:
        if "power 2" not in self._keys:
            raise RuntimeError("There is no key for multiplication. Call EvalMultKeyGen first.")

    def _facts(self) -> dict[str, Any]:
        return {"keys": len(self._keys - {"bootstrap"})}


class Client(KeyHolder):
    """CKKS's encoding, encryption and decryption."""

    _engine: Engine

    def __init__(self, parameters: ScriptParameters, settings: Any) -> None:
        super().__init__(parameters, settings, Engine(parameters))
        self._flooding_bits = flooding_bits(settings)

    def MakeCKKSPackedPlaintext(
        self, value: Any, noiseScaleDeg: int = 1, level: int = 0, params: Any = None, slots: int = 0
    ) -> Plaintext:
        given, slots = np.asarray(value), int(slots) or self._parameters.slots
        if given.ndim != 1 or not given.size:
            raise TypeError(f"Cannot encode values of shape {given.shape}. Give a flat list.")
        if not len(given) <= slots <= self.GetRingDimension() // 2:
            raise RuntimeError(
                f"Cannot encode {len(given)} values in {slots} slots, at N = "
                f"2^{self._parameters.log_n}. Raise the ring or the batch size."
            )
        is_complex = self._type == CONSTANTS["COMPLEX"]
        values = np.zeros((2, slots), complex if is_complex else float)
        values[:, : len(given)] = given if is_complex else given.real
        degree = 2 if self._parameters.extra_limbs and not level else int(noiseScaleDeg)
        state = State(values, int(level), degree, parts=1)
        if level > self._top:
            raise RuntimeError(
                f"The level {level} is beyond the depth of {self._parameters.depth}."
            )
        self._engine.charge("encode", self._engine.level(state), slots=slots)
        return Plaintext(self, state, len(given))

    def Encrypt(self, *operands: Any, **named: Any) -> Ciphertext:
        plain = the(Plaintext, operands, named)._state._replace(parts=2)
        self._engine.charge("encrypt", self._engine.level(plain))
        LEDGER.input_bytes += self._engine.size(plain)
        return Ciphertext(
            self, self._engine.with_error(plain, "encrypt") if plain.degree == 1 else plain
        )

    def Decrypt(self, *operands: Any, **named: Any) -> Plaintext:
        ciphertext = the(Ciphertext, operands, named)
        state = ciphertext._state
        self._engine.charge("decrypt", self._engine.level(state), slots=state.slots)
        if self._engine.overflows(state):
            LEDGER.flaw(
                "the values are too large for the modulus that is left, so they decrypt wrongly. "
                "Raise the depth by one, or widen the first prime."
            )
        exact, found = self._engine.with_error(
            state, "rescale" if state.degree > 1 else "encode"
        ).values
        error = DECRYPTION_GROWTH * (found - exact)
        if self._flooding_bits is not None:
            deviation = 2.0**self._flooding_bits / ciphertext.GetScalingFactor()
            error = error + DECRYPTION_GROWTH * deviation * state.slots**0.5 * LEDGER.draws(
                state.slots
            )
        left = self._parameters.levels_left(state.used, state.degree)
        LEDGER.output_bytes += self._engine.size(state)
        LEDGER.error = max(LEDGER.error, float(np.nan_to_num(np.abs(error).max(), nan=np.inf)))
        LEDGER.magnitude = max(LEDGER.magnitude, float(np.nan_to_num(np.abs(exact).max())))
        LEDGER.leave(left)
        plain = State(np.stack([exact, exact + error]), state.used, state.degree, parts=1)
        return Plaintext(self, plain, state.slots)


def the(kind: type, operands: tuple[Any, ...], named: dict[str, Any]) -> Any:
    for operand in (*operands, *named.values()):
        if isinstance(operand, kind):
            return operand
    raise TypeError(f"The call needs a {kind.__name__}.")
