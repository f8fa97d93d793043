"""Chooses a prime, or a word size, that holds the values of a program on integers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from fhecast.compiler.modular.comparisons import LARGEST_ORDERED_MODULUS
from fhecast.compiler.modular.primes import has_slots, slotted_prime
from fhecast.compiler.words import clear
from fhecast.errors import InputError, UnsupportedError
from fhecast.ir.backend.defaults import ANY_DEPTH
from fhecast.ir.parameters import MAX_PLAIN_MODULUS, MAX_WORD_BITS
from fhecast.ir.primes import is_prime, next_prime
from fhecast.ir.words import BINARY, COMPARISONS, INTEGER, Domain, WordCircuit

# From a residue or a word, back to the program's own value.
Decoder = Callable[[int], int]


class _Range(NamedTuple):
    """Of the values up to the operation at `source`."""

    low: int = 0
    high: int = 0
    difference: int = 0  # the largest between two compared values
    source: str = ""

    @property
    def span(self) -> int:
        """What a prime must exceed. Signed values lie about zero, as differences do."""
        values = 2 * max(self.high, -self.low) if self.low < 0 else self.high
        return max(values, 2 * self.difference, 2)

    @property
    def bits(self) -> int:
        if self.low < 0:
            return max(self.high, ~self.low).bit_length() + 1
        return self.high.bit_length() or 1


def require_bounded(circuit: WordCircuit) -> None:
    if (found := _growth(circuit)[-1]).bits > MAX_WORD_BITS:
        raise InputError(
            f"{found.source}: the values here outgrow {MAX_WORD_BITS} bits. Use smaller ones, or "
            "let them wrap with --plain-modulus or --word-bits."
        )


def least_modulus(circuit: WordCircuit) -> int:
    """At which none of its values wraps."""
    return _growth(circuit)[-1].span + 1


def as_residues(circuit: WordCircuit, reach: int) -> tuple[WordCircuit, Decoder]:
    """A program on unbounded integers, modulo a prime at which none of its values wraps.

    If that prime has slots, it has them up to the ring `reach`.
    """
    growth = _growth(circuit)
    found, ops = growth[-1], {node.op for node in circuit.nodes}
    largest = LARGEST_ORDERED_MODULUS if "less" in ops else MAX_PLAIN_MODULUS
    if next_prime(found.span + 1) > largest:
        first = next(each for each in growth if next_prime(each.span + 1) > largest)
        whose = "an order comparison takes" if "less" in ops else "BFV and BGV take"
        raise UnsupportedError(
            f"from {first.source} on, its values need a prime of up to "
            f"{next_prime(found.span + 1):,}, and {whose} at most {largest:,}. Use {ANY_DEPTH}, "
            "or let them wrap with --plain-modulus."
        )
    modulus = slotted_prime(found.span, reach)
    if ops & COMPARISONS or modulus > largest:
        # A comparison's cost grows with the prime. Slots in small rings alone would bar its depth.
        primes = filter(is_prime, count(found.span + 1))
        modulus = next(
            p for p in primes if not circuit.is_batched or has_slots(p) == has_slots(p, reach)
        )
    low = -(modulus // 2) if found.low < 0 else 0
    residues = replace(circuit, domain=Domain(INTEGER, modulus=modulus))
    return residues, lambda residue: low + (residue - low) % modulus


def as_words(circuit: WordCircuit) -> tuple[WordCircuit, Decoder]:
    """A program on integers in the narrowest words that hold its values."""
    found, modulus = _growth(circuit)[-1], circuit.domain.modulus

    def decoded(word: int) -> int:
        value = clear.signed(word, found.bits) if found.low < 0 else word
        return value % modulus if modulus else value

    less = "less_signed" if found.low < 0 else "less"
    nodes = [node._replace(op=less) if node.op == "less" else node for node in circuit.nodes]
    words = replace(circuit, domain=Domain(BINARY, found.bits), nodes=nodes)
    if modulus and (
        found.bits > MAX_WORD_BITS
        or clear.evaluate(circuit)
        != {word: tuple(map(decoded, slots)) for word, slots in clear.evaluate(words).items()}
    ):
        raise UnsupportedError(
            f"its answer rests on arithmetic modulo {modulus}, which words of up to "
            f"{MAX_WORD_BITS} bits do not give. Pass --word-bits to let them wrap, or use BFV or "
            "BGV."
        )
    return words, decoded


def _growth(circuit: WordCircuit) -> list[_Range]:
    """Each widening of the range, over the unbounded integers, until it outgrows every word."""
    compared = {arg for node in circuit.nodes if node.op in COMPARISONS for arg in node.args}
    ends: dict[int, tuple[int, int]] = {}
    growth = [_Range()]
    for position, slots in enumerate(clear.each_value(circuit, Domain(INTEGER))):
        node, least, most = circuit.nodes[position], min(slots), max(slots)
        low, high, difference, _ = growth[-1]
        if position in compared:
            ends[position] = least, most
        if node.op in COMPARISONS:
            x, y = (ends[arg] for arg in node.args)
            difference = max(difference, x[1] - y[0], y[1] - x[0])
        if least < low or most > high or difference > growth[-1].difference:
            growth.append(_Range(min(low, least), max(high, most), difference, node.source))
            if growth[-1].bits > MAX_WORD_BITS:
                break
    return growth
