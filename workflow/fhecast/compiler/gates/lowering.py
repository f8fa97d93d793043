"""Turns a circuit of words into a netlist."""

from __future__ import annotations

from functools import cache, partial

from fhecast.compiler.gates import units
from fhecast.compiler.gates.gates import Bits, Gates, Style
from fhecast.compiler.gates.netlist import Netlist, Unit
from fhecast.compiler.words.lanes import shortest_offset
from fhecast.ir.origins import Origin
from fhecast.ir.words import HALVES, RESIZINGS, Word, WordCircuit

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
    "reverse_bits": units.reverse_bits,
    "reverse_bytes": units.reverse_bytes,
    "shift_left": units.shift_left,
    "shift_right": units.shift_right,
    "shift_right_signed": units.shift_right_signed,
}


class Lowering:
    """It follows a circuit that grows. In a batch, each bit is a column of slots."""

    def __init__(self, circuit: WordCircuit, style: Style) -> None:
        self.circuit, self.netlist = circuit, Netlist(style)
        self._words: list[list[int]] = []
        self._opposites: dict[tuple[int, ...], list[int]] = {}
        self._wide: dict[tuple[object, ...], list[int]] = {}
        self.bits(len(circuit.nodes) - 1)

    def bits(self, word: int) -> list[int]:
        for position in range(len(self._words), word + 1):
            width = self.circuit.width(position)
            bits = self._computed(self.circuit.nodes[position], self.circuit.origin(position))
            self._words.append(bits[:width] + [0] * (width - len(bits)))
        return self._words[word]

    def keep_results(self) -> dict[int, list[int]]:
        """Drop the gates that the whole circuit does without, and give the bits of each output."""
        circuit = self.circuit
        self.netlist.keep(
            bit for word in circuit.outputs + circuit.unread for bit in self.bits(word)
        )
        return {word: self.bits(word) for word in circuit.outputs}

    def _computed(self, node: Word, origin: Origin) -> list[int]:
        netlist, width = self.netlist, node.bits or self.circuit.domain.bits
        operands = [self._words[arg] for arg in node.args]
        if node.op == "input":
            columns = (tuple([slot >> place & 1 for slot in node.slots]) for place in range(width))
            return list(map(netlist.input, columns))
        if node.op == "constant":
            return units.constant(node.slots[0], width)
        if node.op == "rotate":
            offset = shortest_offset(node)
            return (
                netlist.call(_rotation(offset), *operands, origin=origin) if offset else operands[0]
            )
        if node.op in RESIZINGS:
            (x,), fill = operands, operands[0][-1] if RESIZINGS[node.op] else 0
            places = range(node.offset, node.offset + width)
            return [0 if place < 0 else x[place] if place < len(x) else fill for place in places]
        if node.op == "mult_signed":
            return netlist.call(_signed_multiplier(width), *operands, origin=origin)
        if node.op in HALVES:
            whole, half = HALVES[node.op]
            if (whole, node.args) not in self._wide:
                self._wide[whole, node.args] = netlist.call(
                    getattr(units, whole), *operands, origin=origin
                )
            return self._wide[whole, node.args][half * width :]
        if node.op != "select":
            bits = netlist.call(_UNITS[node.op], *operands, origin=origin)
            return bits[width:] if node.op == "remainder" else bits
        if node.args in self._opposites:
            return self._opposites.pop(node.args)
        condition, yes, no = node.args
        bits = netlist.call(units.swap, operands[0][:1], *operands[1:], origin=origin)
        self._opposites[condition, no, yes] = bits[width:]
        return bits


@cache
def _signed_multiplier(width: int) -> Unit:
    return partial(units.multiply_signed, width=width)


@cache
def _rotation(offset: int) -> Unit:
    def rotate(gates: Gates, word: Bits) -> list[int]:
        return [gates.rotate(bit, offset) for bit in word]

    return rotate
