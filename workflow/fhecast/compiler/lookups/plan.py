"""The plan for a library of lookups."""

from __future__ import annotations

import numpy as np

from fhecast.compiler.lookups.forms import Form, public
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
from fhecast.ir.graph import Vector
from fhecast.ir.parameters import Parameters
from fhecast.ir.plan import AFTER_TIMER, BEFORE_TIMER, Plan, Step
from fhecast.ir.words import WordCircuit


class LookupSteps:
    """Makes the steps of a circuit that may still grow. A digit is a form.

    A step's constant holds its operands' weights and an offset, then a lookup's table.
    """

    def __init__(self, circuit: WordCircuit, is_whole: bool = False) -> None:
        self.lowering = Lowering(circuit, is_whole)
        self.wires = self.lowering.lookups.wires
        self.constants: list[Vector] = []
        self.made: dict[int, int] = {}  # each wire's place in the plan
        self._known: dict[tuple[int, ...], int] = {}

    def encryptions(self, live: set[int] | None = None) -> list[Step]:
        inputs = [w for w, wire in enumerate(self.wires) if not wire.terms]
        inputs = inputs if live is None else [wire for wire in inputs if wire in live]
        self.made = {wire: position + 1 for position, wire in enumerate(inputs)}
        # The first is zero, for an output that turns out to be constant.
        values = [0, *(self.wires[wire].offset for wire in inputs)]
        return [self._step("encrypt", public(v))._replace(number=i) for i, v in enumerate(values)]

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

    def step(self, wire: int, position: int) -> Step:
        terms, offset, table, source = self.wires[wire]
        self.made[wire] = position
        return self._step("lookup", Form(terms, offset, 0, 0), table)._replace(source=source)

    def reading(self, digit: Form) -> Step:
        return self._step("decrypt", digit._replace(terms=digit.terms or ((-1, 1),)))

    def _step(self, op: str, form: Form, table: tuple[int, ...] = ()) -> Step:
        numbers = (*(weight for _, weight in form.terms), form.offset, *table)
        if numbers not in self._known:
            self._known[numbers] = len(self.constants)
            self.constants.append(np.array(numbers, dtype=float))
        args = tuple([self.made.get(wire, 0) for wire, _ in form.terms])
        return Step(op, args, 0, 0, constant=self._known[numbers])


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
    plan = Plan(steps, maker.constants, list(range(stop, len(steps))), start, stop)
    plan = scheduled(plan.within_timer(), threads, in_waves=True)
    pieces = [
        Piece(word, shift, DIGIT_BITS)
        for word in circuit.outputs
        for shift in range(0, circuit.width(word), DIGIT_BITS)
    ]
    if stop - start == len(looked_up):
        return Lowered(parameters, plan, pieces)
    timed = sum(maker.wires[wire].source not in (BEFORE_TIMER, AFTER_TIMER) for wire in looked_up)
    return Lowered(parameters, plan, pieces, scaled_tally(plan, timed))
