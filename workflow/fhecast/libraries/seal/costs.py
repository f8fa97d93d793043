"""What the model assumes of SEAL."""

from __future__ import annotations

from fhecast.ir.backend.ring_costs import BfvRingCosts
from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.usage import Operation, Work


class BfvCosts(BfvRingCosts):
    """Ciphertexts are kept as coefficients, so only products and keys need transforms."""

    def work(self, operation: Operation, parameters: RingParameters, threads: int) -> Work:
        if operation.op in ("encode_scalar", "encode"):
            return Work(ntt=operation.op == "encode")
        if operation.op == "rescale":
            operation = operation._replace(op="add")
        return super().work(operation, parameters, threads)
