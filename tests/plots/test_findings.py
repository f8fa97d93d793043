"""The first page's sentences, on the reference run and on parts of it."""

from dataclasses import replace

import pandas as pd
import pytest

from fhecast.model import validation
from fhecast.papers.cryptoracle.sentences import against_additive
from fhecast.papers.vip import tables as vip
from fhecast.papers.vip.sentences import slowdowns
from fhecast.plots import omissions
from fhecast.plots.chapter import security
from fhecast.store.calibrations import reference_calibration
from fhecast.store.runs import Unmeasured
from support.runs import reference, some_jobs


@pytest.fixture(scope="module")
def calibrations():
    return {backend: reference_calibration(backend) for backend in reference().backends}


def with_jobs(jobs, **manifest):
    fields = {"notes": [], "unmeasured": [], "noisy": []} | manifest
    return replace(reference(), jobs=jobs, manifest=reference().manifest.model_copy(update=fields))


def gates_only_forecast():
    """Like a short run, which measures the cheap benchmarks and plans the rest."""
    jobs = [job for job in reference().jobs if job.is_held_out]
    planned = [
        Unmeasured(
            backend=job.backend,
            parameters=job.parameters,
            threads=job.threads,
            cases=[case.model_copy(update={"samples": []}) for case in job.cases],
        )
        for job in jobs
        if job.backend == "openfhe-gates"
    ]
    return with_jobs([job for job in jobs if job.backend != "openfhe-gates"], unmeasured=planned)


def test_slowdowns_take_in_the_programs_that_are_only_forecast(calibrations):
    (said,) = slowdowns(vip.benchmarks(gates_only_forecast(), calibrations))
    assert "all 18 VIP-Bench programs" in said
    assert "(`x-gradient`, measured)" in said
    assert "million times (`eulers-approx`, forecast)" in said
    assert "11 come from measurements and 7 from forecasts" in said


def test_slowdowns_of_some_programs_do_not_pass_for_the_suites():
    (said,) = slowdowns(vip.benchmarks(gates_only_forecast(), {}))
    assert "11 of the 18" in said
    assert "no slowdown for the others" in said
    assert "median" not in said


def test_the_two_models_compare_as_measured_and_on_equal_terms(calibrations):
    rows = validation.forecasts(reference(), calibrations["openfhe-ckks"])
    is_additive = rows.model == "additive"
    rows["error"] = 0.01
    rows["raw_error"] = 0.2 + 0.1 * is_additive + 5 * (is_additive & ~rows.starts_at_top)
    (comparison,) = against_additive(rows)
    assert comparison.endswith("that model misses by 30.0% and ours by 20.0%.")
    assert against_additive(rows[~rows.starts_at_top]) == []


def test_the_reference_run_lists_its_forecasts_refusals_and_missing_instruments():
    run = reference()
    said = "\n".join(omissions.sentences(run, run))
    for reason in (*run.manifest.notes, *(noisy.reason for noisy in run.manifest.noisy)):
        assert reason in said
    for expected in ("`vip/bubble-sort`", "`units/udiv`", "`instructions`", "Energy: not shown"):
        assert expected in said
    assert "reference run" not in said


def test_a_small_run_lists_all_that_its_preset_left_out():
    jobs = some_jobs(1)
    jobs[0].cases = [case for case in jobs[0].cases if case.program != "primitives/rotate"]
    for case in jobs[0].cases:
        case.samples, case.stacks = case.valid_samples("time"), {}
    jobs[0].unavailable = {}
    said = "\n".join(omissions.sentences(with_jobs(jobs), reference()))
    assert "has nothing on `aes`, `clear`, `concrete`, `ml`" in said
    for expected in ("`primitives/rotate`", "`workloads/*`", "`t2/*`", "Events:", "Call stacks:"):
        assert expected in said
    assert "`primitives/add`" not in said


def test_reduced_sizes_and_stand_ins_for_data_are_listed():
    jobs = [
        job.model_copy(deep=True)
        for job in reference().jobs
        if any(case.program == "workloads/resnet20" and case.reduced for case in job.cases)
    ]
    jobs[0].cases[0].synthetic_inputs = True
    *_, smaller, synthetic = omissions.sentences(with_jobs(jobs), reference())
    assert smaller.endswith("smaller sizes than in the reference run: `workloads/resnet20`.")
    assert synthetic.endswith("has real data: `workloads/resnet20`.")


@pytest.mark.parametrize(
    ("labels", "said"),
    [
        ({"192-bit secure (128 asked)": 192, "192-bit secure": 192}, "192-bit secure"),
        ({"256-bit secure": 256, "128-bit secure": 128}, "at least 128-bit secure"),
        ({"unrated (a sparse secret)": 0}, "unrated parameters"),
        ({"128-bit secure": 128, "insecure": 0}, "some parameter sets insecure"),
        ({None: None, "128-bit secure": 128}, "128-bit secure"),
        ({None: None}, ""),
    ],
)
def test_a_figures_security_is_the_weakest_of_its_sets_own_labels(labels, said):
    assert security(pd.DataFrame(labels.items(), columns=["security_label", "secure_bits"])) == said
