"""What validation leaves out of a fit, and the scorecard of the forecasts that result."""

from dataclasses import replace

import pytest

from fhecast.model import held_out, scorecard
from fhecast.model.fitting import fit
from fhecast.model.pricing import LEVEL_AWARE
from fhecast.plots import scores
from fhecast.store.calibrations import reference_calibration
from support.runs import reference, samples_of

BACKEND = "tenseal-bfv"


def forecasts_of(jobs):
    run = replace(reference(), jobs=jobs)
    rows = held_out.forecasts(run, lambda *what: fit(*held_out.without(run, *what)).calibration)
    return rows[rows.model == LEVEL_AWARE]


def calibrating(log_n, with_program=False):
    """A job of primitives. Its program is a copy of its top product."""
    jobs = reference().on(BACKEND).encrypted_jobs
    job = next(j for j in jobs if j.parameters["log_n"] == log_n and len(j.cases) > 20)
    job = job.model_copy(deep=True)
    product = next(case for case in job.cases if case.program == "primitives/mult")
    if with_program:
        job.cases.append(product.model_copy(update={"kind": "program", "program": "t2/product"}))
    return job


@pytest.fixture(scope="module")
def shipped():
    """Each by its backend's whole fit, which is enough to test the counting."""
    return held_out.forecasts(reference(), lambda backend, _: reference_calibration(backend))


@pytest.mark.parametrize("log_n", [13, 15])
def test_no_primitive_of_a_programs_set_moves_its_forecast_whatever_the_slots(log_n):
    others = [calibrating(12), calibrating(14), calibrating(log_n, with_program=True)]
    twin = calibrating(log_n)
    twin.parameters = twin.parameters | {"slots": 32}
    for sample in samples_of([twin]):
        sample.seconds *= 10
    alone, beside = forecasts_of(others), forecasts_of([*others, twin])
    assert list(beside.held_out) == list(beside.unseen_ring) == [True]
    assert beside.error.item() == pytest.approx(alone.error.item())


def test_a_ring_is_seen_if_another_set_has_it():
    other = calibrating(13)
    other.parameters = other.parameters | {"scale_bits": 59}
    rows = forecasts_of([calibrating(12), other, calibrating(13, with_program=True)])
    assert (list(rows.held_out), list(rows.unseen_ring)) == ([True], [False])


def test_a_program_that_only_its_own_set_can_price_is_forecast_but_not_held_out():
    rows = forecasts_of([calibrating(13, with_program=True)])
    assert list(rows.held_out) == [False]
    assert list(scorecard.scorecard(rows).of) == [scorecard.NOT_HELD_OUT]


def test_programs_that_shaped_the_model_are_not_held_out(shipped):
    shaped = shipped.program.isin(held_out.SHAPED_THE_MODEL) | (shipped.suite == "validation")
    assert shaped.any()
    assert (shipped.held_out == ~shaped).all()
    assert not shipped.secure_and_real[shipped.insecure | (shipped.suite == "table3")].any()
    assert "vip" in set(shipped.suite[shipped.secure_and_real])


def test_programs_and_cases_are_counted_apart_and_as_measured(shipped):
    rows = shipped.query("backend == @BACKEND and model == @LEVEL_AWARE and held_out")
    rows = rows.groupby("program").filter(lambda each: len(each) == 3)
    first, second = rows.program.unique()[:2]
    rows = rows.loc[[*rows.index[rows.program == first], rows.index[rows.program == second][0]]]
    rows = rows.assign(raw_error=[0.1, -0.1, 0.1, -0.5], error=0.0)
    time = scorecard.scorecard(rows).iloc[0]
    assert (time.value, time.over_programs, time.worst) == pytest.approx((0.2, 0.3, -0.5))
    assert (time.programs, time.cases, time.met) == (2, 4, False)
    assert scores.sentences(rows)[0].endswith(
        "20.0% from the measured ones, over 4 cases of 2 programs (30.0% over programs)."
    )
    assert scorecard.COVERAGE not in set(scorecard.scorecard(rows).figure)


@pytest.mark.parametrize(("seconds", "share"), [(0.9, 1), (1.04, 1), (1.06, 0)])
def test_a_pick_counts_within_five_percent_of_the_winner(shipped, seconds, share):
    rows = shipped.query("program == 't2/crc8' and model == @LEVEL_AWARE and threads == 1")[:2]
    card = scorecard.scorecard(rows.assign(forecast=[1, 2], seconds=[seconds, 1]))
    assert card[card.figure == scorecard.PICKS].value.item() == share


def test_a_machine_that_never_settled_is_noted():
    jobs = [calibrating(12), calibrating(13)]
    assert "never settled" not in str(list(scores.caveats(replace(reference(), jobs=jobs))))
    jobs[0].settled = False
    assert (
        "never settled in 1 of 2 jobs" in next(scores.caveats(replace(reference(), jobs=jobs))).text
    )
