"""What the model assumes of Concrete."""

from fhecast.ir.backend.costs import RoundCosts
from fhecast.ir.usage import Memory, Operation
from fhecast.libraries.concrete.parameters import KEYS


class LookupCosts(RoundCosts):
    # Each call of a compiled function transforms the bootstrapping key anew.
    call = Operation("call", at_once=1)

    def process_bytes(self, memory: Memory) -> int:
        """It compiles one plan at a time. Its figures have the keys and the inputs in them."""
        compiling = self.for_a_step * max(memory.plan_steps, default=0)
        return self.process + compiling - KEYS.key_bytes - memory.input_bytes
