"""The plan for a library of lookups."""

from __future__ import annotations

from fhecast.compiler.lookups.forms import Form
from fhecast.compiler.lookups.lowering import Lowering
from fhecast.compiler.lookups.units import DIGIT_BITS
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
from fhecast.ir.steps import LookupStep
from fhecast.ir.words import WordCircuit


class LookupSteps:
    """Makes the steps of a circuit that may still grow. A digit is a form."""

    def __init__(self, circuit: WordCircuit, is_whole: bool = False) -> None:
        self.lowering = Lowering(circuit, is_whole)
        self.wires = self.lowering.lookups.wires
        self.made: dict[int, int] = {}  # each wire's place in the plan

    def encryptions(self, live: set[int] | None = None) -> list[LookupStep]:
        inputs = [w for w, wire in enumerate(self.wires) if not wire.terms]
        inputs = inputs if live is None else [wire for wire in inputs if wire in live]
        self.made = {wire: position + 1 for position, wire in enumerate(inputs)}
        # The first is zero, for an output that turns out to be constant.
        values = [0, *(self.wires[wire].offset for wire in inputs)]
        return [LookupStep("encrypt", (), value=v, identity=i) for i, v in enumerate(values)]

    def digits(self, word: int) -> list[Form]:
        return self.lowering.readable(word)

    def known(self, digit: Form) -> int | None:
        return None if digit.terms else digit.offset

    def wires_of(self, digit: Form) -> list[int]:
        return [wire for wire, _ in digit.terms]

    def wires_of_word(self, word: int) -> list[int]:
        return [wire for digit in self.lowering.digits(word) for wire in self.wires_of(digit)]

    def operands(self, wire: int) -> list[int]:
        return [operand for operand, _ in self.wires[wire].terms]

    def step(self, wire: int, position: int) -> LookupStep:
        terms, offset, table, origin = self.wires[wire]
        self.made[wire] = position
        return self._step("lookup", terms, offset, table, origin.source)

    def reading(self, digit: Form) -> LookupStep:
        return self._step("decrypt", digit.terms or ((-1, 1),), digit.offset)

    def _step(
        self,
        op: str,
        terms: tuple[tuple[int, int], ...],
        addend: int,
        table: tuple[int, ...] = (),
        source: str = "",
    ) -> LookupStep:
        args = tuple([self.made.get(wire, 0) for wire, _ in terms])
        return LookupStep(
            op, args, tuple([weight for _, weight in terms]), addend, table, source=source
        )


def lower_to_lookups(
    circuit: WordCircuit, parameters: Parameters, threads: int, to_run: bool
) -> Lowered:
    maker = LookupSteps(circuit, is_whole=True)
    live = {wire for word in circuit.outputs + circuit.unread for wire in maker.wires_of_word(word)}
    for wire in reversed(range(len(maker.wires))):
        if wire in live:
            live.update(maker.operands(wire))
    steps = maker.encryptions(live)
    start, looked_up = len(steps), sorted(live.difference(maker.made))
    if to_run:
        require_runnable(len(looked_up))
    for wire in looked_up if to_run else looked_up[:SCHEDULED_BOOTSTRAPS]:
        steps.append(maker.step(wire, len(steps)))
    stop = len(steps)
    steps += [maker.reading(digit) for word in circuit.outputs for digit in maker.digits(word)]
    plan = Plan(steps, [], list(range(stop, len(steps))), start, stop)
    timings = [maker.wires[wire].origin.timing for wire in looked_up]
    plan = scheduled(plan.within_timer(timings[: stop - start]), LookupStep, threads)
    pieces = [
        Piece(word, shift, DIGIT_BITS)
        for word in circuit.outputs
        for shift in range(0, circuit.width(word), DIGIT_BITS)
    ]
    if stop - start == len(looked_up):
        return Lowered(parameters, plan, pieces)
    return Lowered(parameters, plan, pieces, scaled_tally(plan, timings.count(Timing.TIMED)))
