"""Turns a trace into a circuit of binary words, each in the fewest bits that hold its span."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fhecast.ir.typed.operations import Span
from fhecast.ir.typed.trace import Node, Trace
from fhecast.ir.words import BINARY, Domain, Reveal, WordCircuit

_MODULAR = frozenset({"add", "sub", "negate", "and", "or", "xor"})


class _Value(NamedTuple):
    word: int
    span: Span


def to_binary(trace: Trace) -> WordCircuit:
    """It has a line for each output."""
    live = trace.live()
    widest = max(trace.nodes[position].span.bits for position in live)
    builder = _Builder(WordCircuit(Domain(BINARY, widest), keeps_unread=False), trace)
    values: dict[int, _Value] = {}
    for position in live:
        node = trace.nodes[position]
        builder.source = node.source
        word = builder.computed(node, [values[arg] for arg in node.args])
        values[position] = _Value(word, node.span)
    builder.circuit.lines = [
        Reveal(values[output].word, trace.nodes[output].lanes, True) for output in trace.outputs
    ]
    return builder.circuit


def sum_of_lanes(word: int, lanes: int, apply: Callable[..., int]) -> int:
    """In every lane. It doubles the run of lanes that is summed, and adds one where needed."""
    total, run = word, 1
    for digit in f"{lanes:b}"[1:]:
        total, run = apply("add", total, apply("rotate", total, offset=run)), 2 * run
        if digit == "1":
            total, run = apply("add", word, apply("rotate", total, offset=1)), run + 1
    return total


class _Builder:
    def __init__(self, circuit: WordCircuit, trace: Trace) -> None:
        self.circuit, self.source, self._trace = circuit, "", trace
        self._known: dict[tuple[object, ...], int] = {}

    def computed(self, node: Node, operands: list[_Value]) -> int:
        op, bits = node.op, node.span.bits
        if not operands:
            return self.circuit.leaf(op, tuple([v % (1 << bits) for v in node.values]), bits=bits)
        x, y = operands[0], operands[-1]
        if op in _MODULAR:
            return self._apply(op, *[self._resized(each, bits) for each in operands], bits=bits)
        if op == "select":
            yes, no = (self._resized(each, bits) for each in operands[1:])
            return self._apply(op, x.word, yes, no, bits=bits)
        if op in ("equal", "less"):
            both = x.span.joined(y.span)
            op = "less_signed" if op == "less" and both.is_signed else op
            return self._apply(op, self._resized(x, both.bits), self._resized(y, both.bits), bits=1)
        if op == "scale":
            return self._resized(x, bits, -node.places)
        if op == "abs":
            return self._negated_if(x, x, bits)
        if op == "mult":
            return self._product(x, y, bits, node.places)
        if op in ("divide", "remainder"):
            return self._divided(op, x, y, bits, node.places)
        if op == "rotate":
            return self._apply(op, x.word, bits=bits, offset=node.offset)
        if op == "sum":
            apply = partial(self._apply, bits=bits)
            return sum_of_lanes(
                self._resized(x, bits), self._trace.nodes[node.args[0]].lanes, apply
            )
        return self._shifted(op, x, y, bits)

    def _product(self, x: _Value, y: _Value, bits: int, places: int) -> int:
        signed = [self._resized(each, each.span.bits + (each.span.low >= 0)) for each in (x, y)]
        product = self._apply("mult_signed", *signed, bits=bits + places)
        return self._cut(product, bits, places)

    def _divided(self, op: str, x: _Value, y: _Value, bits: int, places: int) -> int:
        """With a positive divisor, the floor of a negative x is ~(~x // y)."""
        most, may_flip = x.span.magnitude << places, y.span.is_signed
        span = Span(-most, most) if may_flip else Span(x.span.low << places, x.span.high << places)
        scaled = _Value(self._resized(x, span.bits, -places), span)
        dividend = _Value(self._negated_if(y, scaled, span.bits), span)
        size = Span(0, y.span.magnitude)
        divisor = _Value(self._negated_if(y, y, size.bits), size)

        wide = max(span.bits, size.bits)
        flipped = self._apply(
            "xor", self._resized(dividend, wide), self._signs(dividend, wide), bits=wide
        )
        signs = self._signs(dividend, bits)
        part = self._cut(self._apply(op, flipped, divisor.word, bits=wide), bits)
        result = self._apply("xor", part, signs, bits=bits)
        if op == "remainder":
            owed = self._apply("and", self._resized(divisor, bits), signs, bits=bits)
            rest = _Value(self._apply("add", result, owed, bits=bits), Span(0, (1 << bits) - 1))
            result = self._negated_if(y, rest, bits)
        if not y.span.low <= 0 <= y.span.high:
            return result
        is_zero = self._apply("equal", y.word, self._zero(y.span.bits), bits=1)
        instead = self._resized(x, bits) if op == "remainder" else self._zero(bits)
        return self._apply("select", is_zero, instead, result, bits=bits)

    def _shifted(self, op: str, x: _Value, count: _Value, bits: int) -> int:
        wide = max(bits, x.span.bits, count.span.bits)
        op = "shift_right_signed" if op == "shift_right" and x.span.is_signed else op
        operands = self._resized(x, wide), self._resized(count, wide)
        return self._cut(self._apply(op, *operands, bits=wide), bits)

    def _negated_if(self, sign: _Value, x: _Value, bits: int) -> int:
        """-x is (x ^ -1) + 1, so one mask serves both cases."""
        word = self._resized(x, bits)
        if not sign.span.is_signed:
            return word
        signs = self._signs(sign, bits)
        one = self._cut(self._signs(sign, 1), bits)
        return self._apply("add", self._apply("xor", word, signs, bits=bits), one, bits=bits)

    def _signs(self, x: _Value, bits: int) -> int:
        """All ones if it is negative."""
        return self._resized(x, bits, x.span.bits - 1) if x.span.is_signed else self._zero(bits)

    def _zero(self, bits: int) -> int:
        return self.circuit.leaf("constant", (0,), bits=bits)

    def _resized(self, x: _Value, bits: int, offset: int = 0) -> int:
        return self._cut(x.word, bits, offset, x.span.is_signed)

    def _cut(self, word: int, bits: int, offset: int = 0, is_signed: bool = False) -> int:
        if not offset and bits == self.circuit.nodes[word].bits:
            return word
        op = "resize_signed" if is_signed else "resize"
        return self._apply(op, word, bits=bits, offset=offset)

    def _apply(self, op: str, *args: int, bits: int, offset: int = 0) -> int:
        key = op, args, bits, offset
        if key not in self._known:
            word = self.circuit.apply(op, *args, offset=offset, source=self.source, bits=bits)
            self._known[key] = word
        return self._known[key]
