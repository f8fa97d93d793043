"""VIP-Bench's reference capability. It is not FHE: whoever computes holds the key.

Each value is one AES-128 block, of 64 bits and 64 bits of fresh salt. An operation decrypts its
operands, computes in the clear, and encrypts its result.
"""

import os
from collections.abc import Callable
from typing import Any

import cryptography
import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from fhecast.ir.graph import Vector
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import Step, WordStep
from fhecast.libraries.plain.runtime import clear
from fhecast.libraries.registry import in_the_clear
from fhecast.worker.server import serve_plans

_KEY_BYTES, _HALF_BLOCK = 16, 8
_MASK = (1 << 8 * _HALF_BLOCK) - 1
# These steps make a public value, or manage what only CKKS has.
_UNPROTECTED = frozenset(
    {"encode", "rescale", "relinearize", "drop", "bootstrap", "fast_rotate_precompute"}
)


class Backend(clear.Backend):
    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        # ECB is the bare block cipher. The salt is what keeps equal values apart.
        cipher = Cipher(algorithms.AES(os.urandom(_KEY_BYTES)), modes.ECB())
        self._encrypt: Callable[[bytes], bytes] = cipher.encryptor().update
        self._decrypt: Callable[[bytes], bytes] = cipher.decryptor().update

    def describe(self) -> dict[str, Any]:
        return {"name": "cryptography", "version": cryptography.__version__}

    def bind(self, step: Step, plan: Plan) -> Callable[..., Any]:
        function = super().bind(step, plan)
        if step.op in _UNPROTECTED:
            return (lambda x, *_: x) if step.args else function
        openers = [self._opener(plan.steps[arg]) for arg in step.args]
        seal = self._sealed_word if isinstance(step, WordStep) else self._sealed_reals

        def compute(*operands: Any) -> Any:
            return function(*[opened(x) for opened, x in zip(openers, operands, strict=True)])

        return compute if step.op == "decrypt" else lambda *operands: seal(compute(*operands))

    def copy(self, value: Any) -> Any:
        return value

    def _opener(self, maker: Step) -> Callable[[Any], Any]:
        if not isinstance(maker, WordStep):
            return self._opened_reals
        if maker.op == "encode":
            return int
        decrypt, is_signed = self._decrypt, maker.is_signed
        return lambda block: int.from_bytes(decrypt(block)[:_HALF_BLOCK], "big", signed=is_signed)

    def _sealed_word(self, word: int) -> bytes:
        return self._encrypt((word & _MASK).to_bytes(_HALF_BLOCK, "big") + os.urandom(_HALF_BLOCK))

    def _sealed_reals(self, reals: Vector) -> bytes:
        salts = np.frombuffer(os.urandom(reals.nbytes), np.uint64)
        return self._encrypt(np.column_stack([reals.view(np.uint64), salts]).tobytes())

    def _opened_reals(self, value: bytes | Vector) -> Vector:
        return np.frombuffer(self._decrypt(value))[::2] if isinstance(value, bytes) else value


def main(*descriptors: str) -> None:
    serve_plans(Backend, in_the_clear().parameters_from, descriptors)
