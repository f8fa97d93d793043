"""Grows a plan stage by stage. A stage is the work that the next branch, or the end, still needs.

The server and the forecast both do this: one with the client's answers, one with a cleartext run's.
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
from fhecast.ir.parameter_sets import GATES
from fhecast.ir.steps import GateStep, LookupStep

# The time to compile one call grows faster than the square of its lookups, or its results.
DIGITS_IN_A_CALL = 32
_CALL = LookupStep("call", (), at_once=1)


class Stage(NamedTuple):
    work: range  # its bootstraps' places in the plan
    reads: range  # those of the steps that the client then decrypts
    asked: int | None  # the word of its branch; None in the last stage
    # The parts that a library of lookups compiles one by one: some work, and some reads.
    calls: list[tuple[range, range]]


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
        self.steps: list[GateStep | LookupStep] = self.maker.encryptions()
        self.inputs = len(self.steps)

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

    def in_memory(self, words: list[int]) -> set[int]:
        """The wires of these words."""
        return {wire for word in words for wire in self.maker.wires_of_word(word)}

    def _stage(self, digits: list[Any], asked: int | None) -> Stage:
        maker, steps = self.maker, self.steps
        wanted: set[int] = set()
        waiting = [wire for digit in digits for wire in maker.wires_of(digit)]
        while waiting:
            if (wire := waiting.pop()) not in wanted and wire not in maker.made:
                wanted.add(wire)
                waiting += maker.operands(wire)
                require_runnable(len(steps) + len(wanted))
        if self._in_waves:
            steps.append(_CALL)
        order, first = sorted(wanted), len(steps)
        # Once in any valid order, to be scheduled, and again in the order of the schedule.
        steps += [maker.step(wire, first + place) for place, wire in enumerate(order)]
        schedule = list(waves(steps, range(first, len(steps)), self._lanes, self._in_waves))
        del steps[first:]
        calls, most = [range(first, first)], max(DIGITS_IN_A_CALL // self._lanes, 1) * self._lanes
        parts = (wave[at : at + most] for wave in schedule for at in range(0, len(wave), most))
        for number, wave in enumerate(parts):
            if self._in_waves and len(calls[-1]) + len(wave) > most:
                steps.append(_CALL)
                calls.append(range(len(steps), len(steps)))
            for position in wave:
                step = maker.step(order[position - first], len(steps))
                steps.append(in_round(step, min(len(wave), self._lanes), number))
            calls[-1] = range(calls[-1].start, len(steps))
        more_calls = (len(digits) - 1) // DIGITS_IN_A_CALL if self._in_waves else 0
        steps += [_CALL] * more_calls
        stop = len(steps)
        op = "decrypt" if asked is None else ROUND_TRIP
        steps += [maker.reading(digit)._replace(op=op) for digit in digits]
        reads, none = range(stop, len(steps)), range(0)
        in_parts = [reads[n * DIGITS_IN_A_CALL :][:DIGITS_IN_A_CALL] for n in range(more_calls + 1)]
        paired = zip(
            [*calls, *[none] * more_calls], [none] * (len(calls) - 1) + in_parts, strict=True
        )
        return Stage(range(first, stop), reads, asked, list(paired))
