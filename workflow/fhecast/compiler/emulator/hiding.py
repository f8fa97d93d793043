"""Runs every path that the secrets could take, so that the work is the same for all of them.

A branch on a secret splits a path in two, each with an encrypted guard that is 1 on the true one.
Where paths meet, the guard selects among the words in which they differ. A path that would turn a
loop more often than its bound is dropped, and its guard tells the client if it was the true one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush
from typing import Any, NoReturn

from fhecast.compiler.emulator.flow import Flow, Loop
from fhecast.compiler.emulator.machine import Machine
from fhecast.errors import InputError, RunError
from fhecast.ir.listing import Instruction, Listing

# How long a loop without a bound is followed, to see whether a public test ends it.
MOST_UNBOUNDED_TURNS = 1024


@dataclass(frozen=True, eq=False)
class _Guard:
    word: int
    parent: _Guard | None = None  # which a branch split into this and one other


@dataclass
class _Path:
    guard: _Guard
    registers: list[int]
    flags: dict[str, int]
    memory: dict[int, int]
    in_use: dict[int, int]  # for each address, whether the true path gave it a word
    # For the selections made while it waits: the word that each equals where the guard is 0.
    elsewhere: dict[int, int] = field(default_factory=dict)


@dataclass
class _Visit:
    """A loop's progress, since a path last entered it."""

    turn: int = 1
    is_secret: bool = False  # a path has left it, so any that is still inside parted on a secret
    has_public_test: bool = False  # in this turn, which may end it without a bound


