"""Encrypted conditions that are neither 0 nor 1 on a program's inputs."""

from __future__ import annotations

import logging
from dataclasses import replace

from fhecast.compiler.words import clear
from fhecast.errors import InputError
from fhecast.ir.words import COMPARISONS, REAL, TRUTH, Reveal, WordCircuit


def warn_of_even_conditions(circuit: WordCircuit) -> None:
    """A choice between words tests the lowest bit, where C would take any value but zero."""
    sources: dict[int, list[str]] = {}
    for node in circuit.nodes:
        if node.op == "select" and circuit.nodes[node.args[0]].op not in COMPARISONS:
            sources.setdefault(node.args[0], []).append(node.source)
    found: dict[str, int] = {}
    needed = range(max(sources, default=-1) + 1)
    for position, slots in zip(needed, clear.each_value(circuit), strict=False):
        for source in sources.get(position, ()):
            if even := next((slot for slot in slots if slot and not slot & 1), 0):
                found.setdefault(source, even)
    for source, even in found.items():
        logging.getLogger("fhecast").warning(
            "%s: this condition is %d and counts as false, since ?: tests a word's lowest bit. "
            "Write (c != 0) for any value but zero, or (c & 1) for that bit.",
            source,
            even,
        )


def with_tested_conditions(circuit: WordCircuit) -> WordCircuit:
    """The same circuit, with each `truth` dropped or made a comparison, which is dear."""
    if not any(node.op == TRUTH for node in circuit.nodes):
        return circuit
    tested = replace(circuit, nodes=[])
    moved: list[int] = []
    begins: list[int] = []
    strays: list[float | None] = []  # a slot of each value that is neither 0 nor 1
    for node, slots in zip(circuit.nodes, clear.each_value(circuit), strict=True):
        begins.append(len(tested.nodes))
        strays.append(next((slot for slot in slots if slot not in (0, 1)), None))
        args = tuple([moved[arg] for arg in node.args])
        if node.op != TRUTH:
            tested.nodes.append(node._replace(args=args))
            moved.append(len(tested.nodes) - 1)
        elif (stray := strays[node.args[0]]) is None:
            moved.append(args[0])
        elif circuit.domain.kind == REAL:
            raise InputError(
                f"{node.source}: this condition is {stray!r}, and CKKS cannot test a real for "
                "zero. Make it 0 or 1, or use EncInt throughout."
            )
        else:
            zero, one = (tested.leaf("constant", (value,)) for value in (0, 1))
            is_zero = tested.apply("equal", *args, zero, source=node.source)
            moved.append(tested.apply("sub", one, is_zero, source=node.source))
    begins.append(len(tested.nodes))
    return replace(
        tested,
        lines=[
            line._replace(word=moved[line.word]) if isinstance(line, Reveal) else line
            for line in circuit.lines
        ],
        start=begins[circuit.start],
        stop=None if circuit.stop is None else begins[circuit.stop],
    )
