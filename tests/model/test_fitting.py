"""That a fit is unbiased for times as they are measured."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fhecast.ir.usage import Context, Usage
from fhecast.model.fitting import fit
from fhecast.model.pricing import price
from fhecast.model.regression import on_relative_error
from support.runs import reference, some_jobs

QUIET, BURST = 1e-3, 1.8e-3


def test_scatter_does_not_pull_a_regression_down():
    work = pd.DataFrame({"ntt": np.geomspace(1, 1000, 400), "call": 1.0})
    true = 2 * work.ntt + 5
    result = on_relative_error(work, true * np.resize([0.7, 1.3], len(work)))
    assert list(result.fittedvalues) == pytest.approx(list(true), rel=0.01)


def with_bursts(slow_in_ten, is_marked):
    """A run in which so many cases lay wholly in a burst."""
    jobs = some_jobs(1)
    for number, case in enumerate(jobs[0].cases):
        is_slow = number % 10 < slow_in_ten
        for sample in case.samples:
            sample.probe_seconds = BURST if is_slow else QUIET
            sample.in_burst = is_slow and is_marked
    return replace(reference(), jobs=jobs)


@pytest.mark.parametrize(
    ("slow_in_ten", "is_marked", "usual"),
    [(3, False, QUIET), (5, False, QUIET), (8, False, BURST), (8, True, QUIET), (10, True, BURST)],
)
def test_the_usual_pace_is_one_of_the_machines_speeds(slow_in_ten, is_marked, usual):
    assert with_bursts(slow_in_ten, is_marked).probe_seconds == {1: usual}


def test_outvoted_bursts_do_not_move_a_fit():
    quiet, bursty = with_bursts(0, True), with_bursts(0, True)
    for run in (quiet, bursty):
        for case in run.jobs[0].cases:
            case.samples = [case.valid_samples("time")[0].model_copy() for _ in range(3)]
    for case in bursty.jobs[0].cases:
        for sample in case.samples[1:]:
            sample.seconds *= 1.5
            sample.probe_seconds, sample.in_burst = BURST, True
    before, after = (fit(run).calibration.by_threads["mult"][1] for run in (quiet, bursty))
    assert after.coefficients == pytest.approx(before.coefficients)


def test_concretes_call_and_lookups_add_up_to_their_primitives_on_two_threads():
    (job,) = (
        job.model_copy(deep=True)
        for job in reference().on("concrete").encrypted_jobs
        if job.threads == 2 and any(case.kind == "primitive" for case in job.cases)
    )
    job.cases = [case for case in job.cases if case.kind == "primitive"]
    for case in job.cases:
        for sample in case.samples:
            sample.calls, sample.probe_seconds = 1, QUIET
            sample.seconds = 0.1 + 0.01 * case.tally.total()
    alone = [each for each in reference().jobs if each.backend == "concrete" and each.threads == 1]
    calibration = fit(replace(reference(), jobs=[*alone, job]).on("concrete")).calibration
    for case in job.cases:
        usage = Usage.of(Context("concrete", job.parameter_set), case.tally)
        assert price([calibration], usage, 2).seconds == pytest.approx(case.seconds().median)
