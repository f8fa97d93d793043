"""What Microsoft SEAL's two schemes share, through the evaluator that TenSEAL exposes."""

from collections.abc import Callable
from typing import Any

from tenseal import sealapi

from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import RingStep, TensorStep
from fhecast.libraries.seal.runtime import tensors as seal_tensors
from fhecast.libraries.seal.runtime.context import SealContext
from fhecast.worker.library import Library
from fhecast.worker.sizing import bytes_written

_DIRECT_CALLS = {
    "add": "add",
    "sub": "sub",
    "negate": "negate",
    "add_plain": "add_plain",
    "mult_plain": "multiply_plain",
    "mult_no_relin": "multiply",
}


class Seal(SealContext, Library[RingStep | TensorStep]):
    """A subclass binds the steps that differ, as `_bind_OP`."""

    def __init__(self, parameters: RingParameters) -> None:
        super().__init__(parameters)
        self._generator, public = sealapi.KeyGenerator(self.context), sealapi.PublicKey()
        self._generator.create_public_key(public)
        self.encryptor = sealapi.Encryptor(self.context, public)
        self.decryptor = sealapi.Decryptor(self.context, self._generator.secret_key())
        self.evaluator = sealapi.Evaluator(self.context)
        self._relinearization: Any = None
        self._has_own_keys = True
        self.rotation_keys: dict[int, Any] = {}

    def make_keys(self, plan: Plan) -> int:
        missing = set(plan.rotations) - set(self.rotation_keys)
        for offset in missing:
            self.rotation_keys[offset] = sealapi.GaloisKeys()
            self._generator.create_galois_keys([self.galois(offset)], self.rotation_keys[offset])
        if not plan.relinearizes or self._relinearization is not None:
            return len(missing)
        self._relinearization = sealapi.RelinKeys()
        self._generator.create_relin_keys(self._relinearization)
        return len(missing) + 1

    def bind(self, step: RingStep | TensorStep, plan: Plan) -> Callable[..., Any]:
        if isinstance(step, TensorStep):
            self._has_own_keys = False  # TenSEAL's tensors bring theirs
            return seal_tensors.bind(step, plan, self.parameters, self.prime_bits)
        if step.op in _DIRECT_CALLS:
            method = getattr(self.evaluator, _DIRECT_CALLS[step.op])
            return lambda *operands: self.call(method, *operands)
        binder: Callable[..., Callable[..., Any]] = getattr(self, f"_bind_{step.op}")
        return binder(step, plan)

    def copy(self, value: Any) -> Any:
        if not isinstance(value, sealapi.Ciphertext):
            return value
        return self.call(self.evaluator.mod_switch_to, value, value.parms_id())

    def key_bytes(self) -> int | None:
        keys = [*self.rotation_keys.values(), *filter(None, [self._relinearization])]
        return sum(map(self.serialized_bytes, keys)) if self._has_own_keys else None

    def serialized_bytes(self, value: Any) -> int:
        return bytes_written(value.save)

    def call(self, method: Callable[..., None], *operands: Any) -> Any:
        """SEAL writes a result into its last argument."""
        result = sealapi.Ciphertext()
        try:
            method(*operands, result)
        except RuntimeError as error:
            if "transparent" not in str(error):
                raise
            # As in x - x, the mask has cancelled. SEAL has the result, and wants it hidden anew.
            zero = sealapi.Ciphertext()
            self.encryptor.encrypt_zero(result.parms_id(), zero)
            zero.scale = result.scale
            self.evaluator.add_inplace(result, zero)
        return result

    def decrypted(self, x: Any) -> Any:
        plain = sealapi.Plaintext()
        self.decryptor.decrypt(x, plain)
        return plain

    def _relinearized(self, product: Any) -> Any:
        self.evaluator.relinearize_inplace(product, self._relinearization)
        return product

    def _bind_encrypt(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        return lambda plain: self.call(self.encryptor.encrypt, plain)

    def _bind_mult(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        return lambda x, y: self._relinearized(self.call(self.evaluator.multiply, x, y))

    def _bind_square(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        return lambda x: self._relinearized(self.call(self.evaluator.square, x))

    def _bind_relinearize(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        return lambda x: self.call(self.evaluator.relinearize, x, self._relinearization)

    def _bind_rotate(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        offset, rotate = step.offset, self.evaluator.apply_galois
        return lambda x: self.call(rotate, x, self.galois(offset), self.rotation_keys[offset])
