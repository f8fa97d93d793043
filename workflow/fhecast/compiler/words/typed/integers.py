"""Turns a trace of sums and products that never wrap into a circuit on integers modulo a prime."""

from __future__ import annotations

from functools import partial

from fhecast.compiler.modular.primes import slotted_prime
from fhecast.compiler.words.typed.binary import sum_of_lanes
from fhecast.ir.parameters import MAX_LOG_N, MAX_PLAIN_MODULUS
from fhecast.ir.typed.trace import Node, Trace
from fhecast.ir.words import INTEGER, LEAVES, Domain, Reveal, WordCircuit

_RING_OPERATIONS = LEAVES | {"add", "sub", "negate", "rotate", "sum"}


def plain_modulus(trace: Trace, log_n: int | None = None) -> int | None:
    """The least prime that tells every output's values apart. None if the trace needs bits."""
    if not all(_is_polynomial(trace.nodes[position]) for position in trace.live()):
        return None
    prime = slotted_prime(spread(trace), max(log_n or 0, MAX_LOG_N - 1))
    return prime if prime <= MAX_PLAIN_MODULUS else None


def spread(trace: Trace) -> int:
    """The widest of its outputs' ranges."""
    return max(high - low for low, high in (trace.nodes[p].span for p in trace.outputs))


def to_integers(trace: Trace, modulus: int) -> WordCircuit:
    """It has a line for each output."""
    circuit = WordCircuit(Domain(INTEGER, modulus=modulus), keeps_unread=False)
    words: dict[int, int] = {}
    for position in trace.live():
        node = trace.nodes[position]
        args, apply = [words[arg] for arg in node.args], partial(circuit.apply, source=node.source)
        if node.op in LEAVES:
            word = circuit.leaf(node.op, tuple([value % modulus for value in node.values]))
        elif node.op == "sum":
            word = sum_of_lanes(args[0], trace.nodes[node.args[0]].lanes, apply)
        elif node.op == "scale":
            word = apply("mult", *args, circuit.leaf("constant", (pow(2, node.places, modulus),)))
        else:
            word = apply(node.op, *args, offset=node.offset)
        words[position] = word
    circuit.lines = [Reveal(words[p], trace.nodes[p].lanes, True) for p in trace.outputs]
    return circuit


def _is_polynomial(node: Node) -> bool:
    is_exact = {"mult": node.places == 0, "scale": node.places >= 0}
    return not node.may_wrap and is_exact.get(node.op, node.op in _RING_OPERATIONS)
