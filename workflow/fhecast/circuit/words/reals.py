"""Turns a word circuit on reals into a packed CKKS circuit."""

from __future__ import annotations

import numpy as np

from fhecast.circuit.graph import Circuit, Node, Vector
from fhecast.circuit.words.graph import WordCircuit
from fhecast.circuit.words.lanes import layout, shortest_offset

_Value = int | np.float64  # a node's position, or a public number


def to_packed(words: WordCircuit) -> tuple[Circuit, dict[str, Vector]]:
    """The circuit and its inputs. Its outputs are the word circuit's, then all that is unread."""
    places, circuit, inputs = layout(words), Circuit(shares=False), {}
    source = ""

    def emit(op: str, *args: int, number: float = 0) -> int:
        return circuit.add(Node(op, args, places.slots, float(number), source=source))

    def combined(op: str, x: _Value, y: _Value) -> _Value:
        if not isinstance(x, int):
            if not isinstance(y, int):
                return x - y if op == "sub" else x + y if op == "add" else x * y
            return combined("add", emit("negate", y), x) if op == "sub" else combined(op, y, x)
        if not isinstance(y, int):
            return emit(f"{op}_scalar", x, number=y)
        return emit("square", x) if op == "mult" and x == y else emit(op, x, y)

    values: list[_Value] = []
    for position, node in enumerate(words.nodes):
        operands, source = [values[arg] for arg in node.args], words.source_of(position)
        if node.op == "input":
            inputs[str(position)] = np.resize(places.spread(node.slots), places.slots)
            values.append(circuit.add_input(str(position), places.slots))
        elif node.op == "constant":
            values.append(np.float64(node.slots[0]))
        elif node.op == "select":
            condition, yes, no = operands
            values.append(
                combined("add", no, combined("mult", condition, combined("sub", yes, no)))
            )
        elif node.op == "rotate":
            offset = shortest_offset(node) % places.slots
            values.append(
                emit("rotate", int(operands[0]), number=offset) if offset else operands[0]
            )
        elif node.op == "negate":
            values.append(emit("negate", int(operands[0])))
        else:
            values.append(combined(node.op, *operands))
    circuit.outputs = [int(values[p]) for p in dict.fromkeys(words.outputs + words.unread)]
    return circuit, inputs
