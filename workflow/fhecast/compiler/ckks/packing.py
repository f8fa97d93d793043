"""Lays vectors out in slots, so that every rotation left in the circuit is the library's own.

A vector is padded to a power of two by starting over, and that period repeats across the slots.
The padding always mirrors real elements, so it stays inside any polynomial's domain.
"""

from functools import cache

import numpy as np

from fhecast.ir.graph import Circuit, Node, Vector
from fhecast.ir.operations import PLAIN_OPERATIONS


def period_of(length: int) -> int:
    return 1 << (length - 1).bit_length()


def padded(values: Vector) -> Vector:
    period = period_of(len(values))
    return values if len(values) == period else np.resize(values, period)


def pack(circuit: Circuit) -> Circuit:
    """The live part of the circuit on padded vectors, with sums written out as rotations."""
    packed = Circuit()
    moved: dict[int, int] = {}
    for name, position in circuit.inputs.items():
        moved[position] = packed.add_input(name, period_of(circuit.nodes[position].length))
    for position in circuit.live():
        node = circuit.nodes[position]
        if node.op != "input":
            args = tuple(moved[argument] for argument in node.args)
            moved[position] = _pack_node(packed, node._replace(args=args), circuit.constants)
    packed.outputs = [moved[position] for position in circuit.outputs]
    return packed


@cache
def _plateau(period: int) -> Vector:
    return np.repeat([0.0, 1.0, 0.0], period)


def _mask(period: int, start: int, stop: int) -> Vector:
    """Ones from `start` to `stop`, one of which is an end. As views, masks share their memory."""
    first = period - start if start else 2 * period - stop
    return _plateau(period)[first : first + period]


def _pack_node(packed: Circuit, node: Node, constants: list[Vector]) -> int:
    length, period = node.length, period_of(node.length)

    def emit(op: str, *args: int, offset: int = 0, constant: int = -1) -> int:
        return packed.add(
            Node(op, args, period, offset=offset, constant=constant, source=node.source)
        )

    def rotated(value: int, offset: int) -> int:
        return emit("rotate", value, offset=offset % period)

    def masked(value: int, start: int, stop: int) -> int:
        return emit("mult_plain", value, constant=packed.add_constant(_mask(period, start, stop)))

    if node.op == "sum":
        total = node.args[0] if length == period else masked(node.args[0], 0, length)
        for bit in range(period.bit_length() - 1):
            total = emit("add", total, rotated(total, 1 << bit))
        return total
    if node.op == "rotate" and length != period:
        offset = node.offset
        ahead = masked(rotated(node.args[0], offset), 0, period - offset)
        wrapped = masked(rotated(node.args[0], offset - length), period - offset, period)
        return emit("add", ahead, wrapped)
    if node.constant >= 0:
        values = constants[node.constant]
        values = padded(values) if node.op in PLAIN_OPERATIONS else values
        node = node._replace(constant=packed.add_constant(values))
    return packed.add(node._replace(length=period))
