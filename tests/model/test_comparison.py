import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fhecast.api.comparing import compare_runs
from fhecast.model.comparison import compare
from fhecast.store.runs import Run
from support.programs import fhecast
from support.runs import on_another_machine, reference, samples_of, some_jobs, stored


def simulated(seed, noise=0.02, pace=1.0, build="a"):
    """Every call takes a second, but for the noise of its sample, its job and the pace."""
    random, jobs = np.random.default_rng(seed), some_jobs()
    for job in jobs:
        job.library["build"] = build
        for case in job.cases:
            shift = random.normal(0, noise / 2)
            for sample in case.samples:
                drift = pace * math.exp(random.normal(0, noise))
                sample.probe_seconds = 1e-3 * drift
                sample.seconds = sample.calls * drift * math.exp(shift + random.normal(0, noise))
    return jobs


def compared(first, second, threshold=0.05):
    runs = (replace(reference(), jobs=jobs) for jobs in (first, second))
    return pd.DataFrame(compare(*runs, threshold).cases)


def slowed(jobs, factor, program=""):
    for sample in samples_of(jobs, program):
        sample.seconds *= factor
    return jobs


@pytest.mark.parametrize("noise", [0.005, 0.05, 0.2])
def test_a_repeat_is_not_flagged_and_its_intervals_hold_one(noise):
    rows = pd.concat(compared(simulated(n, noise), simulated(n + 9, noise), 0) for n in range(3))
    assert (rows.verdict != "same").mean() < 0.01
    assert 0.85 < ((rows.ratio_low < 1) & (rows.ratio_high > 1)).mean() < 0.99


@pytest.mark.slow
def test_the_reference_runs_early_samples_match_its_late_ones():
    halves = [[job.model_copy(deep=True) for job in reference().jobs] for _ in range(2)]
    for is_late, jobs in enumerate(halves):
        for case in (case for job in jobs for case in job.cases):
            case.samples = [s for s in case.samples if (s.round > 1) == is_late]
    rows = compared(*halves)
    assert len(rows) > 1000
    assert (rows.verdict != "same").mean() < 0.05


@pytest.mark.parametrize(("factor", "verdict"), [(1.3, "slower"), (0.7, "faster"), (1.03, "same")])
def test_a_change_is_found_where_it_was_made_if_it_passes_the_threshold(factor, verdict):
    rows = compared(simulated(1, 0.002), slowed(simulated(2, 0.002), factor, "/rotate"))
    is_changed = rows.program == "primitives/rotate"
    assert set(rows.verdict[is_changed]) == {verdict}
    assert set(rows.verdict[~is_changed]) == {"same"}
    assert rows.ratio[is_changed].median() == pytest.approx(factor, rel=0.01)


@pytest.mark.parametrize(
    ("pace", "build", "verdict"), [(1.3, "a", "same"), (1.3, "b", "slower"), (3, "a", "slower")]
)
def test_a_slower_probe_is_drift_unless_the_build_changed_or_it_is_large(pace, build, verdict):
    rows = compared(simulated(1), simulated(2, pace=pace, build=build))
    assert (rows.verdict == verdict).mean() > 0.95
    assert rows.measured_ratio.median() == pytest.approx(pace, rel=0.02)


def test_only_the_latest_build_of_a_case_counts():
    later = slowed(simulated(3, build="b"), 3, "/rotate")
    for job in later:
        job.started = "9999"
    rows = compared(simulated(1), later + simulated(2))
    changed = rows[rows.program == "primitives/rotate"]
    assert set(changed.verdict) == {"slower"}
    assert changed.ratio.median() == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize(("pace", "is_taken_out"), [(1, True), (3, False)])
def test_the_notes_say_what_became_of_the_drift(pace, is_taken_out):
    sides = simulated(1), simulated(2, pace=pace, build="b")
    answer = compare_runs(*(replace(reference(), jobs=jobs) for jobs in sides), 0.05)
    notes = " ".join(answer.notes)
    assert ("drift taken out" in notes) == is_taken_out
    assert ("measure A again" in notes) != is_taken_out
    assert answer.a["builds"] != answer.b["builds"]


def test_a_run_that_failed_whole_leaves_no_earlier_table(tmp_path):
    (job,) = jobs = some_jobs(1)
    a, table = stored(tmp_path / "a", jobs), tmp_path / "cases.csv"
    job.status, job.failure, job.cases = "failed", "The worker hung.", []
    table.write_text("program,ratio,verdict,format_version\nx,1,same,1\n")
    fhecast("compare", a, stored(tmp_path / "b", jobs), "--csv", table)
    assert list(pd.read_csv(table).verdict) == []


def test_another_machines_pace_is_never_taken_out():
    rows = compared(simulated(1), on_another_machine(simulated(2, pace=1.2)))
    assert rows.ratio.median() == pytest.approx(1.2, rel=0.02)


@pytest.mark.slow
def test_the_command_fails_on_a_regression_only_when_asked(tmp_path):
    a, repeat = stored(tmp_path / "a", simulated(1)), stored(tmp_path / "repeat", simulated(2))
    slow = stored(tmp_path / "slow", slowed(simulated(3), 2, "/rotate"))
    assert fhecast("compare", a, repeat, "--fail-on-regression").returncode == 0
    assert fhecast("compare", slow, a, "--fail-on-regression").returncode == 0
    done = fhecast("compare", a, slow, "--csv", tmp_path / "all.csv")
    assert done.returncode == 0
    assert "primitives/rotate, level" in done.stdout
    done = fhecast("compare", a, slow, "--fail-on-regression", "--json")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["regression"]) == (1, True)
    assert len(pd.read_csv(tmp_path / "all.csv")) == len(answer["cases"])


@pytest.mark.slow
def test_a_failed_job_is_a_regression_and_nothing_to_test_is_no_pass(tmp_path):
    a, jobs = stored(tmp_path / "a", some_jobs()), some_jobs()
    jobs[0].status, jobs[0].failure, jobs[0].cases = "failed", "The worker hung.", []
    done = fhecast("compare", a, stored(tmp_path / "failed", jobs), "--fail-on-regression")
    assert (done.returncode, "The worker hung." in done.stdout) == (1, True)

    done = fhecast("compare", a, stored(tmp_path / "other", some_jobs(3)[2:]))
    assert (done.returncode, "no timed case in common" in done.stderr) == (2, True)

    jobs[1].cases = jobs[1].cases[:2]
    for case in jobs[1].cases:
        case.samples = case.valid_samples("time")[:1]
    once = stored(tmp_path / "once", jobs[1:])
    done = fhecast("compare", once, once, "--fail-on-regression")
    assert (done.returncode, "--repeats 3" in done.stderr) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["job", "case", "wrong"])
def test_a_case_that_only_the_baseline_has_is_a_regression(tmp_path, loss):
    a, jobs = stored(tmp_path / "a", some_jobs()), some_jobs()
    if loss == "job":
        jobs.pop()
    elif loss == "case":
        jobs[0].cases.pop()
    else:
        jobs[0].cases[0].correct = False
    b = stored(tmp_path / "b", jobs)
    done = fhecast("compare", a, b, "--fail-on-regression")
    assert (done.returncode, "Missing in B" in done.stdout) == (1, True)
    assert not compare_runs(Run.load(b), Run.load(a), 0.05).regression
