"""Builds small circuits of gates, folding constants and sharing equal gates.

A bit is a number: 0 and 1 are the constants, and 2w and 2w + 1 are wire w and its negation.
Negating costs no bootstrap, so it is no gate.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

Bits = Sequence[int]  # the least significant first


class Style(NamedTuple):
    """What the target charges for."""

    shallow: bool  # depth counts for more than the number of gates
    selects: bool  # a selection is one operation, and a majority is not


LEAN = Style(shallow=False, selects=False)
PREFIX = Style(shallow=True, selects=False)
PACKED = Style(shallow=True, selects=True)


class Gate(NamedTuple):
    kind: str  # and, xor, majority or select; `rotate` moves a column's slots
    operands: tuple[int, ...]
    offset: int = 0


class Gates:
    """Wires 1 to `inputs` are given, and each gate drives the next one."""

    def __init__(self, inputs: int, style: Style) -> None:
        self.style = style
        self.gates: list[Gate] = []
        self._depths = [0] * (inputs + 1)
        self._known: dict[Gate, int] = {}

    def depth(self, bit: int) -> int:
        return self._depths[bit >> 1]

    def and_(self, x: int, y: int) -> int:
        x, y = sorted((x, y))
        if x == 0 or x == y ^ 1:
            return 0
        return y if x in (1, y) else self._add(Gate("and", (x, y)))

    def or_(self, x: int, y: int) -> int:
        return self.and_(x ^ 1, y ^ 1) ^ 1

    def xor(self, x: int, y: int) -> int:
        negated = (x ^ y) & 1
        x, y = sorted((x & ~1, y & ~1))
        if x == y:
            return negated
        return (self._add(Gate("xor", (x, y))) if x else y) ^ negated

    def majority(self, x: int, y: int, z: int) -> int:
        low, middle, high = sorted((x, y, z))
        for first, second, other in ((low, middle, high), (middle, high, low)):
            if first >> 1 == second >> 1:
                return first if first == second else other
        if low < 2:
            return self.or_(middle, high) if low else self.and_(middle, high)
        if self.style.selects:
            return self.select(self.xor(x, y), z, x)
        flip = low & 1
        return self._add(Gate("majority", (low ^ flip, middle ^ flip, high ^ flip))) ^ flip

    def select(self, condition: int, yes: int, no: int) -> int:
        if condition < 2:
            return yes if condition else no
        if yes >> 1 == condition >> 1:
            yes = int(yes == condition)
        if no >> 1 == condition >> 1:
            no = int(no != condition)
        if yes >> 1 == no >> 1:
            return yes if yes == no else self.xor(condition, no)
        if no < yes:
            condition, yes, no = condition ^ 1, no, yes
        if yes < 2:
            return self.or_(condition, no) if yes else self.and_(condition ^ 1, no)
        if self.style.selects:
            return self._add(Gate("select", (condition, yes, no)))
        # Where the two differ the third decides. That is two bootstraps, to the three of CMUX,
        # and the opposite selection needs only one more.
        return self.majority(yes, no, self.xor(condition, yes) ^ 1)

    def rotate(self, bit: int, offset: int) -> int:
        return bit if bit < 2 else self._add(Gate("rotate", (bit & ~1,), offset)) ^ (bit & 1)

    def _add(self, gate: Gate) -> int:
        if gate not in self._known:
            self._known[gate] = 2 * len(self._depths)
            self._depths.append(1 + max(map(self.depth, gate.operands)))
            self.gates.append(gate)
        return self._known[gate]
