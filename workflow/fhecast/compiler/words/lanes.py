"""Where a batch's slots go: into a ciphertext's slots, or each into a value of its own."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fhecast.errors import UnsupportedError
from fhecast.ir.graph import Vector
from fhecast.ir.words import LEAVES, Reveal, Slots, Word, WordCircuit

MOST_SIMULATED = 4_000_000


class Layout(NamedTuple):
    """Cycles are written out from slot `first`, which may be negative, over `slots` slots.

    A rotation spoils only the ends of that window, so none needs a mask.
    """

    slots: int
    first: int

    def spread(self, cycle: Slots) -> Vector:
        if len(cycle) == 1:
            return np.array(cycle, dtype=float)
        places = (np.arange(self.slots) - self.first) % self.slots + self.first
        return np.array(cycle, dtype=float)[places % len(cycle)]


def shortest_offset(node: Word) -> int:
    half = node.period // 2
    return (node.offset + half) % node.period - half


def layout(circuit: WordCircuit) -> Layout:
    """The fewest slots in which every output's first period stays right."""
    windows = {position: (0, circuit.nodes[position].period) for position in circuit.outputs}
    for position in reversed(range(len(circuit.nodes))):
        node = circuit.nodes[position]
        if position in windows and node.period.bit_count() > 1:
            shift = shortest_offset(node) if node.op == "rotate" else 0
            low, high = (end + shift for end in windows[position])
            for arg in node.args:
                known = windows.get(arg, (low, high))
                windows[arg] = min(low, known[0]), max(high, known[1])
    # A cycle whose length is a power of two divides the slots, and has no ends.
    uneven = [w for p, w in windows.items() if circuit.nodes[p].period.bit_count() > 1]
    first = min((low for low, _ in uneven), default=0)
    span = max((high - first for _, high in uneven), default=1)
    longest = max(node.period for node in circuit.nodes)
    return Layout(1 << (max(span, longest) - 1).bit_length(), first)


def one_slot_each(circuit: WordCircuit) -> tuple[WordCircuit, dict[int, list[int]]]:
    """The circuit for a library without slots, and for each output the node of each slot."""
    if not circuit.is_batched and not any(node.op == "rotate" for node in circuit.nodes):
        return circuit, {position: [position] for position in circuit.outputs}
    if (total := sum(node.period for node in circuit.nodes)) > MOST_SIMULATED:
        raise UnsupportedError(
            f"simulating its batches takes {total:,} operations, and the limit is "
            f"{MOST_SIMULATED:,}. Use BFV or BGV, with a prime that has slots, such as "
            "--plain-modulus 65537."
        )
    nodes: list[Word] = []
    lanes: list[list[int]] = []
    begins = []
    for node in circuit.nodes:
        begins.append(len(nodes))
        if node.op == "rotate":
            cut = node.offset % node.period
            lanes.append(lanes[node.args[0]][cut:] + lanes[node.args[0]][:cut])
            continue
        lanes.append(list(range(len(nodes), len(nodes) + node.period)))
        for lane in range(node.period):
            args = tuple(lanes[arg][lane % len(lanes[arg])] for arg in node.args)
            slots = node.slots[lane : lane + 1] if node.op in LEAVES else ()
            nodes.append(node._replace(args=args, slots=slots, period=1))
    begins.append(len(nodes))
    outputs = {position: lanes[position] for position in circuit.outputs}
    lines: list[str | Reveal] = [Reveal(w, 1, True) for each in outputs.values() for w in each]
    stop = None if circuit.stop is None else begins[circuit.stop]
    return replace(
        circuit, nodes=nodes, lines=lines, start=begins[circuit.start], stop=stop
    ), outputs
