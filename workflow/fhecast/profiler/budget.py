"""Fits a job's sampling into its budget of time."""

from dataclasses import replace
from typing import NamedTuple

from fhecast import units
from fhecast.profiler.job import Sampling

# A program that lasts this long is its own warm-up, and timing its steps costs it nothing.
VERY_LONG_SECONDS = 5.0
_FEWEST_FOR_AN_INTERVAL = 3
# Where one run alone overruns the budget, what adds no more than this is still taken.
_NEGLIGIBLE_SHARE = 0.1
_RESULTS = {
    "counters": "counters",
    "energy": "measured energy",
    "operations": "the time of each operation",
    "memory": "peak memory",
}


class Costs(NamedTuple):
    """The seconds of each part of a job, forecast or measured."""

    visit: float  # before its first sample: the worker, keys, inputs and warm-ups
    round: float  # one timed sample of each case
    passes: dict[str, float]  # one of each that this machine can take, "stacks" too

    def total(self, sampling: Sampling) -> float:
        wanted = [*sampling.passes, *(["stacks"] if sampling.stacks else [])]
        profiled = min(sampling.profile_repeats, sampling.repeats)
        times = {"counters": profiled, "energy": profiled}
        passes = sum(self.passes.get(name, 0) * times.get(name, 1) for name in wanted)
        return sampling.planned_visits * self.visit + sampling.repeats * self.round + passes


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


def note_on_cuts(wanted: Sampling, taken: Sampling, costs: Costs) -> str | None:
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
    return (
        f"Left out to keep within the budget of {wanted.budget:g} s: {', '.join(cuts)}. All of it "
        f"takes about {units.rough_duration(costs.total(wanted))}: "
        f"give a budget of {1.2 * costs.total(wanted):.0f} s."
    )
