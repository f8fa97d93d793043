"""What the model assumes of OpenFHE."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

from fhecast.ir.backend.costs import Bootstrap, RoundCosts, Sizes
from fhecast.ir.backend.ring_costs import NTT_TABLES, PRODUCTS, BfvRingCosts, RingCosts, limb_bytes
from fhecast.ir.operations import Cost, declared
from fhecast.ir.parameter_sets import BootstrappedParameters, RingParameters
from fhecast.ir.usage import BOOTSTRAP_KEYS, BOOTSTRAP_SETUP, Operation, Work
from fhecast.ir.work import BytesRead, LimbWork, RoutineStep
from fhecast.libraries.openfhe import routines, serialized, work, work_routines
from fhecast.libraries.openfhe.parameters import OpenFheCkks

P = TypeVar("P", bound=RingParameters)


class CountedCosts(RingCosts[P]):
    counts_work = True

    def limb_work(self, operation: Operation, parameters: P) -> LimbWork:
        return work.limb_work(operation, parameters)

    def bytes_read(self, operation: Operation, parameters: P) -> BytesRead:
        return work.bytes_read(operation, parameters)

    def limbs_written(self, operation: Operation, parameters: P) -> float:
        return work.limbs_written(operation, parameters)

    def serialized_key_bytes(self, parameters: P, keys: int) -> int:
        limbs = keys * self.sizes(parameters).evaluation_key // limb_bytes(parameters)
        files = serialized.file_bytes(parameters, limbs) if keys else 0
        return serialized.context_bytes(parameters) + files

    def serialized_bytes(self, parameters: P, level: int, parts: int, count: int) -> int:
        return count * serialized.file_bytes(parameters, parts * (level + 1))


class CkksCosts(CountedCosts[OpenFheCkks]):
    def limb_work(self, operation: Operation, parameters: OpenFheCkks) -> LimbWork:
        if declared(operation.op).cost is Cost.ROUTINE:
            return work_routines.expanded(operation, parameters).work
        return super().limb_work(operation, parameters)

    def bytes_read(self, operation: Operation, parameters: OpenFheCkks) -> BytesRead:
        if declared(operation.op).cost is Cost.ROUTINE:
            return work_routines.expanded(operation, parameters).read
        return super().bytes_read(operation, parameters)

    def limbs_written(self, operation: Operation, parameters: OpenFheCkks) -> float:
        if declared(operation.op).cost is Cost.ROUTINE:
            return work_routines.expanded(operation, parameters).written
        return super().limbs_written(operation, parameters)

    def routine_steps(self, routine: Operation, parameters: OpenFheCkks) -> Sequence[RoutineStep]:
        return work_routines.expanded(routine, parameters).steps

    def encoded_slots(self, parameters: OpenFheCkks) -> int:
        return parameters.slots

    def scratch_bytes(self, operation: Operation, parameters: OpenFheCkks) -> int:
        if operation.op == "bootstrap":
            operation = operation._replace(level=parameters.limbs - 1)
            baby_steps = max(stage.baby_steps for stage in routines.stages(parameters))
            extended = parameters.limbs + parameters.special_primes
            powers = max(2 * baby_steps * extended, 32 * parameters.limbs)
        else:
            powers = round(2.5 * math.sqrt(operation.degree)) * (operation.level + 1)
        return super().scratch_bytes(operation, parameters) + powers * limb_bytes(parameters)

    def parts(self, routine: Operation, parameters: OpenFheCkks) -> Mapping[Operation, float]:
        if routine.op == BOOTSTRAP_SETUP:
            return routines.bootstrap_setup(parameters)
        if routine.op == BOOTSTRAP_KEYS:
            key = Operation("evaluation_key", parameters.top_level)  # whatever a caller's level
            return {key: self.bootstrap(parameters).keys}
        return {Operation(*part): n for part, n in routines.parts(routine, parameters).items()}

    def bootstrap(self, parameters: OpenFheCkks) -> Bootstrap:
        offsets, others = routines.bootstrap_keys(parameters)
        special = parameters.special_primes
        limbs = sum(s.diagonals * (s.level + 1 + special) for s in routines.stages(parameters))
        return Bootstrap(frozenset(offsets), len(offsets) + others, limbs * limb_bytes(parameters))


class BfvCosts(CountedCosts[RingParameters], BfvRingCosts):
    """A product works in a second basis, as wide as the first."""

    def sizes(self, parameters: RingParameters) -> Sizes:
        sizes, tables = super().sizes(parameters), NTT_TABLES * parameters.limbs
        return sizes._replace(context=sizes.context + tables * limb_bytes(parameters))

    def scratch_bytes(self, operation: Operation, parameters: RingParameters) -> int:
        # Its four parts and the three of its result, in both bases.
        tensor = 7 * 2 * (operation.level + 1) * (operation.op in PRODUCTS)
        return max(super().scratch_bytes(operation, parameters), tensor * limb_bytes(parameters))

    def work(self, operation: Operation, parameters: RingParameters, threads: int) -> Work:
        # A plaintext is scaled and transformed as it is added.
        if operation.op == "add_plain":
            operation = operation._replace(op="encode")
        return super().work(operation, parameters, threads)


class GateCosts(RoundCosts):
    def serialized_key_bytes(self, parameters: BootstrappedParameters, keys: int) -> int:
        return serialized.GATE_KEY_BYTES[parameters.name]

    def serialized_bytes(
        self, parameters: BootstrappedParameters, level: int, parts: int, count: int
    ) -> int:
        return count * (parameters.ciphertext_bytes + serialized.BESIDE_A_BIT)
