"""The memory of the modes that are not FHE. Their time is not forecast."""

from __future__ import annotations

from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import Memory
from fhecast.model.libraries.costs import PYTHON_BYTES, PYTHON_BYTES_FOR_A_STEP, Costs, Sizes


class PlainCosts(Costs):
    def process_bytes(self, memory: Memory) -> int:
        return PYTHON_BYTES + PYTHON_BYTES_FOR_A_STEP * sum(memory.plan_steps)

    def sizes(self, parameters: Parameters) -> Sizes:
        return Sizes()
