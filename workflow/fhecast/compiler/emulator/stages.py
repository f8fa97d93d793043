"""Grows a plan stage by stage. A stage is the work that the next branch, or the end, still needs.

A run and a forecast both do this: one with the client's answers, one with a cleartext run's.
Where branches are hidden, the whole program is one stage.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from fhecast.compiler.emulator.hiding import new_machine
from fhecast.compiler.gates import gates
from fhecast.compiler.gates.plan import GateSteps
from fhecast.compiler.lookups.plan import LookupSteps
from fhecast.compiler.rounds import in_round, waves
from fhecast.compiler.words.lowered import require_runnable
from fhecast.ir.listing import PREFIX, Listing
from fhecast.ir.operations import ROUND_TRIP
from fhecast.ir.schemes import GATES
from fhecast.ir.steps import GateStep, LookupStep

# The time to compile one call grows faster than the square of its lookups, or its results.
DIGITS_IN_A_CALL = 32
_CALL = LookupStep("call", (), at_once=1)


class Stage(NamedTuple):
    work: range  # its bootstraps' and calls' places in the plan
    reads: range  # those of the steps that the client then decrypts
    asked: int | None  # the word of its branch; None in the last stage


class Stages:
    def __init__(
        self,
        listing: Listing,
        scheme: str,
        inputs: Mapping[str | int, int] | None = None,
        last_step: int | None = None,
    ) -> None:
        self.machine, self._lanes = new_machine(listing, inputs, last_step), listing.lanes
        self._in_waves = scheme != GATES
        style = gates.PREFIX if listing.adder == PREFIX else gates.LEAN
        circuit = self.machine.circuit
        self.maker: Any = LookupSteps(circuit) if self._in_waves else GateSteps(circuit, style)
        self.steps: list[GateStep | LookupStep] = [*self.maker.encryptions()]
        self.inputs = len(self.steps)
        self._stores_seen = 0
        self._unstored: set[int] = set()

    def next_stage(self) -> Stage:
        """After one that asks, tell the machine the answer."""
        while (asked := self.machine.run_to_branch()) is not None:
            digits = self.maker.digits(asked)[:1]
            if (known := self.maker.known(digits[0])) is None:
                return self._stage(digits, asked)
            # No instruction has set this flag from a register yet.
            self.machine.resolve(bool(known))
        state = self.machine.state().values()
        return self._stage([digit for word in state for digit in self.maker.digits(word)], None)

    def newly_stored(self) -> list[int]:
        """The steps so far whose results belong in memory, but for those that it gave before."""
        words, self._stores_seen = (
            self.machine.stored[self._stores_seen :],
            len(self.machine.stored),
        )
        self._unstored.update(wire for word in words for wire in self.maker.wires_of_word(word))
        made = [wire for wire in self._unstored if wire in self.maker.made]
        self._unstored.difference_update(made)
        return sorted(self.maker.made[wire] for wire in made)

    def _stage(self, digits: list[Any], asked: int | None) -> Stage:
        maker, steps = self.maker, self.steps
        wanted: set[int] = set()
        waiting = [wire for digit in digits for wire in maker.wires_of(digit)]
        while waiting:
            if (wire := waiting.pop()) not in wanted and wire not in maker.made:
                wanted.add(wire)
                waiting += maker.operands(wire)
                require_runnable(len(steps) + len(wanted))
        begun = call = len(steps)
        steps += [_CALL] if self._in_waves else []
        order, first = sorted(wanted), len(steps)
        # Once in any valid order, to be scheduled, and again in the order of the schedule.
        steps += [maker.step(wire, first + place) for place, wire in enumerate(order)]
        schedule = list(waves(steps, range(first, len(steps)), self._lanes, self._in_waves))
        del steps[first:]
        most = max(DIGITS_IN_A_CALL // self._lanes, 1) * self._lanes
        parts = (wave[at : at + most] for wave in schedule for at in range(0, len(wave), most))
        for number, wave in enumerate(parts):
            if self._in_waves and len(steps) - call - 1 + len(wave) > most:
                call = len(steps)
                steps.append(_CALL)
            for position in wave:
                step = maker.step(order[position - first], len(steps))
                steps.append(in_round(step, min(len(wave), self._lanes), number))
        if self._in_waves:
            # The last call returns the first digits, and calls with no work return the rest.
            lefts = range(len(digits), 0, -DIGITS_IN_A_CALL)
            steps[call], *more = [_CALL._replace(reveals=min(n, DIGITS_IN_A_CALL)) for n in lefts]
            steps += more
        stop = len(steps)
        op = "decrypt" if asked is None else ROUND_TRIP
        steps += [maker.reading(digit)._replace(op=op) for digit in digits]
        return Stage(range(begun, stop), range(stop, len(steps)), asked)
