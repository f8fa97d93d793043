"""What the model assumes of Concrete."""

from __future__ import annotations

from fhecast.ir.parameters import Parameters
from fhecast.ir.usage import Memory, Operation
from fhecast.model.libraries.costs import Costs, Sizes

# As its process shows them. These figures have the keys and the inputs in them.
_PROCESS_BYTES, _BYTES_TO_COMPILE_A_STEP = 525_000_000, 100_000
_KEY_BYTES = 117_000_000  # the bootstrapping key and the switching key


class LookupCosts(Costs):
    runs_in_rounds = True
    # Each call of a compiled function transforms the bootstrapping key anew.
    call = Operation("call", at_once=1)

    def process_bytes(self, memory: Memory) -> int:
        compiling = _BYTES_TO_COMPILE_A_STEP * max(memory.plan_steps, default=0)
        return _PROCESS_BYTES + compiling - _KEY_BYTES - memory.input_bytes

    def sizes(self, parameters: Parameters) -> Sizes:
        return Sizes(evaluation_key=_KEY_BYTES // 2, ciphertext=parameters.ciphertext_bytes)
