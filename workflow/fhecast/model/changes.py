"""Whether measured changes are more than noise. All values are logarithms of ratios of times."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

import numpy as np
from scipy import stats

from fhecast.store.statistics import COVERAGE

SLOWER, FASTER, SAME, INCONCLUSIVE = VERDICTS = "slower", "faster", "same", "inconclusive"
# Two-sided. So `slower` has half of it among operations, and half among cases.
SIGNIFICANCE = 0.05
POWER = 0.8
# Neither a burst nor a change of the machine's pace explains more.
LARGEST_DRIFT = math.log(1.75)
# A few values misjudge their variance, so that of their peers counts as this many more.
_PRIOR_FREEDOM = 4
_FEWEST_TO_AGREE = 3
_SMALLEST_ERROR = 1e-4


@dataclass
class Change:
    """Of one case, or one operation."""

    values: list[float]  # one for each visit, or else for each round of the only one
    peers: tuple[Hashable, ...]  # the sets of changes that should be about as noisy
    is_of_one_visit: bool = False
    drift: float = 0  # the part that may be the machine's change of pace, and may be real
    least_error: float = 0  # what separate runs differ by, though their visits agree

    @property
    def centre(self) -> float:
        return midmean(self.values) if self.is_of_one_visit else fmean(self.values)

    @property
    def freedom(self) -> int:
        return len(self.values) - 1

    @property
    def variance(self) -> float:
        mean = fmean(self.values)
        return sum((value - mean) ** 2 for value in self.values) / max(self.freedom, 1)


def midmean(values: Sequence[float]) -> float:
    """The mean of the middle half, which a burst in a few samples does not move."""
    cut = (len(values) + 1) // 4
    return fmean(sorted(values)[cut : len(values) - cut])


def judge(changes: Sequence[Change], threshold: float) -> list[dict[str, Any]]:
    """The ratio, interval and verdict of each, allowing for how many are tested."""
    blank = dict.fromkeys(("ratio_low", "ratio_high", "p_value", "smallest_change"))
    rows = [{"ratio": math.exp(c.centre)} | blank | {"verdict": INCONCLUSIVE} for c in changes]
    errors = _errors(changes)
    if not errors:
        return rows
    centre, drift = np.array([(changes[at].centre, changes[at].drift) for at in errors]).T
    error, freedom = np.array(list(errors.values())).T
    noise, margin = stats.t(freedom), math.log1p(threshold)
    # A verdict must hold whether the drift was the machine's or not.
    least, most = centre - np.maximum(drift, 0), centre - np.minimum(drift, 0)
    reach = error * noise.ppf((1 + COVERAGE) / 2)
    # Each direction is adjusted alone, lest many real gains let a false loss through.
    p_slower, p_faster = (
        np.minimum(2 * stats.false_discovery_control(noise.sf(shown / error)), 1)
        for shown in (least, -most)
    )
    # Among thousands of tests, a few values are never significant, however large the change. Those
    # that all lie beyond any burst need not be.
    own = [changes[at].values for at in errors]
    count, lowest, highest = np.array([(len(each), min(each), max(each)) for each in own]).T
    gross = np.where(count >= _FEWEST_TO_AGREE, LARGEST_DRIFT, np.inf)
    is_slower = (p_slower < SIGNIFICANCE) | (least - np.maximum(reach, centre - lowest) > gross)
    is_faster = (p_faster < SIGNIFICANCE) | (most + np.maximum(reach, highest - centre) < -gross)
    verdicts = np.select(
        [
            (least > margin) & is_slower,
            (most < -margin) & is_faster,
            (least - reach > -margin) & (most + reach < margin),
        ],
        [SLOWER, FASTER, SAME],
        INCONCLUSIVE,
    )
    significant = error * noise.isf(SIGNIFICANCE / 2 / len(errors))
    to_be_flagged = np.maximum(margin, np.minimum(significant, gross + reach))
    smallest = to_be_flagged + error * noise.ppf(POWER) + np.abs(drift)
    columns = {
        "ratio_low": _ratios(least - reach),
        "ratio_high": _ratios(most + reach),
        "p_value": np.minimum(p_slower, p_faster),
        "smallest_change": _ratios(smallest) - 1,
        "verdict": verdicts,
    }
    for name, column in columns.items():
        for at, value in zip(errors, column.tolist(), strict=True):
            rows[at][name] = value
    return rows


def _ratios(logarithms: np.ndarray) -> np.ndarray:
    """With one degree of freedom, a bound can be more than a float holds."""
    return np.asarray(np.exp(np.clip(logarithms, -20, 20)))


def _errors(changes: Sequence[Change]) -> dict[int, tuple[float, int]]:
    """The standard error and degrees of freedom of a moderated t-test, where there can be one."""
    medians = {n: float(stats.chi2.median(n)) / n for n in {c.freedom for c in changes} - {0}}
    variances: dict[Hashable, list[float]] = defaultdict(list)
    freedoms: dict[Hashable, int] = defaultdict(int)
    for change in (change for change in changes if change.freedom):
        for peers in change.peers:
            variances[peers].append(change.variance / medians[change.freedom])
            freedoms[peers] += change.freedom
    typical = {peers: median(found) for peers, found in variances.items()}
    errors = {}
    for at, change in enumerate(changes):
        if not (known := [peers for peers in change.peers if peers in typical]):
            continue
        prior = max(typical[peers] for peers in known)
        borrowed = min(_PRIOR_FREEDOM, max(freedoms[peers] for peers in known) - change.freedom)
        freedom = change.freedom + borrowed
        variance = (change.freedom * change.variance + borrowed * prior) / freedom
        # The rounds of one visit share its process, which shifts them by about one's noise.
        share = 1 / len(change.values) + (0.5 if change.is_of_one_visit else 0)
        errors[at] = max(math.sqrt(variance * share), change.least_error, _SMALLEST_ERROR), freedom
    return errors
