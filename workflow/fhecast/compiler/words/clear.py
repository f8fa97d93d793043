"""The cleartext interpreter of word circuits, and the text that a program prints."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from fhecast.ir.words import (
    BINARY,
    LEAVES,
    REAL,
    RESIZINGS,
    TRUTH,
    Domain,
    Reveal,
    Slots,
    Word,
    WordCircuit,
)

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mult": operator.mul,
    "negate": operator.neg,
    "select": lambda condition, yes, no: no + condition * (yes - no),
    "equal": lambda x, y: int(x == y),
    "less": lambda x, y: int(x < y),
    TRUTH: lambda x: int(x != 0),
}


def each_value(circuit: WordCircuit, domain: Domain | None = None) -> Iterator[Slots]:
    """One period of every node, in order."""
    domain = domain or circuit.domain
    functions = functions_of(domain)
    modulus = 1 << domain.bits if domain.kind == BINARY else domain.modulus
    last_use = {arg: position for position, node in enumerate(circuit.nodes) for arg in node.args}
    values: dict[int, Slots] = {}
    for position, node in enumerate(circuit.nodes):
        if node.op in LEAVES:
            value = node.slots
        elif node.op == "rotate":
            cut = node.offset % node.period
            value = values[node.args[0]][cut:] + values[node.args[0]][:cut]
        else:
            operands = [values[arg] * (node.period // len(values[arg])) for arg in node.args]
            function = _at_own_widths(circuit, node) if node.bits else functions[node.op]
            value = tuple(map(function, *operands))
        wrap = 1 << node.bits if node.bits else modulus
        value = tuple([slot % wrap for slot in value]) if wrap else value
        if position in last_use:
            values[position] = value
        for arg in node.args:
            if last_use[arg] == position:
                values.pop(arg, None)
        yield value


def _at_own_widths(circuit: WordCircuit, node: Word) -> Callable[..., Any]:
    first, last = circuit.width(node.args[0]), circuit.width(node.args[-1])
    if node.op == "mult_signed":
        return lambda x, y: signed(x, first) * signed(y, last)
    if node.op in RESIZINGS:
        up, down = max(-node.offset, 0), max(node.offset, 0)
        return lambda x: (signed(x, first) if RESIZINGS[node.op] else x) << up >> down
    return functions_of(Domain(BINARY, first))[node.op]


def evaluate(circuit: WordCircuit) -> dict[int, Slots]:
    """The values of its outputs."""
    wanted = set(circuit.outputs)
    return {p: value for p, value in enumerate(each_value(circuit)) if p in wanted}


def printed_lines(
    circuit: WordCircuit, values: Mapping[int, Slots], as_bits: bool = False
) -> list[str]:
    def text(slot: Any, line: Reveal) -> str:
        if circuit.domain.kind == REAL and not line.is_whole:
            return number_text(slot + 0.0)
        return f"{slot:0{circuit.domain.bits}b}" if as_bits else str(round(slot))

    def shown(line: Reveal) -> str:
        slots = values[line.word]
        return " ".join(text(slots[i % len(slots)], line) for i in range(line.count_of_slots))

    return [shown(line) if isinstance(line, Reveal) else line for line in circuit.lines]


def number_text(value: float) -> str:
    """Six significant digits, as C++ prints a double."""
    return f"{value:g}" if isinstance(value, float) else str(int(value))


def signed(word: int, bits: int) -> int:
    return word - ((word >> (bits - 1) & 1) << bits)


@cache
def functions_of(domain: Domain) -> dict[str, Callable[..., Any]]:
    bits, modulus = domain.bits, domain.modulus
    if domain.kind != BINARY:
        negative = {"less": lambda x, y: int((x - y) % modulus > modulus // 2)} if modulus else {}
        return _ARITHMETIC | negative
    return _ARITHMETIC | {
        "select": lambda condition, yes, no: yes if condition & 1 else no,
        "less_signed": lambda x, y: int(signed(x, bits) < signed(y, bits)),
        "divide": lambda x, y: x // y if y else -1,
        "remainder": lambda x, y: x % y if y else x,
        "and": operator.and_,
        "or": operator.or_,
        "xor": operator.xor,
        "add_with_carry": lambda x, y, carry: x + y + (carry & 1),
        "carry": lambda x, y, carry: (x + y + (carry & 1)) >> bits,
        **dict.fromkeys(["mult_low", "mult_low_signed"], operator.mul),
        "mult_high": lambda x, y: x * y >> bits,
        "mult_high_signed": lambda x, y: signed(x, bits) * signed(y, bits) >> bits,
        "reverse_bits": lambda x: int(f"{x:0{bits}b}"[::-1], 2),
        "reverse_bytes": lambda x: int.from_bytes(x.to_bytes(bits // 8, "big"), "little"),
        "shift_left": lambda x, places: x << min(places, bits),
        "shift_right": lambda x, places: x >> min(places, bits),
        "shift_right_signed": lambda x, places: signed(x, bits) >> min(places, bits),
    }
