"""Turns a circuit of words into a plan of lookups."""

from __future__ import annotations

import operator
from collections import Counter

import numpy as np

from fhecast.circuit.lookups.forms import Form, Lookups, public
from fhecast.circuit.lookups.units import DIGIT_BITS, Columns, Digits, Units
from fhecast.circuit.parameters import Parameters
from fhecast.circuit.plan import AFTER_TIMER, BEFORE_TIMER, Plan, Step
from fhecast.circuit.rounds import scheduled
from fhecast.circuit.words.graph import Word, WordCircuit
from fhecast.circuit.words.lowered import (
    SCHEDULED_BOOTSTRAPS,
    Lowered,
    Piece,
    require_runnable,
    scaled_tally,
)

_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_SHIFTS = {"shift_left": (1, False), "shift_right": (-1, False), "shift_right_signed": (-1, True)}


def lower_to_lookups(
    circuit: WordCircuit, parameters: Parameters, threads: int, to_run: bool
) -> Lowered:
    """A step's constant holds its operands' weights and an offset, then a lookup's table."""
    lowering = _Lowering(circuit)
    lookups = lowering.lookups
    outputs = [digit for word in circuit.outputs for digit in lowering.digits[word]]
    kept = outputs + [digit for word in circuit.unread for digit in lowering.digits[word]]
    live = {wire for form in kept for wire, _ in form.terms}
    for wire in reversed(range(len(lookups.wires))):
        if wire in live:
            live.update([operand for operand, _ in lookups.wires[wire].terms])
    inputs = [wire for wire in sorted(live) if not lookups.wires[wire].terms]
    looked_up = sorted(live.difference(inputs))
    if to_run:
        require_runnable(len(looked_up))

    constants: dict[tuple[int, ...], int] = {}
    made = {wire: position + 1 for position, wire in enumerate(inputs)}

    def step(op: str, form: Form, table: tuple[int, ...] = (), **fields: object) -> Step:
        numbers = (*(weight for _, weight in form.terms), form.offset, *table)
        args = tuple([made.get(wire, 0) for wire, _ in form.terms])
        constant = constants.setdefault(numbers, len(constants))
        return Step(op, args, 0, 0, constant=constant)._replace(**fields)  # type: ignore[arg-type]

    # The first is zero, for an output that turns out to be constant.
    values = [0, *(lookups.wires[wire].offset for wire in inputs)]
    steps = [step("encrypt", public(value), number=i) for i, value in enumerate(values)]
    for wire in looked_up if to_run else looked_up[:SCHEDULED_BOOTSTRAPS]:
        terms, offset, table, source = lookups.wires[wire]
        made[wire] = len(steps)
        steps.append(step("lookup", Form(terms, offset, 0, 0), table, source=source))
    stop = len(steps)
    steps += [step("decrypt", form._replace(terms=form.terms or ((-1, 1),))) for form in outputs]
    arrays = [np.array(numbers, dtype=float) for numbers in constants]
    plan = Plan(steps, arrays, list(range(stop, len(steps))), len(values), stop)
    plan = scheduled(plan.within_timer(), threads, in_waves=True)
    places = range(0, circuit.domain.bits, DIGIT_BITS)
    pieces = [Piece(word, shift, DIGIT_BITS) for word in circuit.outputs for shift in places]
    if stop - len(values) == len(looked_up):
        return Lowered(parameters, plan, pieces)
    timed = sum(lookups.wires[w].source not in (BEFORE_TIMER, AFTER_TIMER) for w in looked_up)
    return Lowered(parameters, plan, pieces, scaled_tally(plan, timed))


class _Lowering:
    def __init__(self, circuit: WordCircuit) -> None:
        self.lookups = Lookups()
        self.units = Units(self.lookups, circuit.domain.bits)
        self.digits: dict[int, Digits] = {}
        # A sum that only feeds another sum keeps its addends, and the last carries for all.
        self._uncarried: dict[int, Columns] = {}
        self._opposites: dict[tuple[int, ...], Digits] = {}
        only_summed, ends = _only_summed(circuit), set(circuit.outputs + circuit.unread)
        for position, node in enumerate(circuit.nodes):
            self.lookups.source = circuit.source_of(position)
            if node.op not in ("add", "sub", "negate", "mult"):
                self.digits[position] = self._digits(node)
            elif position in only_summed:
                self._uncarried[position] = self._columns(node)
            else:
                self.digits[position] = self.units.carried(self._columns(node))
            if position in ends:
                self.digits[position] = [
                    self.lookups.refreshed(digit) if len(digit.terms) > 1 else digit
                    for digit in self.digits[position]
                ]

    def _columns(self, node: Word) -> Columns:
        if node.op == "mult":
            return self.units.product(*(self.digits[arg] for arg in node.args))
        if node.op == "negate":
            return self.units.negated(self.digits[node.args[0]])
        first, second = node.args
        columns = self._addends(first)
        more = (
            self._addends(second) if node.op == "add" else self.units.negated(self.digits[second])
        )
        for column, addends in zip(columns, more, strict=True):
            column += addends
        return columns

    def _addends(self, word: int) -> Columns:
        return self._uncarried.pop(word, None) or [[digit] for digit in self.digits[word]]

    def _digits(self, node: Word) -> Digits:
        units, operands = self.units, [self.digits[arg] for arg in node.args]
        if node.op == "input":
            return list(map(self.lookups.input, units.split(node.slots[0]), units.masks))
        if node.op == "constant":
            return units.constant(node.slots[0])
        if node.op in _BITWISE:
            return units.bitwise(_BITWISE[node.op], *operands)
        if node.op in _SHIFTS:
            return units.shifted(operands[0], operands[1], *_SHIFTS[node.op])
        if node.op in ("divide", "remainder"):
            return units.divided(*operands)[node.op == "remainder"]
        if node.op != "select":
            return [getattr(units, node.op)(*operands), *units.constant(0)[1:]]
        if node.args in self._opposites:
            return self._opposites.pop(node.args)
        condition, yes, no = node.args
        chosen, other = units.swap(units.bit(operands[0], 0), *operands[1:])
        self._opposites[condition, no, yes] = other
        return chosen


def _only_summed(circuit: WordCircuit) -> set[int]:
    uses = Counter(arg for node in circuit.nodes for arg in node.args) + Counter(circuit.outputs)
    return {
        arg
        for position, node in enumerate(circuit.nodes)
        for arg in node.args[: {"add": 2, "sub": 1}.get(node.op, 0)]
        if uses[arg] == 1 and circuit.is_timed(arg) == circuit.is_timed(position)
    }
