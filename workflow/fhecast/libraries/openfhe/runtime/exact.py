"""BFV and BGV on openfhe-python.

The library has no scalar operands for them. A constant polynomial is the same number in every
slot, so all ciphertexts pass as coefficient-packed, and are read as slots only to decrypt.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import openfhe

from fhecast.ir.parameter_sets import ExactParameters
from fhecast.ir.plan import Plan
from fhecast.ir.schemes import BGV
from fhecast.ir.steps import RingStep
from fhecast.libraries.openfhe.runtime.ckks import DIRECT_CALLS, openmp_threads
from fhecast.libraries.openfhe.runtime.serializing import Serializing
from fhecast.libraries.openfhe.settings import exact_settings


def make_context(parameters: ExactParameters) -> Any:
    settings = getattr(openfhe, f"CCParams{parameters.scheme.upper()}RNS")()
    for name, value in exact_settings(parameters).items():
        constant = getattr(openfhe, value) if isinstance(value, str) else value
        getattr(settings, f"Set{name}")(constant)
    context = openfhe.GenCryptoContext(settings)
    for feature in ("PKE", "KEYSWITCH", "LEVELEDSHE"):
        context.Enable(getattr(openfhe, feature))
    return context


class Backend(Serializing):
    def __init__(self, parameters: ExactParameters) -> None:
        self.parameters = parameters
        self.context = make_context(parameters)
        self.keys = self.context.KeyGen()
        self._rotations: set[int] = set()
        self._relinearizes = False

    def describe(self) -> dict[str, Any]:
        modulus = int(str(self.context.GetElementParams().GetModulus()))
        return {
            "name": "openfhe",
            "version": openfhe.__version__,
            "ring_dimension": self.context.GetRingDimension(),
            "plain_modulus": self.context.GetPlaintextModulus(),
            "modulus_bits": modulus.bit_length(),
        }

    def threads(self) -> int:
        return openmp_threads()

    def make_keys(self, plan: Plan) -> int:
        held = len(self._rotations) + self._relinearizes
        if plan.relinearizes and not self._relinearizes:
            self.context.EvalMultKeyGen(self.keys.secretKey)
            self._relinearizes = True
        if missing := sorted(set(plan.rotations) - self._rotations):
            self.context.EvalRotateKeyGen(self.keys.secretKey, missing)
            self._rotations.update(missing)
        return len(self._rotations) + self._relinearizes - held

    def bind(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        context, number = self.context, int(step.scalar)
        used = self.parameters.top_level - step.level
        calls: dict[str, Callable[..., Any]] = {
            "encode": lambda: self._packed(plan.constants[step.constant]),
            "encode_scalar": lambda: context.MakeCoefPackedPlaintext([number], 1, used),
            "encrypt": self._encrypted,
            "decrypt": self._decrypted,
            "rotate": lambda x: context.EvalRotate(x, step.offset),
            "rescale": lambda x: self._rescaled(x, step.result_level),
            "drop": lambda x: context.LevelReduce(x, None, step.level - step.result_level),
        }
        return calls.get(step.op) or getattr(context, DIRECT_CALLS[step.op])

    def copy(self, value: Any) -> Any:
        return value.Clone() if isinstance(value, openfhe.Ciphertext) else value

    def _packed(self, slots: np.ndarray) -> Any:
        p = self.parameters.plain_modulus
        centred = (slots.astype(np.int64) + p // 2) % p - p // 2
        return self.context.MakePackedPlaintext(np.resize(centred, 1 << self.parameters.log_n))

    def _encrypted(self, plain: Any) -> Any:
        x = self.context.Encrypt(self.keys.publicKey, plain)
        x.SetEncodingType(openfhe.COEF_PACKED_ENCODING)
        return x

    def _decrypted(self, x: Any) -> np.ndarray:
        p, slots = self.parameters.plain_modulus, self.parameters.slots
        if slots > 1:
            x = x.Clone()
            x.SetEncodingType(openfhe.PACKED_ENCODING)
            return np.asarray(
                self.context.Decrypt(x, self.keys.secretKey).GetPackedValueArray()[:slots] % p
            )
        coefficients = self.context.Decrypt(x, self.keys.secretKey).GetCoefPackedValueArray() % p
        # Noise that overflows spoils the other coefficients too, so it cannot pass by luck.
        return np.array([-1 if coefficients[1:].any() else coefficients[0]])

    def _rescaled(self, x: Any, level: int) -> Any:
        if self.parameters.scheme != BGV:
            return self.context.Compress(x, level + 1)
        result = self.context.ModReduce(x)
        result.SetNoiseScaleDeg(1)
        return result
