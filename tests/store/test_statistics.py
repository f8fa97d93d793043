import random
from statistics import fmean, median

import pytest
from scipy import stats

from fhecast.store import statistics
from fhecast.store.statistics import Timing, estimate, estimate_over_visits, votes_lacking


def visits(*seconds):
    """One sample each. The probe showed a burst for those over 1.5."""
    return [Timing(each, visit, each > 1.5) for visit, each in enumerate(seconds)]


def test_one_visit_has_the_interval_of_its_samples():
    seconds = [1.0, 1.3, 0.9, 1.1, 1.2, 1.05]
    assert estimate_over_visits([Timing(each, 0) for each in seconds]) == estimate(seconds)


def test_many_samples_do_not_hide_that_visits_differ():
    timings = [Timing(each, visit) for visit, each in enumerate((1.0, 1.2, 1.4)) for _ in range(50)]
    found = estimate_over_visits(timings)
    assert found.median == 1.2
    assert found == pytest.approx(estimate_over_visits(visits(1.0, 1.2, 1.4)))
    assert found.unstable


@pytest.mark.parametrize(
    ("seconds", "middle", "lacking", "unstable"),
    [
        ((1.0, 1.02, 1.04), 1.02, 0, False),
        ((1.0, 1.02), 1.01, 0, False),
        ((1.0, 1.02, 1.9), 1.02, 0, False),
        ((1.0, 1.8, 1.9), 1.0, 0, True),
        ((1.7, 1.8, 1.9), 1.8, 1, False),
        ((1.7, 1.8, 1.9, 1.0), 1.0, 0, True),
        ((1.6, 1.7, 1.8, 1.9, 2.0, 1.0), 1.6, 1, True),
    ],
)
def test_a_quiet_sample_outvotes_three_from_bursts(seconds, middle, lacking, unstable):
    timings = visits(*seconds)
    found = estimate_over_visits(timings)
    assert (found.median, found.unstable) == (pytest.approx(middle), unstable)
    assert votes_lacking([each.in_burst for each in timings]) == lacking


@pytest.mark.parametrize("freedom", [3, 4, 5, 10, 100])
def test_the_quantile_is_students(freedom):
    assert statistics._t_quantile(freedom) == pytest.approx(stats.t.ppf(0.95, freedom), rel=0.005)


@pytest.mark.parametrize(
    ("spread", "bursts", "least", "most"),
    [(0.045, 0, 0.88, 0.95), (0.045, 0.25, 0.85, 0.95), (0.02, 0.25, 0.9, 1), (0.08, 0, 0.75, 0.9)],
)
def test_the_interval_of_three_visits_holds_the_quiet_time(spread, bursts, least, most):
    """On a simulated machine whose quiet time is 1. It holds less where visits scatter widely."""
    chance = random.Random(0)

    def sample(visit):
        in_burst = chance.random() < bursts
        slowdown = chance.uniform(1.2, 1.75) if in_burst else 1
        return Timing(chance.lognormvariate(0, spread) * slowdown, visit, in_burst)

    found = [estimate_over_visits(list(map(sample, range(3)))) for _ in range(2000)]
    assert least < fmean(each.low <= 1 <= each.high for each in found) <= most
    assert median(each.high - each.low for each in found) / 2 < 0.08
