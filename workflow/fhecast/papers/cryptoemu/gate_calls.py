"""Single calls to the library of gates, and loads and stores: CryptoEmu's Tables I and II."""

from dataclasses import dataclass

import numpy as np

from fhecast.compiler.program import Check, Label, Program, Target
from fhecast.compiler.words.lowered import EXACT_TOLERANCE
from fhecast.compiler.words.program import bootstrapped_parameters
from fhecast.frontends.options import WordBits
from fhecast.frontends.source import Source
from fhecast.ir.listing import BUFFER, FILE
from fhecast.ir.plan import Plan
from fhecast.ir.schemes import GATES
from fhecast.ir.steps import GateStep
from fhecast.libraries.registry import having

_BITS = (1, 0, 1)
# Each one's operands, and its result on those bits.
_GATES = {
    "and": (2, 0),
    "or": (2, 1),
    "xor": (2, 1),
    "nand": (2, 1),
    "nor": (2, 0),
    "xnor": (2, 0),
    "majority": (3, 1),
    "cmux": (3, 0),
    "not": (1, 0),
}
_DEFAULT_WORD_BITS = 32


@dataclass(frozen=True, kw_only=True)
class GateCall(Source):
    op: str
    word_bits: WordBits = None

    noun = "one call to the library"
    is_parallel = False
    has_forecast = False

    @property
    def backends(self) -> list[str]:
        return having(self.op, GATES)

    @property
    def summary(self) -> str:
        verb, _, memory = self.op.partition("_")
        if memory:
            return f"One {verb} of a word, with memory in a {memory}. It has no forecast."
        return f"One call of the library's {self.op}, on bits. It has no forecast."

    def _prepare(self, target: Target) -> Program:
        self._require_backend(target, "it has no such operation")
        memory = self.op.partition("_")[2]
        width = (self.word_bits or _DEFAULT_WORD_BITS) if memory else None
        count, result = _GATES.get(self.op, (width or 1, _BITS[0]))
        bits = np.resize(_BITS, count).tolist()
        steps = [GateStep("encrypt", (), value=bit, identity=i) for i, bit in enumerate(bits)]
        middle = (
            [f"store_{memory}", f"load_{memory}"] if memory else [self.op] * (self.op in _GATES)
        )
        for op in [*middle, "decrypt"]:
            args = tuple(range(count)) if len(steps) == count else (len(steps) - 1,)
            steps.append(GateStep(op, args))
        timed = [step.op for step in steps].index(self.op)
        plan = Plan(steps, [], [len(steps) - 1], timed, timed + 1)
        domain = f"{width}-bit words" if width else "bits"
        return Program(
            bootstrapped_parameters(target.backend, self.request),
            plan,
            Check([np.array([result], dtype=float)], EXACT_TOLERANCE),
            Label(self.name, self.summary, domain=domain, synthetic_inputs=True),
            facts={"word_bits": width},
        )


def programs() -> list[GateCall]:
    transfers = [f"{verb}_{memory}" for verb in ("load", "store") for memory in (BUFFER, FILE)]
    return [
        GateCall(name=f"gates/{op}", op=op) for op in (*_GATES, "encrypt", "decrypt", *transfers)
    ]
