"""Turns a circuit of words into digits and lookups."""

from __future__ import annotations

import operator
from collections import Counter
from functools import cache, partial

from fhecast.compiler.lookups.forms import Lookups
from fhecast.compiler.lookups.units import Columns, Digits, Units
from fhecast.ir.words import HALVES, RESIZINGS, Word, WordCircuit

_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_SHIFTS = {"shift_left": (1, False), "shift_right": (-1, False), "shift_right_signed": (-1, True)}


class Lowering:
    """Of a whole circuit, or else of one that grows, whose readers are not known yet."""

    def __init__(self, circuit: WordCircuit, is_whole: bool) -> None:
        self.circuit, self.lookups = circuit, Lookups()
        self._units_of = cache(partial(Units, self.lookups))
        self._digits: dict[int, Digits] = {}
        # A sum that only feeds another sum keeps its addends, and the last carries for all.
        self._uncarried: dict[int, Columns] = {}
        self._only_summed = _only_summed(circuit) if is_whole else set()
        self._ends = set(circuit.outputs + circuit.unread) if is_whole else set()
        self._opposites: dict[tuple[int, ...], Digits] = {}
        self._wide: dict[tuple[object, ...], Digits] = {}
        self._lowered = 0
        self._catch_up()

    def digits(self, word: int) -> Digits:
        self._catch_up()
        return self._digits[word]

    def readable(self, word: int) -> Digits:
        """With each digit on one wire at most, which the client can decrypt."""
        refreshed = self.lookups.refreshed
        self._digits[word] = [refreshed(d) if len(d.terms) > 1 else d for d in self.digits(word)]
        return self._digits[word]

    def _catch_up(self) -> None:
        while (position := self._lowered) < len(self.circuit.nodes):
            node, self._lowered = self.circuit.nodes[position], position + 1
            self.lookups.origin = self.circuit.origin(position)
            if node.op not in ("add", "sub", "negate", "mult", "mult_signed"):
                self._digits[position] = self._computed(node)
            elif position in self._only_summed:
                self._uncarried[position] = self._columns(node)
            else:
                self._digits[position] = self._units(node).carried(self._columns(node))
            if position in self._ends:
                self._digits[position] = [
                    self.lookups.refreshed(digit) if len(digit.terms) > 1 else digit
                    for digit in self._digits[position]
                ]

    def _units(self, node: Word) -> Units:
        return self._units_of(node.bits or self.circuit.domain.bits)

    def _resized(self, word: int, bits: int, is_signed: bool, offset: int = 0) -> Digits:
        own = self._units(self.circuit.nodes[word])
        return self._units_of(bits).resized(self._digits[word], own, is_signed, offset)

    def _columns(self, node: Word) -> Columns:
        units = self._units(node)
        if node.op == "mult":
            return units.product(*(self._digits[arg] for arg in node.args))
        if node.op == "mult_signed":
            factors = {arg: self._resized(arg, node.bits, True) for arg in node.args}
            return units.product(*(factors[arg] for arg in node.args))
        if node.op == "negate":
            return units.negated(self._digits[node.args[0]])
        first, second = node.args
        columns = self._addends(first)
        more = self._addends(second) if node.op == "add" else units.negated(self._digits[second])
        for column, addends in zip(columns, more, strict=True):
            column += addends
        return columns

    def _addends(self, word: int) -> Columns:
        return self._uncarried.pop(word, None) or [[digit] for digit in self._digits[word]]

    def _computed(self, node: Word) -> Digits:
        units, operands = self._units(node), [self._digits[arg] for arg in node.args]
        if node.op == "input":
            return list(map(self.lookups.input, units.split(node.slots[0]), units.masks))
        if node.op == "constant":
            return units.constant(node.slots[0])
        if node.op in RESIZINGS:
            return self._resized(node.args[0], node.bits, RESIZINGS[node.op], node.offset)
        if node.op in _BITWISE:
            return units.bitwise(_BITWISE[node.op], *operands)
        if node.op in _SHIFTS:
            return units.shifted(operands[0], operands[1], *_SHIFTS[node.op])
        if node.op in ("divide", "remainder"):
            divisor = self._resized(node.args[1], units.bits, False)
            return units.divided(operands[0], divisor)[node.op == "remainder"]
        if node.op in HALVES:
            whole, half = HALVES[node.op]
            if (whole, node.args) not in self._wide:
                self._wide[whole, node.args] = getattr(units, whole)(*operands)
            return self._wide[whole, node.args][half * len(units.masks) :][: len(units.masks)]
        if node.op.startswith("reverse"):
            return list(getattr(units, node.op)(*operands))
        if node.op != "select":
            compare = getattr(self._units(self.circuit.nodes[node.args[0]]), node.op)
            return [compare(*operands), *units.constant(0)[1:]]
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
