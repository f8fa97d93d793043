"""What the model assumes of OpenFHE."""

from __future__ import annotations

import math
from collections.abc import Mapping

from fhecast.ir.parameter_sets import GATE_SETS
from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import BOOTSTRAP_KEYS, BOOTSTRAP_SETUP, Memory, Operation, Work
from fhecast.libraries.openfhe.script_parameters import ScriptParameters
from fhecast.model.libraries import openfhe_routines as routines
from fhecast.model.libraries.costs import (
    PYTHON_BYTES,
    PYTHON_BYTES_FOR_A_STEP,
    Bootstrap,
    Costs,
    Sizes,
)
from fhecast.model.libraries.rings import BfvRingCosts, RingCosts, limb_bytes

# The bootstrapping key and the switching key of each gate set, as its process shows them.
_GATE_KEY_BYTES = {None: 30_000_000, 128: 951_000_000, 192: 2_859_000_000, 256: 3_715_000_000}


class _RingCosts(RingCosts):
    def key_digits(self, parameters: Parameters) -> int:
        """A script can split each limb of a BV key further."""
        if isinstance(parameters, ScriptParameters):
            return parameters.key_digits
        return parameters.digits


class CkksCosts(_RingCosts):
    def encoded_slots(self, parameters: Parameters) -> int:
        return parameters.slots

    def scratch_bytes(self, operation: Operation, parameters: Parameters) -> int:
        if operation.op == "bootstrap":
            operation = operation._replace(level=parameters.limbs - 1)
            baby_steps = max(stage.baby_steps for stage in routines.stages(parameters))
            extended = parameters.limbs + parameters.special_primes
            powers = max(2 * baby_steps * extended, 32 * parameters.limbs)
        else:
            powers = round(2.5 * math.sqrt(operation.degree)) * (operation.level + 1)
        return super().scratch_bytes(operation, parameters) + powers * limb_bytes(parameters)

    def parts(self, routine: Operation, parameters: Parameters) -> Mapping[Operation, float]:
        if routine.op == BOOTSTRAP_SETUP:
            return routines.bootstrap_setup(parameters)
        if routine.op == BOOTSTRAP_KEYS:
            return {routine._replace(op="evaluation_key"): self.bootstrap(parameters).keys}
        return {Operation(*part): n for part, n in routines.parts(routine, parameters).items()}

    def bootstrap(self, parameters: Parameters) -> Bootstrap:
        offsets, others = routines.bootstrap_keys(parameters)
        special = parameters.special_primes
        limbs = sum(s.diagonals * (s.level + 1 + special) for s in routines.stages(parameters))
        return Bootstrap(frozenset(offsets), len(offsets) + others, limbs * limb_bytes(parameters))


class BgvCosts(_RingCosts):
    """As the textbook has them."""


class BfvCosts(_RingCosts, BfvRingCosts):
    def work(self, operation: Operation, parameters: Parameters, threads: int) -> Work:
        # A plaintext is scaled and transformed as it is added.
        if operation.op == "add_plain":
            operation = operation._replace(op="encode")
        return super().work(operation, parameters, threads)


class GateCosts(Costs):
    runs_in_rounds = True

    def process_bytes(self, memory: Memory) -> int:
        return PYTHON_BYTES + PYTHON_BYTES_FOR_A_STEP * sum(memory.plan_steps)

    def sizes(self, parameters: Parameters) -> Sizes:
        key = _GATE_KEY_BYTES[parameters.security] // 2
        return Sizes(evaluation_key=key, ciphertext=parameters.ciphertext_bytes)

    def fit_name(self, op: str, parameters: Parameters) -> str:
        """Each of the library's sets has fits of its own."""
        return op if parameters.security == 128 else f"{op} at {GATE_SETS[parameters.security][0]}"
