"""CKKS on Microsoft SEAL, with a scale for each level, as under OpenFHE's FLEXIBLEAUTO."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from tenseal import sealapi

from fhecast.ir.parameter_sets import RingParameters
from fhecast.ir.plan import Plan
from fhecast.ir.steps import RingStep
from fhecast.libraries.seal.runtime.evaluator import Seal

# Keeps a long modulus within a double.
_NEVER_WRAPS = 2**1000


class Backend(Seal):
    def __init__(self, parameters: RingParameters) -> None:
        super().__init__(parameters)
        self._encoder = sealapi.CKKSEncoder(self.context)

    def _encoded(self, values: Any, level: int, is_raised: bool) -> Any:
        plain, scale = sealapi.Plaintext(), self.scales[level]
        self._encoder.encode(
            values, self.levels[level], scale * scale if is_raised else scale, plain
        )
        return plain

    def _correction(self, step: RingStep) -> float:
        """A dropped operand still carries the scale of the level that it came from."""
        origin = step.level if step.dropped_from is None else step.dropped_from
        return self.scales[step.level] / self.scales[origin]

    def _settled(self, x: Any, level: int) -> Any:
        x.scale = self.scales[level]
        return x

    def _adding(self, number: float, step: RingStep) -> Callable[..., Any]:
        """A sum may wrap around the modulus on its way. SEAL encodes only an eighth of that."""
        modulus = math.prod(prime.value() for prime in self.primes[: step.level + 1])
        scale = self.scales[step.level] ** (1 + step.raised)
        cycle = min(modulus, _NEVER_WRAPS) / scale
        number = math.remainder(number, cycle)
        pieces = 1 + int(abs(number) / cycle * 16)

        def add(x: Any) -> Any:
            plain = self._encoded(number / pieces, step.level, step.raised)
            for _ in range(pieces):
                x = self.call(self.evaluator.add_plain, x, plain)
            return x

        return add

    def _bind_add_scalar(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        return self._adding(step.scalar, step)

    def _bind_sub_scalar(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        return self._adding(-step.scalar, step)

    def _bind_mult_scalar(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        multiply, number = self.evaluator.multiply_plain, step.scalar * self._correction(step)
        return lambda x: self.call(multiply, x, self._encoded(number, step.level, False))

    def _bind_encode(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        period = plan.constants[step.constant] * self._correction(step)
        repeats = self.ring // 2 // len(period)
        return lambda: self._encoded(np.tile(period, repeats).tolist(), step.level, step.raised)

    def _bind_rescale(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        rescale = self.evaluator.rescale_to_next
        return lambda x: self._settled(self.call(rescale, x), step.result_level)

    def _bind_drop(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        drop, level = self.evaluator.mod_switch_to, step.result_level
        return lambda x: self._settled(self.call(drop, x, self.levels[level]), level)

    def _bind_decrypt(self, step: RingStep, plan: Plan) -> Callable[..., Any]:
        decode, slots = self._encoder.decode_double, self.parameters.slots
        return lambda x: np.array(decode(self.decrypted(x))[:slots])
