"""What the model assumes of SEAL."""

from __future__ import annotations

from fhecast.ir.backend.ring_costs import BfvRingCosts, RingCosts
from fhecast.ir.parameter_sets import CkksParameters, RingParameters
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


class SealCosts(RingCosts[RingParameters]):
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

    def work(self, operation: Operation, parameters: RingParameters, threads: int) -> Work:
        if operation.op in ("encode_scalar", "encode"):
            return Work(ntt=operation.op == "encode")
        if operation.op == "rescale":
            operation = operation._replace(op="add")
        return super().work(operation, parameters, threads)
