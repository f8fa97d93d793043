"""Fits a job's sampling into its budget of time."""

import math
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from fhecast import units
from fhecast.errors import InputError
from fhecast.profiler.job import Sampling
from fhecast.store.job import JobResult

DEFAULT_BUDGET = 120
_SETTLE_VARIABLE = "FHECAST_SETTLE_SECONDS"
# A program that lasts this long is its own warm-up, and timing its steps costs it nothing.
VERY_LONG_SECONDS = 5.0
_FEWEST_FOR_AN_INTERVAL = 3
# Where one run alone overruns the budget, what adds no more than this is still taken.
_NEGLIGIBLE_SHARE = 0.1
# A shorter measurement is not worth announcing.
_NOTABLE_SECONDS = 10
_SPARE = 1.25  # since the next measurement may be slower
_RESULTS = {
    "counters": "counters",
    "energy": "measured energy",
    "operations": "the breakdown by operation",
    "memory": "peak memory",
}


class Costs(NamedTuple):
    """The seconds of each part of a job, forecast or measured."""

    visit: float  # before its first sample: the worker, keys, inputs and warm-ups
    round: float  # one timed sample of each case
    passes: dict[str, float]  # one of each that this machine can take, "stacks" too
    once: float = 0  # a command's warm-up, which only the first visit needs

    def total(self, sampling: Sampling) -> float:
        wanted = [*sampling.passes, *(["stacks"] if sampling.stacks else [])]
        profiled = min(sampling.profile_repeats, sampling.repeats)
        times = {"counters": profiled, "energy": profiled}
        passes = sum(self.passes.get(name, 0) * times.get(name, 1) for name in wanted)
        timing = sampling.planned_visits * self.visit + sampling.repeats * self.round
        return self.once + timing + passes


def by_default(repeats: int | None, budget: float | None, **more: Any) -> Sampling:
    """The sampling of `measure` and `profile`. A number of rounds that is given is obeyed."""
    budget = budget or DEFAULT_BUDGET
    sampling = Sampling(budget=budget, settle_seconds=default_settle_seconds(budget), **more)
    return replace(sampling, repeats=repeats, min_repeats=repeats) if repeats else sampling


def default_settle_seconds(budget: float) -> float:
    if not (given := os.environ.get(_SETTLE_VARIABLE)):
        return budget * _NEGLIGIBLE_SHARE
    if not given.isdecimal():
        raise InputError(f"{_SETTLE_VARIABLE} is {given!r}. Give whole seconds, or 0 for none.")
    return int(given)


def within_budget(sampling: Sampling, costs: Costs) -> Sampling:
    """Grows from one run: to three rounds, then the visits, the passes, and the other rounds."""
    if sampling.budget is None:
        return sampling
    fewest = min(sampling.min_repeats, sampling.repeats)
    taken = replace(sampling, repeats=fewest, visits=1, passes=(), stacks=())
    allowed = max(sampling.budget, costs.total(taken) * (1 + _NEGLIGIBLE_SHARE))

    def grown(more: Sampling) -> Sampling:
        return more if costs.total(more) <= allowed else taken

    for repeats in range(fewest, min(sampling.repeats, _FEWEST_FOR_AN_INTERVAL) + 1):
        taken = grown(replace(taken, repeats=repeats))
    for visits in range(1, sampling.visits + 1):
        taken = grown(replace(taken, visits=visits))
    for name in sampling.passes:
        taken = grown(replace(taken, passes=(*taken.passes, name)))
    taken = grown(replace(taken, stacks=sampling.stacks))
    for repeats in range(taken.repeats, sampling.repeats + 1):
        taken = grown(replace(taken, repeats=repeats))
    return taken


def planned(
    sampling: Sampling, costs: Costs, result: JobResult, tell: Callable[[str], None]
) -> Sampling:
    """Once the first run has shown the costs. Says the total, and notes what is left out."""
    taken = within_budget(sampling, costs)
    result.planned_visits, result.planned_rounds = taken.planned_visits, taken.repeats
    result.notes += filter(None, [_note_on_cuts(sampling, taken, costs)])
    if costs.total(taken) > _NOTABLE_SECONDS + costs.once + costs.visit + costs.round:
        announce("Measured", taken, costs, tell)
    return taken


def announce(kind: str, taken: Sampling, costs: Costs, tell: Callable[[str], None]) -> None:
    if (total := costs.total(taken)) > _NOTABLE_SECONDS:
        rounds, one = units.counted(taken.repeats, "round"), units.rough_duration(costs.round)
        tell(f"{kind}: {one} a round, and about {units.rough_duration(total)} in all for {rounds}")


def _note_on_cuts(wanted: Sampling, taken: Sampling, costs: Costs) -> str | None:
    cuts = [
        f"{all_of_them - some} of {all_of_them} {what}"
        for what, some, all_of_them in (
            ("rounds", taken.repeats, wanted.repeats),
            ("visits", taken.planned_visits, wanted.planned_visits),
        )
        if some < all_of_them
    ]
    cuts += [_RESULTS[name] for name in wanted.passes if name not in taken.passes]
    cuts += ["call stacks"] if wanted.stacks != taken.stacks else []
    if not cuts:
        return None
    total = costs.total(wanted)
    enough = math.ceil(_SPARE * total)
    return (
        f"Left out to keep within the budget of {wanted.budget:g} s: {', '.join(cuts)}. All of it "
        f"takes about {units.rough_duration(total)}: give `--budget {enough}`, or that "
        "`budget_seconds` in a preset."
    )
