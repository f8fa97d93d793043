"""Orders bootstraps so that independent ones run side by side.

The level of such a step is the number that run in its round, which is what it is priced by.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import replace

from fhecast.ir.plan import Plan, Step


def scheduled(plan: Plan, lanes: int, *, in_waves: bool = False) -> Plan:
    """`in_waves` takes all the full rounds that are ready at once, and numbers each such wave."""
    first = next((p for p, step in enumerate(plan.steps) if step.op != "encrypt"), len(plan.steps))
    last = len(plan.steps) - len(plan.outputs)
    steps, moved = plan.steps[:first], list(range(len(plan.steps)))

    def move(step: Step, position: int) -> None:
        moved[position] = len(steps)
        steps.append(step._replace(args=tuple([moved[arg] for arg in step.args])))

    for phase in (range(first, plan.start), plan.region, range(plan.stop, last)):
        for number, wave in enumerate(waves(plan.steps, phase, lanes, in_waves)):
            for position in wave:
                step = plan.steps[position]._replace(level=min(len(wave), lanes))
                move(step._replace(number=number) if in_waves else step, position)
    for position in plan.outputs:
        move(plan.steps[position], position)
    return replace(plan, steps=steps)


def waves(steps: list[Step], phase: range, lanes: int, widest: bool) -> Iterator[list[int]]:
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
