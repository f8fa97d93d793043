"""The Boolean units, at any width. Each takes words of bits and gives one flat list of bits."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from fhecast.compiler.gates.gates import Bits, Gates

_Item = TypeVar("_Item")
# What a run of positions does to a carry. See `_joined`.
_Span = tuple[int, int]


def inverted(x: Bits) -> list[int]:
    return [bit ^ 1 for bit in x]


def constant(value: int, width: int) -> list[int]:
    return [value >> place & 1 for place in range(width)]


def bitwise_and(gates: Gates, x: Bits, y: Bits) -> list[int]:
    return list(map(gates.and_, x, y))


def bitwise_or(gates: Gates, x: Bits, y: Bits) -> list[int]:
    return list(map(gates.or_, x, y))


def bitwise_xor(gates: Gates, x: Bits, y: Bits) -> list[int]:
    return list(map(gates.xor, x, y))


def add(gates: Gates, x: Bits, y: Bits, carry: Bits = (0,)) -> list[int]:
    """The sum, then the carry out."""
    carries = _carries(gates, x, y, carry[0])
    sums = [gates.xor(gates.xor(a, b), c) for a, b, c in zip(x, y, carries, strict=False)]
    return [*sums, carries[-1]]


def subtract(gates: Gates, x: Bits, y: Bits, carry: Bits = (1,)) -> list[int]:
    """The difference, then a carry that is set unless it borrowed."""
    return add(gates, x, inverted(y), carry)


def negate(gates: Gates, x: Bits) -> list[int]:
    return subtract(gates, [0] * len(x), x)[:-1]


def less(gates: Gates, x: Bits, y: Bits) -> list[int]:
    return [_carries(gates, inverted(x), y, 0)[-1]]


def less_signed(gates: Gates, x: Bits, y: Bits) -> list[int]:
    return less(gates, [*x[:-1], x[-1] ^ 1], [*y[:-1], y[-1] ^ 1])


def equal(gates: Gates, x: Bits, y: Bits) -> list[int]:
    return [_tree(gates.and_, inverted(bitwise_xor(gates, x, y)))]


def select(gates: Gates, condition: Bits, yes: Bits, no: Bits) -> list[int]:
    return [gates.select(condition[0], a, b) for a, b in zip(yes, no, strict=True)]


def swap(gates: Gates, condition: Bits, yes: Bits, no: Bits) -> list[int]:
    """Both selections, which share their gates."""
    return select(gates, condition, yes, no) + select(gates, condition, no, yes)


def multiply(gates: Gates, x: Bits, y: Bits) -> list[int]:
    """As wide as its operands."""
    columns: list[list[int]] = [[] for _ in range(len(x) + 1)]
    for place in range(len(x)):
        products = Counter(gates.and_(x[i], y[place - i]) for i in range(place + 1))
        # A square has each product twice, which is once in the next column.
        for bit, count in products.items():
            columns[place] += [bit] * (count % 2)
            columns[place + 1] += [bit] * (count // 2)
    return _sum_of_columns(gates, columns)


def multiply_signed(gates: Gates, x: Bits, y: Bits, width: int) -> list[int]:
    """Of operands of any widths. A bit with a negative weight is inverted, and a number added.

    Each bit's weights are gathered first, so squares and constant factors take the fewest adders.
    """
    weights: Counter[int] = Counter()
    for i, a in enumerate(x):
        for j, b in enumerate(y[: max(width - i, 0)]):
            is_negative = (i == len(x) - 1) != (j == len(y) - 1)
            weights[gates.and_(a, b)] += (-1 if is_negative else 1) << (i + j)
    number = weights.pop(1, 0)
    weights.pop(0, None)
    columns: list[list[int]] = [[] for _ in range(width + 1)]
    for bit, weight in weights.items():
        for place, is_negative in _signed_digits(weight, width):
            columns[place].append(bit ^ is_negative)
            number -= is_negative << place
    for column, bit in zip(columns, constant(number, width), strict=False):
        column.append(bit)
    return _sum_of_columns(gates, columns)


def _signed_digits(number: int, width: int) -> Iterator[tuple[int, bool]]:
    """The place of each digit of its non-adjacent form, and whether that digit is -1."""
    for place in range(width):
        if number & 1:
            is_negative = bool(number & 2)
            yield place, is_negative
            number += 1 if is_negative else -1
        number >>= 1


def wide_sum(gates: Gates, x: Bits, y: Bits, carry: Bits) -> list[int]:
    return add(gates, x, y, carry[:1])


def wide_product(gates: Gates, x: Bits, y: Bits) -> list[int]:
    return multiply(gates, [*x, *[0] * len(x)], [*y, *[0] * len(y)])


def signed_product(gates: Gates, x: Bits, y: Bits) -> list[int]:
    """By Baugh and Wooley: the products with one sign bit are inverted, and two ones are added."""
    top = len(x) - 1
    columns: list[list[int]] = [[] for _ in range(2 * len(x) + 1)]
    for i, a in enumerate(x):
        for j, b in enumerate(y):
            columns[i + j].append(gates.and_(a, b) ^ ((i == top) != (j == top)))
    columns[len(x)].append(1)
    columns[2 * top + 1].append(1)
    return _sum_of_columns(gates, columns)


def reverse_bits(gates: Gates, x: Bits) -> list[int]:
    return list(x[::-1])


def reverse_bytes(gates: Gates, x: Bits) -> list[int]:
    return [bit for first in range(0, len(x), 8)[::-1] for bit in x[first : first + 8]]


def divide(gates: Gates, x: Bits, y: Bits) -> list[int]:
    """The unsigned quotient, then the remainder. Dividing by zero gives all ones, and `x`.

    A narrower `y` keeps the remainder, and so each subtraction, as narrow.
    """
    width, kept = len(x), len(y)
    y = [*y, *[0] * (width - kept)]
    fits = [1] * (width + 1)  # whether `y` fits in so many bits
    for place in reversed(range(width)):
        fits[place] = gates.and_(fits[place + 1], y[place] ^ 1)
    quotient: list[int] = []
    rest: list[int] = []
    for bit in reversed(x):
        rest = [bit, *rest[:kept]]
        borrows = _carries(gates, inverted(rest), y[: len(rest)], 0)
        goes = gates.and_(borrows[-1] ^ 1, fits[len(rest)])
        flips = [gates.and_(goes, gates.xor(*pair)) for pair in zip(y, borrows[:-1], strict=False)]
        rest = bitwise_xor(gates, rest, flips)
        quotient.insert(0, goes)
    return quotient + rest


def shift_left(gates: Gates, x: Bits, places: Bits) -> list[int]:
    return _shifted_down(gates, x[::-1], places, 0)[::-1]


def shift_right(gates: Gates, x: Bits, places: Bits) -> list[int]:
    return _shifted_down(gates, x, places, 0)


def shift_right_signed(gates: Gates, x: Bits, places: Bits) -> list[int]:
    return _shifted_down(gates, x, places, x[-1])


def _shifted_down(gates: Gates, x: Bits, places: Bits, fill: int) -> list[int]:
    stages = (len(x) - 1).bit_length()
    for stage, bit in enumerate(places[:stages]):
        x = select(gates, [bit], [*x[1 << stage :], *[fill] * (1 << stage)], x)
    is_too_far = _tree(gates.or_, [0, *places[stages:]])
    return select(gates, [is_too_far], [fill] * len(x), x)


def _carries(gates: Gates, x: Bits, y: Bits, carry: int) -> list[int]:
    """Into each position, and out of the last: a ripple, or a parallel prefix."""
    if not gates.style.shallow:
        carries = [carry]
        for a, b in zip(x, y, strict=True):
            carries.append(gates.majority(a, b, carries[-1]))
        return carries
    if not gates.style.selects:
        # CryptoEmu's scan, which is Kogge and Stone's. The carry in joins the first position.
        first = gates.majority(x[0], y[0], carry)
        spans = [(first, first), *zip(x[1:], y[1:], strict=True)]
        for reach in (1 << stage for stage in range((len(spans) - 1).bit_length())):
            spans[reach:] = [
                _joined(gates, *pair) for pair in zip(spans[reach:], spans, strict=False)
            ]
        return [carry, *(span[0] for span in spans)]
    # Sklansky's has the same depth in fewer products.
    spans = [(carry, 0), *((a, gates.xor(a, b)) for a, b in zip(x, y, strict=True))]
    for stage in range((len(spans) - 1).bit_length()):
        for place in range(len(spans)):
            if place >> stage & 1:
                spans[place] = _joined(gates, spans[place], spans[(place >> stage << stage) - 1])
    return [span[0] for span in spans]


def _joined(gates: Gates, high: _Span, low: _Span) -> _Span:
    """With selections a span is its own carry and whether it passes one on instead.

    With majorities it is two bits, and its carry out is the majority of them and the carry in.
    """
    if gates.style.selects:
        return gates.select(high[1], low[0], high[0]), gates.and_(high[1], low[1])
    return gates.majority(*high, low[0]), gates.majority(*high, low[1])


def _sum_of_columns(gates: Gates, columns: list[list[int]]) -> list[int]:
    """Adders thin each column, earliest bits first. The last column only takes the overflow."""
    most = 2 if gates.style.shallow else 1
    rows: list[list[int]] = []
    for place, column in enumerate(columns[:-1]):
        waiting = sorted((gates.depth(bit), bit) for bit in column if bit)
        while len(waiting) > most:
            x, y, z = (heapq.heappop(waiting)[1] if waiting else 0 for _ in range(3))
            total = gates.xor(gates.xor(x, y), z)
            heapq.heappush(waiting, (gates.depth(total), total))
            columns[place + 1].append(gates.majority(x, y, z))
        rows.append([bit for _, bit in waiting] + [0, 0])
    return add(gates, [row[0] for row in rows], [row[1] for row in rows])[:-1]


def _tree(join: Callable[[_Item, _Item], _Item], items: Sequence[_Item]) -> _Item:
    half = len(items) // 2
    return join(_tree(join, items[:half]), _tree(join, items[half:])) if half else items[0]
