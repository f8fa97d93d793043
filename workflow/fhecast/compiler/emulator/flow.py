"""A listing's loops, and an order of its instructions in which paths meet as early as they can.

It is Bourdoncle's weak topological order: a loop is a strongly connected part of the control flow,
and its inner loops are those that remain without its head. So where a block lies in the file does
not matter, and a loop may have several entries and exits.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fhecast.ir.listing import Listing

MOST_NESTED = 32


@dataclass(frozen=True, eq=False)
class Loop:
    head: int  # the instruction that begins a turn
    branch: int  # its last conditional branch that leaves it, to name it by
    can_leave: frozenset[int]  # the instructions from which the same turn can still leave
    tests_last: bool  # it goes back to its head only by branches that may also leave


class Flow:
    """`order` has each instruction that can be reached, and after a loop's own, the loop."""

    def __init__(self, listing: Listing) -> None:
        self._listing, self.end = listing, len(listing.instructions)
        self._before: dict[int, list[int]] = defaultdict(list)
        for place in range(self.end):
            for following in self._after(place):
                self._before[following].append(place)
        self.order: list[int | Loop] = []
        self.loops_around: dict[int, tuple[Loop, ...]] = {self.end: ()}  # the outermost first
        self._arrange([0], set(range(self.end)), ())
        self.order.append(self.end)
        self.rank = {item: rank for rank, item in enumerate(self.order)}

    def _after(self, place: int) -> list[int]:
        instruction = self._listing.instructions[place]
        if instruction.op != "b":
            return [place + 1]
        target = instruction.operand.number
        return [target, place + 1] if instruction.condition else [target]

    def _arrange(self, entries: list[int], places: set[int], around: tuple[Loop, ...]) -> None:
        # Kosaraju's method, which finds the parts in topological order.
        finished = _depth_first(entries, set(places), self._after)
        unplaced = set(finished)
        for head in reversed(finished):
            part = set(_depth_first([head], unplaced, self._before.__getitem__))
            if not part:
                continue
            self.order.append(head)
            self.loops_around[head] = around
            if part.intersection(self._after(head)):
                if len(around) == MOST_NESTED:
                    raise self._listing.refusal(
                        head, f"loops nest more than {MOST_NESTED} deep here. Use fewer."
                    )
                loop = self._loop(head, part)
                self.loops_around[head] = (*around, loop)
                self._arrange(self._after(head), part - {head}, (*around, loop))
                self.order.append(loop)

    def _loop(self, head: int, part: set[int]) -> Loop:
        exits = sorted(place for place in part if not part.issuperset(self._after(place)))
        can_leave = _depth_first(exits, part - {head}, self._before.__getitem__)
        tests_last = part.intersection(self._before[head]).issubset(exits)
        return Loop(head, max(exits, default=head), frozenset([head, *can_leave]), tests_last)


def _depth_first(
    starts: Iterable[int], unseen: set[int], neighbours: Callable[[int], list[int]]
) -> list[int]:
    """The places that it reaches, in the order that it leaves them. They go out of `unseen`."""
    finished, stack = [], [(-1, iter(starts))]
    while stack:
        place = next((each for each in stack[-1][1] if each in unseen), None)
        if place is None:
            finished.append(stack.pop()[0])
        else:
            unseen.remove(place)
            stack.append((place, iter(neighbours(place))))
    return finished[:-1]
