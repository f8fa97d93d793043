"""BFV on Microsoft SEAL."""

from collections.abc import Callable
from typing import Any

import numpy as np
from tenseal import sealapi

from fhecast.ir.parameter_sets import ExactParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import RingStep
from fhecast.libraries.seal.runtime.evaluator import Seal


class Backend(Seal):
    def __init__(self, parameters: ExactParameters) -> None:
        super().__init__(parameters)
        self._modulus = parameters.plain_modulus
        self._encoder: Any = sealapi.BatchEncoder(self.context) if parameters.slots > 1 else None
        self._results: list[Any] = []

    def readings(self) -> dict[str, float]:
        """The bits of noise that a fresh ciphertext can take, and the last results still could."""
        results, self._results = self._results, []
        budget = self.decryptor.invariant_noise_budget
        fresh = self.call(self.encryptor.encrypt, sealapi.Plaintext("1"))
        least = {"noise_budget": min(map(budget, results))} if results else {}
        return {"fresh_noise_budget": budget(fresh), **least}

    def _bind_encode(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        def encode() -> Any:
            plain, slots = sealapi.Plaintext(), plan.constants[step.constant].astype(np.int64)
            self._encoder.encode(np.resize(slots, self.ring).tolist(), plain)
            return plain

        return encode

    def _bind_encode_scalar(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        polynomial = f"{int(step.scalar) % self._modulus:X}"
        return lambda: sealapi.Plaintext(polynomial)

    def _bind_rescale(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        return lambda x: self.call(self.evaluator.mod_switch_to_next, x)

    def _bind_decrypt(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        def decrypt(x: Any) -> np.ndarray:
            plain = self.decrypted(x)
            self._results[len(plan.outputs) - 1 :] = [x]
            if self._encoder:
                return np.array(self._encoder.decode_uint64(plain)[: self.parameters.slots])
            # Noise that overflows spoils the other coefficients too, so it cannot pass by luck.
            is_constant = plain.significant_coeff_count() <= 1
            return np.array([int(plain.to_string(), 16) if is_constant else -1])

        return decrypt
