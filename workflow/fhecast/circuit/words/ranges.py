"""Chooses a prime, or a word size, from the values that a program on integers meets."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from fhecast.circuit.errors import UnsupportedError
from fhecast.circuit.parameters import MAX_WORD_BITS, next_prime
from fhecast.circuit.words import clear
from fhecast.circuit.words.graph import BINARY, COMPARISONS, INTEGER, Domain, WordCircuit

DEFAULT_MODULUS = 65537


class _Range(NamedTuple):
    low: int
    high: int
    difference: int  # the largest between two compared values


def default_modulus(circuit: WordCircuit) -> int:
    """A comparison's cost grows with the prime, so a program that compares gets a small one."""
    found = _range(circuit) if any(node.op in COMPARISONS for node in circuit.nodes) else None
    if found is None:
        return DEFAULT_MODULUS
    span = 2 * max(found.high, -found.low) if found.low < 0 else found.high
    return next_prime(min(max(span, 2 * found.difference, 2) + 1, DEFAULT_MODULUS))


def as_words(circuit: WordCircuit) -> tuple[WordCircuit, bool]:
    """A program on integers in the narrowest words that hold its values, and if they are signed."""
    found = _range(circuit)
    if found is not None:
        is_signed = found.low < 0
        bits = max(found.high.bit_length(), (~found.low).bit_length() * is_signed, 1) + is_signed
        less = "less_signed" if is_signed else "less"
        nodes = [node._replace(op=less) if node.op == "less" else node for node in circuit.nodes]
        words = replace(circuit, domain=Domain(BINARY, bits), nodes=nodes)
        residues = {
            position: tuple(as_residue(slot, bits, is_signed, circuit.domain) for slot in slots)
            for position, slots in clear.evaluate(words).items()
        }
        if bits <= MAX_WORD_BITS and residues == clear.evaluate(circuit):
            return words, is_signed
    raise UnsupportedError(
        f"its answer rests on arithmetic modulo {circuit.domain.modulus}, which words of up to "
        f"{MAX_WORD_BITS} bits do not give. Pass --word-bits to let them wrap, or use BFV or BGV."
    )


def as_residue(word: int, bits: int, is_signed: bool, domain: Domain) -> int:
    return (clear.signed(word, bits) if is_signed else word) % domain.modulus


def _range(circuit: WordCircuit) -> _Range | None:
    """Over the unbounded integers. None once a value outgrows every word."""
    compared = {arg for node in circuit.nodes if node.op in COMPARISONS for arg in node.args}
    ends: dict[int, tuple[int, int]] = {}
    low = high = difference = 0
    for position, slots in enumerate(clear.each_value(circuit, Domain(INTEGER))):
        node, least, most = circuit.nodes[position], min(slots), max(slots)
        low, high = min(low, least), max(high, most)
        if max(high, -low) >> MAX_WORD_BITS:
            return None
        if position in compared:
            ends[position] = least, most
        if node.op in COMPARISONS:
            x, y = (ends[arg] for arg in node.args)
            difference = max(difference, x[1] - y[0], y[1] - x[0])
    return _Range(low, high, difference)
