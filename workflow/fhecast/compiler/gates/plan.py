"""The plan for a library of bootstrapped gates."""

from __future__ import annotations

from itertools import islice

from fhecast.compiler.gates.gates import LEAN, Gate, Style
from fhecast.compiler.gates.lowering import Lowering
from fhecast.compiler.rounds import scheduled
from fhecast.compiler.words.lowered import (
    SCHEDULED_BOOTSTRAPS,
    Lowered,
    Piece,
    require_runnable,
    scaled_tally,
)
from fhecast.ir.origins import Timing
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import Plan
from fhecast.ir.sharing import shared
from fhecast.ir.steps import GateStep
from fhecast.ir.words import WordCircuit


class GateSteps:
    """Makes the steps of a circuit that may still grow. A digit is a bit."""

    def __init__(self, circuit: WordCircuit, style: Style) -> None:
        self.lowering = Lowering(circuit, style)
        self.netlist = self.lowering.netlist
        self.made: dict[int, int] = {}  # each wire's place in the plan

    def encryptions(self) -> list[GateStep]:
        # Wire 0 is false, for an output that turns out to be constant.
        inputs = {0: (0,)} | self.netlist.inputs
        self.made = {wire: position for position, wire in enumerate(inputs)}
        return [GateStep("encrypt", (), value=bit, identity=w) for w, (bit,) in inputs.items()]

    def digits(self, word: int) -> list[int]:
        return self.lowering.bits(word)

    def known(self, bit: int) -> int | None:
        return bit if bit < 2 else None

    def wires_of(self, bit: int) -> list[int]:
        return [bit >> 1]

    def wires_of_word(self, word: int) -> list[int]:
        return [bit >> 1 for bit in self.digits(word)]

    def operands(self, wire: int) -> list[int]:
        return [bit >> 1 for bit in self.netlist.gate(wire).operands]

    def step(
        self, wire: int, position: int, gate: Gate | None = None, source: str = ""
    ) -> GateStep:
        """In a round of its own, until it is scheduled."""
        if gate is None:
            gate, source = self.netlist.gate(wire), self.netlist.origin(wire).source
        self.made[wire] = position
        return self._step(gate.kind, gate.operands, 1, source)

    def reading(self, bit: int) -> GateStep:
        return self._step("decrypt", (bit,))

    def _step(self, op: str, bits: tuple[int, ...], at_once: int = 0, source: str = "") -> GateStep:
        negated, made = 0, self.made
        for bit in reversed(bits):
            negated = negated << 1 | bit & 1
        args = tuple([made.get(bit >> 1, 0) for bit in bits])
        return GateStep(op, args, negated, at_once, 0, 0, source)


def lower_to_gates(
    circuit: WordCircuit, parameters: Parameters, processes: int, to_run: bool
) -> Lowered:
    unscheduled, pieces, timed = _unscheduled(circuit, to_run)
    # For one process, any order is as quick as any other.
    plan = scheduled(unscheduled, GateStep, processes) if processes > 1 else unscheduled
    return Lowered(parameters, plan, pieces, None if timed is None else scaled_tally(plan, timed))


@shared(1)
def _unscheduled(circuit: WordCircuit, to_run: bool) -> tuple[Plan, list[Piece], int | None]:
    """Last comes the number of timed gates, if the plan is only the program's beginning."""
    maker = GateSteps(circuit, LEAN)
    words, netlist = maker.lowering.keep_results(), maker.netlist
    total = sum(count for _, count in netlist.counts())
    if to_run:
        require_runnable(total)
    most = total if to_run else SCHEDULED_BOOTSTRAPS
    steps = maker.encryptions()
    start, timings = len(steps), []
    for wire, gate, origin in islice(netlist.gates(), most):
        steps.append(maker.step(wire, len(steps), gate, origin.source))
        timings.append(origin.timing)
    stop = len(steps)
    steps += [maker.reading(bit) for bits in words.values() for bit in bits]
    plan = Plan(steps, [], list(range(stop, len(steps))), start, stop).within_timer(timings)
    pieces = [Piece(word, place, 1) for word, bits in words.items() for place in range(len(bits))]
    timed = sum(n for origin, n in netlist.counts() if origin.timing is Timing.TIMED)
    return plan, pieces, timed if total > most else None
