"""Small encrypted integers: sums of them are free, and any function of one is one lookup."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from fhecast.ir.origins import NOWHERE, Origin

# Four bits are Concrete's best trade. Each further bit doubles a lookup's time, or worse.
TABLE_BITS = 4
TOP = (1 << TABLE_BITS) - 1
# A lookup's operand may have this much noise, in variances of a lookup's result, and weights of
# this total. Concrete sizes its keys by the total, since it takes a tensor's elements to be alike.
MOST_NOISE, MOST_WEIGHT = 64, 32


class Form(NamedTuple):
    """A weighted sum of wires and a number, known to lie from `low` to `high`."""

    terms: tuple[tuple[int, int], ...]  # wire and weight, in order
    offset: int
    low: int
    high: int

    @property
    def noise(self) -> int:
        return sum([weight * weight for _, weight in self.terms])

    @property
    def is_quiet_enough(self) -> bool:
        return self.noise <= MOST_NOISE and sum([abs(w) for _, w in self.terms]) <= MOST_WEIGHT

    def plus(self, other: Form) -> Form:
        weights = dict(self.terms)
        for wire, weight in other.terms:
            weights[wire] = weights.get(wire, 0) + weight
        terms = tuple(sorted(term for term in weights.items() if term[1]))
        if not terms:
            return public(self.offset + other.offset)
        return Form(terms, self.offset + other.offset, self.low + other.low, self.high + other.high)

    def minus(self, other: Form) -> Form:
        return self.plus(other.times(-1))

    def times(self, factor: int) -> Form:
        low, high = sorted((self.low * factor, self.high * factor))
        terms = tuple([(wire, weight * factor) for wire, weight in self.terms if factor])
        return Form(terms, self.offset * factor, low, high)

    def within(self, low: int, high: int) -> Form:
        """The same value, where more is known of it than its terms show."""
        return self._replace(low=max(low, self.low), high=min(high, self.high))


def public(value: int) -> Form:
    return Form((), value, value, value)


class Wire(NamedTuple):
    """A lookup of the terms plus the offset. Without terms, an input whose value is the offset."""

    terms: tuple[tuple[int, int], ...]
    offset: int
    table: tuple[int, ...]
    origin: Origin


class Lookups:
    def __init__(self) -> None:
        self.wires: list[Wire] = []
        self.origin = NOWHERE

    def input(self, value: int, most: int) -> Form:
        return self._add(Wire((), value, (), NOWHERE), 0, most)

    def lookup(self, x: Form, function: Callable[[int], int]) -> Form:
        """No lookup is spent on a function that is a straight line over the operand's range."""
        table = [int(function(value)) for value in range(x.low, x.high + 1)]
        slope = table[1] - table[0] if len(table) > 1 else 0
        if table == [table[0] + slope * place for place in range(len(table))]:
            return x.times(slope).plus(public(table[0] - slope * x.low))
        return self._look_up(x, table)

    def lookup_of_two(self, x: Form, y: Form, function: Callable[[int, int], int]) -> Form:
        """Their ranges must fit one table together."""
        if x.terms == y.terms:
            return self.lookup(x, lambda value: function(value, value - x.offset + y.offset))
        if x.noise * (y.high - y.low + 1) ** 2 > y.noise * (x.high - x.low + 1) ** 2:
            return self.lookup_of_two(y, x, lambda second, first: function(first, second))
        radix = y.high - y.low + 1
        if not x.times(radix).plus(y).is_quiet_enough:
            x = self.refreshed(x)
        if not x.times(radix).plus(y).is_quiet_enough:
            y = self.refreshed(y)

        def apart(value: int) -> int:
            first, rest = divmod(value - y.low, radix)
            return function(first, rest + y.low)

        return self.lookup(x.times(radix).plus(y), apart)

    def refreshed(self, x: Form) -> Form:
        """The same value on one wire, with the least noise."""
        return x if x.noise <= 1 else self._look_up(x, list(range(x.low, x.high + 1)))

    def _look_up(self, x: Form, table: list[int]) -> Form:
        low, high = min(table), max(table)
        assert max(len(table) - 1, high - low) <= TOP, "a unit overflows the table"
        assert x.is_quiet_enough, "a unit lets the noise grow too far"
        entries = tuple([value - low for value in table])
        return self._add(Wire(x.terms, x.offset - x.low, entries, self.origin), low, high)

    def _add(self, wire: Wire, low: int, high: int) -> Form:
        self.wires.append(wire)
        return Form(((len(self.wires) - 1, 1),), low, low, high)
