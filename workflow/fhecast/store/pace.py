"""The pace at which a machine's times are usually measured, and so the one that a fit is for."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate

from fhecast.store.case import Case
from fhecast.store.statistics import Timing, weighted_median


def usual_probe_seconds(cases: Iterable[Case]) -> float | None:
    """The probe's time around the usual case, of those that settled if any did.

    A shared core has two speeds, and a case's median lies at one of them. A mean would lie at
    neither. The median with weights 1 / time has the least mean relative error.
    """
    probed = [(seconds, case.is_settled) for case in cases if (seconds := probe_around(case))]
    times = sorted([seconds for seconds, settled in probed if settled] or [s for s, _ in probed])
    weights = list(accumulate(1 / seconds for seconds in times))
    return times[bisect_left(weights, weights[-1] / 2)] if times else None


def probe_around(case: Case) -> float | None:
    """By the same median as the case's own time."""
    probes = [Timing(s.probe_seconds, s.visit, s.in_burst) for s in case.samples if s.probe_seconds]
    return weighted_median(probes) if probes else None
