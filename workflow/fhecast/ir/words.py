"""The word circuit: operations on encrypted numbers, and the points where they are printed.

A value is an endless cycle of slots. A number is a cycle of one, and a list a cycle of its length.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from fhecast.errors import InputError
from fhecast.ir.origins import Origin, Timing

INTEGER, BINARY, REAL = "integer", "binary", "real"
COMPARISONS = frozenset({"equal", "less", "less_signed"})
LEAVES = frozenset({"input", "constant"})
# 1 unless its operand is zero. It is gone before a circuit is lowered.
TRUTH = "truth"
# These come in pairs: the two halves of one wide result, which a lowering computes once.
HALVES = {
    "add_with_carry": ("wide_sum", 0),
    "carry": ("wide_sum", 1),
    "mult_low": ("wide_product", 0),
    "mult_high": ("wide_product", 1),
    "mult_low_signed": ("signed_product", 0),
    "mult_high_signed": ("signed_product", 1),
}
# Whether each extends the sign. These and `mult_signed` take operands of any width.
RESIZINGS = {"resize": False, "resize_signed": True}
MOST_SLOTS = 1 << 14
# Of the values that nothing reads, the last few are decrypted and checked too.
_UNREAD_CHECKED = 16

Slots = tuple[Any, ...]


class Domain(NamedTuple):
    kind: str
    bits: int = 0  # of a binary word
    modulus: int = 0  # of an integer; 0 leaves it unbounded

    def describe(self) -> str:
        return f"{self.bits}-bit words" if self.kind == BINARY else self.kind


class Word(NamedTuple):
    """One operation. An `input` is secret, and a `constant` public."""

    op: str
    args: tuple[int, ...] = ()
    slots: Slots = ()  # of a leaf
    offset: int = 0  # of a rotation to the left, or the first bit that a resizing takes
    period: int = 1
    source: str = ""
    bits: int = 0  # of its result, where the circuit's words differ in width


class Reveal(NamedTuple):
    """A printed line: the first slots of a value."""

    word: int
    count_of_slots: int
    is_whole: bool


@dataclass
class WordCircuit:
    domain: Domain
    nodes: list[Word] = field(default_factory=list)
    lines: list[str | Reveal] = field(default_factory=list)
    start: int = 0  # the timed nodes
    stop: int | None = None
    keeps_unread: bool = True

    def leaf(self, op: str, slots: Slots, source: str = "", bits: int = 0) -> int:
        self.nodes.append(Word(op, (), slots, 0, _checked(len(slots)), source, bits))
        return len(self.nodes) - 1

    def apply(self, op: str, *args: int, offset: int = 0, source: str = "", bits: int = 0) -> int:
        period = math.lcm(*[self.nodes[arg].period for arg in args])
        self.nodes.append(Word(op, args, (), offset, _checked(period), source, bits))
        return len(self.nodes) - 1

    def width(self, position: int) -> int:
        return self.nodes[position].bits or self.domain.bits

    def is_timed(self, position: int) -> bool:
        return self._timing(position) is Timing.TIMED

    def origin(self, position: int) -> Origin:
        return Origin(self.nodes[position].source, self._timing(position))

    def _timing(self, position: int) -> Timing:
        if position < self.start:
            return Timing.BEFORE
        return Timing.AFTER if self.stop is not None and position >= self.stop else Timing.TIMED

    @cached_property
    def printed(self) -> list[int]:
        return list(dict.fromkeys(line.word for line in self.lines if isinstance(line, Reveal)))

    @cached_property
    def unread(self) -> list[int]:
        """They are computed all the same, since a benchmark may print nothing."""
        if not self.keeps_unread:
            return []
        read = {arg for node in self.nodes for arg in node.args}.union(self.printed)
        return [p for p, node in enumerate(self.nodes) if p not in read and node.op not in LEAVES]

    @cached_property
    def outputs(self) -> list[int]:
        return self.printed + self.unread[-_UNREAD_CHECKED:]

    @property
    def is_batched(self) -> bool:
        return any(node.period > 1 for node in self.nodes)


def _checked(period: int) -> int:
    if period > MOST_SLOTS:
        raise InputError(
            f"this value would cycle over {period:,} slots, and the limit is {MOST_SLOTS:,}. Use "
            "shorter lists, and give those that meet the same length."
        )
    return period
