"""What the model assumes of SEAL."""

from __future__ import annotations

from collections import Counter

from fhecast.ir.backend.costs import Sizes
from fhecast.ir.backend.ring_costs import NTT_TABLES, PRODUCTS, BfvRingCosts, RingCosts, limb_bytes
from fhecast.ir.parameter_sets import CkksParameters, ExactParameters, RingParameters
from fhecast.ir.usage import Operation, Work

# SEAL compresses what it saves. These are the bytes of a saved word, for primes of 21 to 60 bits.
_NARROWEST = 21
_WORD_BYTES = (
    *(3.40, 3.52, 3.54, 3.45, 3.91, 4.07, 4.19, 4.33, 4.45, 4.50),
    *(4.44, 4.32, 4.87, 5.09, 5.31, 5.48, 5.69, 5.85, 5.96, 6.03),
    *(6.23, 6.40, 6.54, 6.65, 6.72, 6.78, 6.79, 6.84, 7.04, 7.19),
    *(7.32, 7.42, 7.49, 7.53, 7.53, 7.56, 7.67, 7.77, 7.85, 8.00),
)
# It compresses blocks of so many words, and one that mixes two widths comes out larger.
_BLOCK_LOG_WORDS, _MIXING_FOR_A_BIT = 14, 0.01
# The copies of the key pair that its generator, encryptor and decryptor hold, and its making.
_KEY_PAIR_POLYNOMIALS = 12
_KEY_SWITCHES = ("mult", "square", "relinearize", "rotate")


def table_bytes(parameters: RingParameters) -> int:
    """Each level has its own, for its primes and for an auxiliary base of one more."""
    levels = range(1, parameters.limbs + 2)
    primes = sum(2 * limbs + 1 for limbs in levels)
    if isinstance(parameters, ExactParameters):
        # A plaintext's prime has tables too, if it allows batching.
        primes += len(levels) * (parameters.plain_modulus % (2 << parameters.log_n) == 1)
    return NTT_TABLES * primes * limb_bytes(parameters)


class SealCosts(RingCosts[RingParameters]):
    pools_blocks = True

    def sizes(self, parameters: RingParameters) -> Sizes:
        pair = _KEY_PAIR_POLYNOMIALS * (parameters.limbs + 1) * limb_bytes(parameters)
        return super().sizes(parameters)._replace(context=table_bytes(parameters) + pair)

    def scratch_bytes(self, operation: Operation, parameters: RingParameters) -> int:
        """It comes from the pool."""
        return 0

    def blocks(
        self, operation: Operation, result_bytes: int, parameters: RingParameters
    ) -> list[int]:
        op, limbs, limb = operation.op, operation.level + 1, limb_bytes(parameters)
        operand = operation.parts * limbs
        result, others = result_bytes // limb, []
        if op in PRODUCTS:
            # A copy of the operand grows by a part, and keeps that room when it is relinearized.
            result, others = 3 * limbs, self._product_limbs(op, limbs)
        elif op in ("drop", "relinearize"):
            result = operand  # a copy that is cut in place
        elif op == "rescale":
            others = [operand]
        elif op == "encrypt":
            others = [2 * (limbs + 1)]  # with the special prime
        if op in _KEY_SWITCHES:
            # The digits, and the product with the key. A rotation permutes into a third block.
            switching = Counter([limbs, 2 * (limbs + 1), *[limbs] * (op == "rotate")])
            others = list((Counter(others) | switching).elements())
        return [each * limb for each in (result, *others)]

    def _product_limbs(self, op: str, limbs: int) -> list[int]:
        return [2 * limbs]

    def serialized_key_bytes(self, parameters: RingParameters, keys: int) -> int:
        digit = 2 * _polynomial_bytes(parameters, parameters.limbs, outer=2)
        return keys * parameters.limbs * digit

    def serialized_bytes(
        self, parameters: RingParameters, level: int, parts: int, count: int
    ) -> int:
        return count * parts * _polynomial_bytes(parameters, level + 1, outer=1)


def _polynomial_bytes(parameters: RingParameters, limbs: int, outer: int) -> int:
    """The `outer` primes are the first and, in a key, a special one as wide."""
    inner_bits = parameters.scale_bits
    outer_bits = parameters.first_bits if isinstance(parameters, CkksParameters) else inner_bits
    word = {bits: _WORD_BYTES[max(0, bits - _NARROWEST)] for bits in (inner_bits, outer_bits)}
    words = outer * word[outer_bits] + (limbs - 1) * word[inner_bits]
    if limbs > 1 and parameters.log_n < _BLOCK_LOG_WORDS:
        words += _MIXING_FOR_A_BIT * abs(outer_bits - inner_bits)
    return round(words * (1 << parameters.log_n))


class BfvCosts(SealCosts, BfvRingCosts):
    """Ciphertexts are kept as coefficients, so only products and keys need transforms."""

    def _product_limbs(self, op: str, limbs: int) -> list[int]:
        """The operands and the product in both bases, and a part on its way back."""
        operands = [2 * limbs, 2 * (limbs + 1)] * (1 if op == "square" else 2)
        return [*operands, 3 * limbs, 3 * (limbs + 1), limbs + 2, 2 * limbs + 1, limbs + 1]

    def work(self, operation: Operation, parameters: RingParameters, threads: int) -> Work:
        if operation.op in ("encode_scalar", "encode"):
            return Work(ntt=operation.op == "encode")
        if operation.op == "rescale":
            operation = operation._replace(op="add")
        return super().work(operation, parameters, threads)
