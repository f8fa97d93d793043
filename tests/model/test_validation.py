"""The intervals, and the comparison of the two models, on the reference run's samples."""

from dataclasses import replace

import pytest

from fhecast.ir.usage import Context, Operation, Usage
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.model import spread, validation
from fhecast.model.fitting import fit
from fhecast.model.pricing import ADDITIVE, LEVEL_AWARE, price
from fhecast.store.calibrations import reference_calibration
from support.runs import reference, samples_of, some_jobs


@pytest.fixture(scope="module")
def forecasts():
    return validation.forecasts(reference(), reference_calibration())


def test_the_shipped_intervals_hold_nine_in_ten_measurements(forecasts):
    ours = forecasts[forecasts.model == LEVEL_AWARE]
    assert (ours.groupby("threads").covered.mean() >= 0.9).all()
    assert ours.half_width.median() < 0.25


def test_the_shipped_ranges_are_those_of_the_shipped_samples():
    for backend in reference().backends:
        fitted = fit(reference().on(backend)).calibration
        assert reference_calibration(backend).probe_range == fitted.probe_range, backend


def test_slow_spells_within_a_job_widen_the_interval_of_their_thread_count_alone():
    jobs = some_jobs(2)
    assert [job.threads for job in jobs] == [1, 2]
    for sample in samples_of(jobs):
        sample.probe_seconds = 1e-3
    for sample in samples_of(jobs[1:])[::5]:
        sample.probe_seconds *= 2
        sample.seconds *= 2
    calibration = fit(replace(reference(), jobs=jobs)).calibration
    usage = Usage.of(Context("openfhe-ckks", OpenFheCkks(13, 10, 8)), {Operation("mult", 4): 1})
    one, two = (price([calibration], usage, threads) for threads in (1, 2))
    assert one.high == pytest.approx(one.steady_high)
    slow = 2e-3 / calibration.probe_seconds[2]
    assert two.high / two.seconds >= slow > 1.5


def test_three_visits_outvote_a_slow_spell_that_one_visit_would_not():
    jobs = some_jobs(1)
    for sample in samples_of(jobs):
        sample.probe_seconds = 2e-3 if sample.round == 1 else 1e-3
    once = spread.probe_ranges(jobs, {1: 1e-3})
    for sample in samples_of(jobs):
        sample.visit = sample.round
    assert (once, spread.probe_ranges(jobs, {1: 1e-3})) == ({1: (1, 2)}, {1: (1, 1)})


def test_the_shared_spread_is_that_of_sets_left_out_and_never_nothing():
    fitted = fit(reference().on("tenseal-bfv"))
    design, fits = fitted.design, fitted.calibration.fits
    one_set = design[(design.log_n == 13) & (design.depth == 8)]
    assert spread.shared_spread(one_set, fits) == {1: pytest.approx(0.05)}
    slowed = design.assign(seconds=design.seconds * (1 + design.index.isin(one_set.index)))
    assert spread.shared_spread(slowed, fits)[1] > 2 * fitted.calibration.shared_spread[1]


def test_the_probes_around_programs_never_set_the_range():
    jobs = some_jobs(1)
    before = fit(replace(reference(), jobs=jobs)).calibration
    for number, case in enumerate(jobs[0].cases[:8]):
        program = case.model_copy(update={"kind": "program", "program": str(number)}, deep=True)
        for sample in program.samples:
            sample.probe_seconds *= 10
        jobs[0].cases.append(program)
    after = fit(replace(reference(), jobs=jobs)).calibration
    slowest = [each.probe_range[1][1] * each.probe_seconds[1] for each in (before, after)]
    assert slowest[1] == pytest.approx(slowest[0])


def test_the_additive_model_is_judged_on_programs_that_start_at_the_top(forecasts):
    fair = validation.on_equal_terms(forecasts)
    matmul = fair[fair.program == "micro/matmul"]
    assert len(matmul)
    assert matmul.keep_levels.all()
    assert (fair.model == ADDITIVE).sum() == (fair.model == LEVEL_AWARE).sum()
    drawn = validation.compared(forecasts)
    assert (drawn.model == LEVEL_AWARE).sum() == len(forecasts) // 2
    assert drawn[drawn.model == ADDITIVE].starts_at_top.all()
