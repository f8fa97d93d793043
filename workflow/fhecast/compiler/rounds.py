"""Orders bootstraps so that independent ones run side by side."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from fhecast.ir.plan import Plan
from fhecast.ir.steps import GateStep, LookupStep, Step

Bootstrap = TypeVar("Bootstrap", GateStep, LookupStep)


def scheduled(plan: Plan, kind: type[Bootstrap], lanes: int) -> Plan:
    """Lookups take all the full rounds that are ready at once, as one wave."""
    given = plan.steps_of(kind)
    first = next((p for p, step in enumerate(given) if step.op != "encrypt"), len(given))
    last = len(given) - len(plan.outputs)
    steps, moved = list(given[:first]), list(range(len(given)))

    def move(step: Bootstrap, position: int) -> None:
        moved[position] = len(steps)
        steps.append(step._replace(args=tuple([moved[arg] for arg in step.args])))

    for phase in (range(first, plan.start), plan.region, range(plan.stop, last)):
        for number, wave in enumerate(waves(given, phase, lanes, kind is LookupStep)):
            for position in wave:
                move(in_round(given[position], min(len(wave), lanes), number), position)
    for position in plan.outputs:
        move(given[position], position)
    return replace(plan, steps=steps)


def in_round(step: Bootstrap, at_once: int, wave: int) -> Bootstrap:
    if isinstance(step, LookupStep):
        return step._replace(at_once=at_once, wave=wave)
    return step._replace(at_once=at_once)


def waves(steps: Sequence[Step], phase: range, lanes: int, widest: bool) -> Iterator[list[int]]:
    """The longest remaining chain goes first."""
    readers: dict[int, list[int]] = {position: [] for position in phase}
    waiting = dict.fromkeys(phase, 0)
    for position in phase:
        for arg in steps[position].args:
            if arg >= phase.start:
                readers[arg].append(position)
                waiting[position] += 1
    chain: dict[int, int] = {}
    for position in reversed(phase):
        chain[position] = 1 + max([chain[reader] for reader in readers[position]], default=0)
    ready = sorted((-chain[position], position) for position in phase if not waiting[position])
    while ready:
        count = max(len(ready) // lanes * lanes * widest, min(len(ready), lanes))
        wave = [heapq.heappop(ready)[1] for _ in range(count)]
        for position in wave:
            for reader in readers[position]:
                waiting[reader] -= 1
                if not waiting[reader]:
                    heapq.heappush(ready, (-chain[reader], reader))
        yield wave
