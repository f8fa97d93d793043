"""Medians with intervals, on a machine that bursts of other work slow down now and then."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from math import comb, exp, fsum, log, sqrt
from statistics import NormalDist, fmean, median
from typing import NamedTuple

COVERAGE = 0.9
UNSTABLE_HALF_WIDTH = 0.1
# A burst only ever slows the probe, so its quiet level is a low quantile.
_QUIET_QUANTILE = 0.1
BURST_RATIO = 1.2
# The unencrypted backends' probes take a microsecond, and scatter by more than that ratio anyway.
_SHORTEST_TELLING_PROBE = 1e-5
# In the median, so many samples from bursts weigh as much as one other.
_BURSTS_TO_A_VOTE = 4
# How far quiet visits to a shared machine lie apart, and the degrees of freedom that this is worth.
_USUAL_SPREAD, _USUAL_FREEDOM = 0.04, 3
# The median of three normal values scatters this much more than their mean.
_MEDIANS_SCATTER = 1.16


class Timing(NamedTuple):
    seconds: float
    visit: int
    in_burst: bool = False


class Estimate(NamedTuple):
    median: float
    low: float
    high: float

    @property
    def unstable(self) -> bool:
        return (self.high - self.low) / 2 > UNSTABLE_HALF_WIDTH * self.median


def estimate(values: Sequence[float]) -> Estimate:
    """The median and a distribution-free 90% interval for it; below five values, their range."""
    ordered, count = sorted(values), len(values)
    trimmed, missed = 0, comb(count, 0)
    while 2 * (missed + comb(count, trimmed + 1)) / 2**count <= 1 - COVERAGE and count > 4:
        trimmed += 1
        missed += comb(count, trimmed)
    return Estimate(median(ordered), ordered[trimmed], ordered[-1 - trimmed])


def estimate_over_visits(timings: Sequence[Timing]) -> Estimate:
    """The weighted median, and a moderated t interval from the logarithms of the visits' medians.

    A few visits say little of their variance, so it is shrunk towards the usual one. Outvoted
    bursts hardly move the median, and so do not widen its interval.
    """
    middle = weighted_median(timings)
    if len({each.visit for each in timings}) == 1:
        _, low, high = estimate([each.seconds for each in timings])
        return Estimate(middle, min(low, middle), high)
    is_outvoted = not votes_lacking([each.in_burst for each in timings])
    by_visit = defaultdict(list)
    for each in timings:
        if not (each.in_burst and is_outvoted):
            by_visit[each.visit].append(each.seconds)
    logs = [log(median(seconds)) for seconds in by_visit.values()]
    squares = sum((each - fmean(logs)) ** 2 for each in logs) + _USUAL_FREEDOM * _USUAL_SPREAD**2
    freedom = len(logs) - 1 + _USUAL_FREEDOM
    reach = exp(_t_quantile(freedom) * _MEDIANS_SCATTER * sqrt(squares / freedom / len(logs)))
    return Estimate(middle, middle / reach, middle * reach)


def weighted_median(timings: Sequence[Timing]) -> float:
    """The plain median, where all or none are from bursts."""
    ordered = sorted(timings)
    votes = list(accumulate(1 if each.in_burst else _BURSTS_TO_A_VOTE for each in ordered))
    lower = next(place for place, so_far in enumerate(votes) if 2 * so_far >= votes[-1])
    upper = lower + (2 * votes[lower] == votes[-1])
    return (ordered[lower].seconds + ordered[upper].seconds) / 2


def votes_lacking(in_burst: Sequence[bool]) -> int:
    """The further quiet samples that it takes to outweigh those from bursts."""
    bursts = sum(in_burst)
    return max(bursts // _BURSTS_TO_A_VOTE + 1 - (len(in_burst) - bursts), 0) if bursts else 0


def _t_quantile(freedom: int) -> float:
    """By Fisher's expansion, within 0.5% from 3 degrees. scipy would take a second to import."""
    z = NormalDist().inv_cdf((1 + COVERAGE) / 2)
    terms = z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96
    last = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return fsum(term / freedom**power for power, term in enumerate((*terms, last)))


def quiet_level(probe_times: Sequence[float]) -> float | None:
    level = sorted(probe_times)[int(_QUIET_QUANTILE * len(probe_times))] if probe_times else 0
    return level if level > _SHORTEST_TELLING_PROBE else None


def is_burst(probe_seconds: float | None, quiet: float) -> bool:
    return (probe_seconds or 0) > BURST_RATIO * quiet