class HidingMachine(Machine):
    def __init__(
        self,
        listing: Listing,
        inputs: Mapping[str | int, int] | None = None,
        last_step: int | None = None,
    ) -> None:
        super().__init__(listing, inputs, last_step)
        self._flow = Flow(listing)
        self._bounds: dict[Loop, int] = {}
        for place, bound in listing.labelled_bounds:
            if not (around := self._flow.loops_around.get(place)):
                raise listing.refusal(
                    min(place, self._flow.end - 1),
                    "@bound names a label here, which is in no loop. Name one inside the loop.",
                )
            self._bounds[around[-1]] = bound
        self._guard = _Guard(self._constant(1))
        self._in_use = dict.fromkeys(self.memory, self._constant(1))
        self._waiting: dict[int, _Path] = {}  # by their ranks in the flow's order
        self._ranks: list[int] = []
        self._visits: dict[Loop, _Visit] = {}
        self.overruns: dict[Loop, int] = {}  # a word that is 1 if the loop's bound was too low
        self._send(self._path(), (), 0)

    def run_to_branch(self) -> None:
        """It asks about no branch, and so runs to the end."""
        while self._ranks:
            rank = heappop(self._ranks)
            path, item = self._waiting.pop(rank), self._flow.order[rank]
            self._guard, self.registers, self.flags = path.guard, path.registers, path.flags
            self.memory, self._in_use = path.memory, path.in_use
            if item == self._flow.end:
                return
            if self.steps == self._last_step:
                self._wait(self._path(), self._flow.end)
            elif isinstance(item, Loop):
                self._turn(item)
            else:
                self._counter = item
                self._step()

    def state(self) -> dict[str | int, int]:
        unsure = {_in_use(at): w for at, w in self._in_use.items() if self._public[w] is None}
        overruns = {_overrun(loop): word for loop, word in self.overruns.items()}
        return dict([*super().state().items(), *unsure.items(), *overruns.items()])

    def answer(self, held: Mapping[str | int, int]) -> dict[str, Any]:
        for loop in self.overruns:
            if held[_overrun(loop)]:
                raise RunError(
                    f"{self.listing.position(loop.branch)}: on these inputs this loop takes more "
                    f"turns than its bound of {self._bound(loop)}, so there is no result. Raise "
                    "the bound with --loop-bound or `// @bound`."
                )
        return super().answer({key: v for key, v in held.items() if held.get(_in_use(key), 1)})

    def _step(self) -> None:
        self._count_step()
        place, instruction = self._counter, self._instruction
        around, target = self._flow.loops_around[place], instruction.operand.number
        if instruction.op != "b":
            self._execute(instruction)
            self._send(self._path(), around, place + 1)
            return
        if instruction.condition is None:
            self._send(self._path(), around, target)
            return
        word, is_plain = self._condition(instruction.condition)
        if_set, if_clear = (target, place + 1) if is_plain else (place + 1, target)
        if self._public[word] is not None:
            kept = min(self._flow.loops_around[if_set], self._flow.loops_around[if_clear], key=len)
            for loop in around:
                self._visits[loop].has_public_test |= loop is around[-1] or loop not in kept
            self._send(self._path(), around, if_set if self._public[word] else if_clear)
            return
        opposite = self._apply("xor", word, self._constant(1))
        sides = [
            replace(
                self._path(),
                guard=_Guard(self._apply("and", self._guard.word, side), self._guard),
                registers=list(self.registers),
                flags=dict(self.flags),
            )
            for side in (word, opposite)
        ]
        for path, following in zip(sides, (if_set, if_clear), strict=True):
            self._send(path, around, following)

    def _chooser(self, instruction: Instruction) -> Callable[[int, int], int]:
        """A public condition needs no selection."""
        if instruction.condition is not None:
            word, is_plain = self._condition(instruction.condition)
            if self._public[word] is not None:
                return lambda new, old: new if self._public[word] == is_plain else old
        return super()._chooser(instruction)

    def _path(self) -> _Path:
        return _Path(self._guard, self.registers, self.flags, self.memory, self._in_use)

    def _store(self, address: int, word: int) -> None:
        # Paths share their memory until one stores.
        if self._waiting:
            self.memory, self._in_use = dict(self.memory), dict(self._in_use)
        super()._store(address, word)
        self._in_use[address] = self._constant(1)

    def _send(self, path: _Path, around: tuple[Loop, ...], target: int) -> None:
        """From an instruction in the loops `around`."""
        ahead = self._flow.loops_around[target]
        for loop in around:
            self._visits[loop].is_secret |= loop not in ahead
        self._visits |= {loop: _Visit() for loop in ahead if loop not in around}
        for loop in ahead:
            if loop in around and target == loop.head:
                self._wait(path, loop)
                return
            if target not in loop.can_leave and self._is_last_turn(loop):
                self._drop(path, loop)
                return
        self._wait(path, target)

    def _turn(self, loop: Loop) -> None:
        """Every path of this turn has left the loop, or come back to its head."""
        visit = self._visits[loop]
        if self._is_last_turn(loop):
            self._drop(self._path(), loop)
            return
        may_end = visit.has_public_test and visit.turn < MOST_UNBOUNDED_TURNS
        if self._lacks_bound(loop) and not may_end:
            raise self._unbounded(loop)
        visit.turn, visit.has_public_test = visit.turn + 1, False
        self._wait(self._path(), loop.head)

    def _bound(self, loop: Loop) -> int | None:
        return self._bounds.get(loop, self.listing.bound)

    def _lacks_bound(self, loop: Loop) -> bool:
        return self._visits[loop].is_secret and self._bound(loop) is None

    def _is_last_turn(self, loop: Loop) -> bool:
        """A loop that tests before its body does so once more than it turns."""
        visit, bound = self._visits[loop], self._bound(loop)
        return visit.is_secret and bound is not None and visit.turn >= bound + (not loop.tests_last)

    def _drop(self, path: _Path, loop: Loop) -> None:
        earlier = self.overruns.get(loop, self._constant(0))
        self.overruns[loop] = self._apply("or", earlier, path.guard.word)

    def _wait(self, path: _Path, item: int | Loop) -> None:
        rank = self._flow.rank[item]
        if rank in self._waiting:
            self._merge(self._waiting[rank], path)
        else:
            self._waiting[rank] = path
            heappush(self._ranks, rank)

    def _merge(self, first: _Path, second: _Path) -> None:
        selected: dict[tuple[int, int], int] = {}

        def either(own: int, other: int) -> int:
            is_same_number = self._public[own] is not None and (
                self._public[own] == self._public[other]
            )
            if is_same_number or other in (own, first.elsewhere.get(own)):
                return own
            if (own, other) not in selected:
                selected[own, other] = self._apply("select", first.guard.word, own, other)
                first.elsewhere[selected[own, other]] = other
            return selected[own, other]

        def differing(own: dict[int, int], other: dict[int, int]) -> dict[int, int]:
            zero = self._constant(0)
            addresses = sorted({address for address, _ in own.items() ^ other.items()})
            return {at: either(own.get(at, zero), other.get(at, zero)) for at in addresses}

        first.registers = list(map(either, first.registers, second.registers))
        first.flags = {name: either(word, second.flags[name]) for name, word in first.flags.items()}
        if first.memory is not second.memory:
            changed = differing(first.memory, second.memory)
            self.stored += [word for at, word in changed.items() if word != first.memory.get(at)]
            first.memory = first.memory | changed
            first.in_use = first.in_use | differing(first.in_use, second.in_use)
        if first.guard.parent is not None and first.guard.parent is second.guard.parent:
            first.guard = first.guard.parent
        else:
            first.guard = _Guard(self._apply("or", first.guard.word, second.guard.word))

    def _refuse_endless(self) -> NoReturn:
        for loop in self._flow.loops_around[self._counter]:
            if self._lacks_bound(loop):
                raise self._unbounded(loop)
        super()._refuse_endless()

    def _unbounded(self, loop: Loop) -> InputError:
        return self.listing.refusal(
            loop.branch,
            "this loop's turns depend on an encrypted input, and it has no bound. Give the most "
            "turns that it may take, as in `// @bound 16` or --loop-bound 16. Or let the server "
            "learn every branch's direction, with --reveal-branches.",
        )


def new_machine(
    listing: Listing, inputs: Mapping[str | int, int] | None = None, last_step: int | None = None
) -> Machine:
    return (HidingMachine if listing.hides_branches else Machine)(listing, inputs, last_step)


def _in_use(address: str | int) -> str:
    return f"in use {address}"


def _overrun(loop: Loop) -> str:
    return f"overrun {loop.head}"
