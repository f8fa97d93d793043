"""Medians with intervals."""

from collections.abc import Sequence
from math import comb
from statistics import fmean, median
from typing import NamedTuple

COVERAGE = 0.9
UNSTABLE_HALF_WIDTH = 0.1
# A burst only ever slows the probe, so its quiet level is a low quantile.
_QUIET_QUANTILE = 0.2
BURST_RATIO = 1.2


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


def quiet_level(probe_times: Sequence[float]) -> float | None:
    return sorted(probe_times)[int(_QUIET_QUANTILE * len(probe_times))] if probe_times else None


def is_burst(probe_seconds: float | None, quiet: float) -> bool:
    return (probe_seconds or 0) > BURST_RATIO * quiet


def trimmed_mean(values: Sequence[float]) -> float:
    """The mean of the middle 80%. A median would jump between a shared core's two speeds."""
    cut = len(values) // 10
    return fmean(sorted(values)[cut : len(values) - cut])
