"""Turns a circuit of words into a netlist."""

from __future__ import annotations

from functools import cache

from fhecast.circuit.boolean import units
from fhecast.circuit.boolean.gates import Bits, Gates, Style
from fhecast.circuit.boolean.netlist import Netlist, Unit
from fhecast.circuit.words.graph import WordCircuit
from fhecast.circuit.words.lanes import shortest_offset

_UNITS: dict[str, Unit] = {
    "add": units.add,
    "sub": units.subtract,
    "negate": units.negate,
    "mult": units.multiply,
    "divide": units.divide,
    "remainder": units.divide,
    "and": units.bitwise_and,
    "or": units.bitwise_or,
    "xor": units.bitwise_xor,
    "equal": units.equal,
    "less": units.less,
    "less_signed": units.less_signed,
    "shift_left": units.shift_left,
    "shift_right": units.shift_right,
    "shift_right_signed": units.shift_right_signed,
}


def to_netlist(circuit: WordCircuit, style: Style) -> tuple[Netlist, dict[int, list[int]]]:
    """The netlist, and the bits of each output. In a batch, each bit is a column of slots."""
    netlist, width = Netlist(style), circuit.domain.bits
    words: list[list[int]] = []
    opposites: dict[tuple[int, ...], list[int]] = {}
    for position, node in enumerate(circuit.nodes):
        operands, source = [words[arg] for arg in node.args], circuit.source_of(position)
        if node.op == "input":
            columns = (tuple([slot >> place & 1 for slot in node.slots]) for place in range(width))
            bits = list(map(netlist.input, columns))
        elif node.op == "constant":
            bits = units.constant(node.slots[0], width)
        elif node.op == "rotate":
            offset = shortest_offset(node)
            bits = (
                netlist.call(_rotation(offset), *operands, source=source) if offset else operands[0]
            )
        elif node.op == "select" and node.args in opposites:
            bits = opposites.pop(node.args)
        elif node.op == "select":
            condition, yes, no = node.args
            bits = netlist.call(units.swap, operands[0][:1], *operands[1:], source=source)
            opposites[condition, no, yes] = bits[width:]
        else:
            bits = netlist.call(_UNITS[node.op], *operands, source=source)
            bits = bits[width:] if node.op == "remainder" else bits
        words.append(bits[:width] + [0] * (width - len(bits)))
    netlist.keep(bit for position in circuit.outputs + circuit.unread for bit in words[position])
    return netlist, {position: words[position] for position in circuit.outputs}


@cache
def _rotation(offset: int) -> Unit:
    def rotate(gates: Gates, word: Bits) -> list[int]:
        return [gates.rotate(bit, offset) for bit in word]

    return rotate
