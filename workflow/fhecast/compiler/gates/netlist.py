"""A netlist made of calls to units. Each unit's gates are held once, however often it is used."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fhecast.compiler.gates.gates import Bits, Gate, Gates, Style
from fhecast.ir.origins import NOWHERE, Origin

Unit = Callable[..., list[int]]


class _Needed(NamedTuple):
    gates: list[int]  # the wires that they drive
    inputs: list[int]


class _Subcircuit:
    """A unit for one pattern of constant and repeated bits in its operands."""

    def __init__(self, unit: Unit, pattern: Iterable[Bits], inputs: int, style: Style) -> None:
        builder = Gates(inputs, style)
        self.outputs = unit(builder, *pattern)
        self.inputs, self.gates = inputs, builder.gates
        self.driven = sorted({bit >> 1 for bit in self.outputs if bit >> 1 > inputs})
        self._needed: dict[tuple[int, ...], _Needed] = {}

    def needed_for(self, wires: tuple[int, ...]) -> _Needed:
        if wires not in self._needed:
            live = set(wires)
            for wire in range(max(wires), self.inputs, -1):
                if wire in live:
                    live.update(bit >> 1 for bit in self.gates[wire - self.inputs - 1].operands)
            ordered = sorted(live)
            inputs = [wire for wire in ordered if wire <= self.inputs]
            self._needed[wires] = _Needed(ordered[len(inputs) :], inputs)
        return self._needed[wires]


class _Call(NamedTuple):
    subcircuit: _Subcircuit
    operands: tuple[int, ...]  # the netlist's bit for each of its wires, from wire 0
    shift: int  # from its gates' wires to the netlist's
    origin: Origin

    def outer(self, bit: int) -> int:
        wire = bit >> 1
        return (
            self.operands[wire] ^ (bit & 1) if wire < len(self.operands) else bit + 2 * self.shift
        )

    def gate(self, wire: int) -> Gate:
        kind, operands, offset = self.subcircuit.gates[wire - self.subcircuit.inputs - 1]
        return Gate(kind, tuple(map(self.outer, operands)), offset)


class Netlist:
    def __init__(self, style: Style) -> None:
        self.style = style
        self.inputs: dict[int, tuple[int, ...]] = {}  # each input wire's bit in each slot
        self._wires = 0
        self._calls: list[_Call] = []
        self._subcircuits: dict[tuple[object, ...], _Subcircuit] = {}
        self._live: list[tuple[_Call, _Needed]] = []

    def input(self, slots: tuple[int, ...]) -> int:
        self._wires += 1
        self.inputs[self._wires] = slots
        return 2 * self._wires

    def call(self, unit: Unit, *words: Bits, origin: Origin = NOWHERE) -> list[int]:
        inner, operands = {0: 0, 1: 1}, [0]
        for word in words:
            for bit in word:
                if bit not in inner:
                    inner[bit], inner[bit ^ 1] = 2 * len(operands), 2 * len(operands) + 1
                    operands.append(bit)
        pattern = tuple(tuple([inner[bit] for bit in word]) for word in words)
        subcircuit = self._subcircuits.get((unit, pattern))
        if subcircuit is None:
            subcircuit = _Subcircuit(unit, pattern, len(operands) - 1, self.style)
            self._subcircuits[unit, pattern] = subcircuit
        call = _Call(subcircuit, tuple(operands), self._wires - subcircuit.inputs, origin)
        self._wires += len(subcircuit.gates)
        if subcircuit.gates:
            self._calls.append(call)
        return list(map(call.outer, subcircuit.outputs))

    def gate(self, wire: int) -> Gate:
        """The one that drives the wire."""
        call = self._call_of(wire)
        return call.gate(wire - call.shift)

    def origin(self, wire: int) -> Origin:
        return self._call_of(wire).origin

    def _call_of(self, wire: int) -> _Call:
        after = bisect_left(self._calls, wire, key=lambda call: call.shift + call.subcircuit.inputs)
        return self._calls[after - 1]

    def keep(self, bits: Iterable[int]) -> None:
        """Drop the gates and inputs that none of these bits depends on."""
        live = {bit >> 1 for bit in bits}
        for call in reversed(self._calls):
            if wires := tuple([w for w in call.subcircuit.driven if w + call.shift in live]):
                needed = call.subcircuit.needed_for(wires)
                live.difference_update([wire + call.shift for wire in wires])
                live.update([call.operands[wire] >> 1 for wire in needed.inputs])
                self._live.append((call, needed))
        self._live.reverse()
        self.inputs = {wire: slots for wire, slots in self.inputs.items() if wire in live}

    def counts(self) -> Iterator[tuple[Origin, int]]:
        """The origin and the number of gates of each call that is kept."""
        return ((call.origin, len(needed.gates)) for call, needed in self._live)

    def gates(self) -> Iterator[tuple[int, Gate, Origin]]:
        """Each gate that is kept, with the wire that it drives and its origin."""
        for call, needed in self._live:
            # As `call.gate` does, but quickly enough for a million.
            subcircuit, _, shift, origin = call
            given = [operand ^ negated for operand in call.operands for negated in (0, 1)]
            gates, first, own = subcircuit.gates, subcircuit.inputs + 1, len(given)
            for wire in needed.gates:
                kind, operands, offset = gates[wire - first]
                bits = tuple([given[bit] if bit < own else bit + 2 * shift for bit in operands])
                yield wire + shift, Gate(kind, bits, offset), origin
