"""The plan that runs a trace word by word, for a backend that computes on plain numbers.

A step's constant holds its type's bits and sign, then a leaf's value in halves that floats hold.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from fhecast.ir.graph import Vector
from fhecast.ir.plan import Plan, Step
from fhecast.ir.typed.operations import function_of
from fhecast.ir.typed.trace import Node, Trace
from fhecast.ir.typed.types import Int, UInt, WordType

_LEAF_STEPS = {"input": "encrypt", "constant": "encode"}
_HALF = 1 << 32


def word_plan(trace: Trace) -> Plan:
    """Of an unrolled trace."""
    constants: dict[tuple[int, ...], int] = {}
    steps: list[Step] = []
    made: dict[int, int] = {}

    def emit(op: str, args: tuple[int, ...], node: Node, number: int) -> int:
        halves = divmod(node.values[0], _HALF) if node.values else ()
        constant = constants.setdefault(
            (node.type.bits, node.type.is_signed, *halves), len(constants)
        )
        steps.append(Step(op, args, 0, 0, number=number, constant=constant, source=node.source))
        return len(steps) - 1

    live = [(position, trace.nodes[position]) for position in trace.live()]
    for position, node in live:
        if not node.args:
            # The number keeps equal values apart, as two secret inputs would be.
            made[position] = emit(_LEAF_STEPS[node.op], (), node, position)
    start = len(steps)
    for position, node in live:
        if node.args:
            made[position] = emit(node.op, tuple([made[a] for a in node.args]), node, node.number)
    stop = len(steps)
    outputs = [emit("decrypt", (made[p],), trace.nodes[p], 0) for p in trace.outputs]
    return Plan(steps, [np.array(each, dtype=float) for each in constants], outputs, start, stop)


def type_of(step: Step, plan: Plan) -> WordType:
    bits, is_signed = plan.constants[step.constant][:2]
    return (Int if is_signed else UInt)(int(bits))


def word_function(step: Step, plan: Plan) -> Callable[..., int | Vector]:
    """What a step does to plain words."""
    if step.op == "decrypt":
        return in_halves
    if not step.args:
        value = from_halves(plan.constants[step.constant][2:])
        return lambda: value
    function, kind = function_of(step.op, int(step.number)), type_of(step, plan)
    low, mask = kind.low, kind.high - kind.low
    return lambda *operands: ((function(*operands) - low) & mask) + low


def in_halves(raw: int) -> Vector:
    return np.array(divmod(raw, _HALF), dtype=float)


def from_halves(halves: Vector) -> int:
    return int(halves[0]) * _HALF + int(halves[1])
