"""The plan that runs a trace word by word, for a backend that computes on plain numbers."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from fhecast.ir.graph import Vector
from fhecast.ir.plan import Plan
from fhecast.ir.steps import WordStep
from fhecast.ir.typed.operations import function_of
from fhecast.ir.typed.trace import Node, Trace
from fhecast.ir.typed.types import WordType

_LEAF_STEPS = {"input": "encrypt", "constant": "encode"}
_HALF = 1 << 32


def word_plan(trace: Trace) -> Plan:
    """Of an unrolled trace."""
    steps: list[WordStep] = []
    made: dict[int, int] = {}

    def emit(op: str, args: tuple[int, ...], node: Node, value: int = 0, identity: int = 0) -> int:
        bits, is_signed = node.type.bits, node.type.is_signed
        steps.append(WordStep(op, args, bits, is_signed, node.places, value, identity, node.source))
        return len(steps) - 1

    live = [(position, trace.nodes[position]) for position in trace.live()]
    for position, node in live:
        if not node.args:
            made[position] = emit(_LEAF_STEPS[node.op], (), node, node.values[0], position)
    start = len(steps)
    for position, node in live:
        if node.args:
            made[position] = emit(node.op, tuple([made[a] for a in node.args]), node)
    stop = len(steps)
    outputs = [emit("decrypt", (made[p],), trace.nodes[p]) for p in trace.outputs]
    return Plan(steps, [], outputs, start, stop)


def word_function(step: WordStep) -> Callable[..., int | Vector]:
    """What a step does to plain words."""
    if step.op == "decrypt":
        return in_halves
    if not step.args:
        return lambda: step.value
    function, kind = function_of(step.op, step.places), WordType("", step.bits, step.is_signed)
    low, mask = kind.low, kind.high - kind.low
    return lambda *operands: ((function(*operands) - low) & mask) + low


def in_halves(raw: int) -> Vector:
    """Floats hold each half exactly."""
    return np.array(divmod(raw, _HALF), dtype=float)


def from_halves(halves: Vector) -> int:
    return int(halves[0]) * _HALF + int(halves[1])
