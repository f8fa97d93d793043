"""Turns integers, or the gates on words, into arithmetic modulo a prime."""

from __future__ import annotations

from fhecast.compiler.gates.gates import PACKED, Gate
from fhecast.compiler.gates.lowering import Lowering
from fhecast.compiler.modular import comparisons
from fhecast.compiler.modular.arithmetic import Arithmetic, Public, Value
from fhecast.compiler.words.lanes import Layout, shortest_offset
from fhecast.compiler.words.lowered import Piece
from fhecast.errors import UnsupportedError
from fhecast.ir.backend.defaults import ANY_DEPTH
from fhecast.ir.words import BINARY, WordCircuit

MOST_OPERATIONS = 1_000_000


def translate(circuit: WordCircuit, layout: Layout, modulus: int) -> tuple[Arithmetic, list[Piece]]:
    graph = Arithmetic(modulus)
    outputs = (_bits if circuit.domain.kind == BINARY else _integers)(circuit, layout, graph)
    graph.outputs = list(map(graph.ciphertext, outputs.values()))
    return graph, list(outputs)


def _integers(circuit: WordCircuit, layout: Layout, graph: Arithmetic) -> dict[Piece, Value]:
    values: list[Value] = []
    ends = set(circuit.outputs + circuit.unread)
    for position, node in enumerate(circuit.nodes):
        operands, graph.origin = [values[arg] for arg in node.args], circuit.origin(position)
        if node.op == "input":
            values.append(graph.input(layout.spread(tuple(x % graph.modulus for x in node.slots))))
        elif node.op == "constant":
            values.append(graph.public(node.slots[0]))
        elif node.op == "rotate":
            values.append(graph.rotate(operands[0], shortest_offset(node)))
        elif node.op == "equal":
            values.append(comparisons.is_zero(graph, graph.sub(*operands)))
        elif node.op == "less":
            values.append(comparisons.is_negative(graph, graph.sub(*operands)))
        else:
            values.append(getattr(graph, node.op)(*operands))
        if position in ends:
            values[-1] = graph.ciphertext(values[-1])
        require_at_most(len(graph.nodes))
    return {Piece(word): values[word] for word in circuit.outputs}


def _bits(circuit: WordCircuit, layout: Layout, graph: Arithmetic) -> dict[Piece, Value]:
    lowering = Lowering(circuit, PACKED)
    netlist, words = lowering.netlist, lowering.keep_results()
    require_at_most(sum(count for _, count in netlist.counts()))
    values: dict[int, Value] = {0: Public(0)}
    values |= {2 * wire: graph.input(layout.spread(bits)) for wire, bits in netlist.inputs.items()}

    def value(bit: int) -> Value:
        if bit not in values:
            values[bit] = graph.complement(values[bit ^ 1])
        return values[bit]

    for wire, gate, graph.origin in netlist.gates():
        values[2 * wire] = _gate(graph, gate, list(map(value, gate.operands)))
    return {
        Piece(word, place, 1): value(bit)
        for word, bits in words.items()
        for place, bit in enumerate(bits)
    }


def _gate(graph: Arithmetic, gate: Gate, operands: list[Value]) -> Value:
    if gate.kind == "rotate":
        return graph.rotate(operands[0], gate.offset)
    if gate.kind == "select":
        return graph.select(*operands)
    if gate.kind == "and":
        return graph.mult(*operands)
    if graph.modulus == 2:
        return graph.add(*operands)
    difference = graph.sub(*operands)
    return graph.mult(difference, difference)


def require_at_most(operations: int) -> None:
    if operations > MOST_OPERATIONS:
        raise UnsupportedError(
            f"it takes over {MOST_OPERATIONS:,} operations, which is the limit. Use {ANY_DEPTH}."
        )
