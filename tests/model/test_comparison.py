import json
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import fhecast as fc
from fhecast.api.comparing import compare_runs
from fhecast.model.comparison import compare
from fhecast.profiler.recorder import Slowing
from fhecast.store.readings import Sample
from fhecast.store.runs import Run
from support.programs import fhecast
from support.recorded import slowed_build
from support.runs import on_another_machine, reference, samples_of, some_jobs, stored

OPERATIONS = ("add", "sub", "negate", "mult", "square", "rescale", "rotate", "encode")


@cache
def templates():
    """Two parameter sets, with eight operations at two levels each."""
    jobs = some_jobs()
    for job in jobs:
        found = ([c for c in job.cases if c.program == f"primitives/{op}"] for op in OPERATIONS)
        job.cases = [case for cases in found for case in cases[:2]]
    return jobs


def simulated(seed, noise=0.02, pace=1.0, build="a", sitting=None, visits=3, rounds=4):
    """Every call takes a second, but for the pace, bursts, and the noise of its process and sample.

    The runs of one sitting share the pace of each visit, which the probe sees.
    """
    own, jobs = np.random.default_rng(seed), []
    machine = np.random.default_rng(seed if sitting is None else [sitting, 1])
    for template in templates():
        moods, cases = machine.normal(math.log(pace), 2 * noise, (visits, 1)), []
        process = own.normal(0, noise / 2, (visits, 1))
        for case in template.cases:
            bursts = (own.random((visits, rounds)) < 0.05) * own.uniform(0, 10 * noise)
            luck = process + own.normal(0, noise / 2, (visits, 1))
            times = np.exp(moods + luck + bursts + own.normal(0, noise, (visits, rounds)))
            fixed = {"purpose": "time", "at": 0, "calls": 1, "cpu_seconds": 1}
            samples = [
                Sample(
                    **fixed,
                    visit=visit,
                    round=visit * rounds + number,
                    seconds=seconds,
                    probe_seconds=math.exp(moods[visit, 0]),
                )
                for (visit, number), seconds in np.ndenumerate(times)
            ]
            cases.append(case.model_copy(update={"samples": samples}))
        facts = {"library": template.library | {"build": build}, "cases": cases}
        facts["sitting"] = None if sitting is None else f"{sitting}"
        jobs.append(template.model_copy(update=facts))
    return jobs


def repeated(seed, is_paired, **options):
    return [simulated(2 * seed + n, sitting=seed if is_paired else None, **options) for n in (0, 1)]


def compared(first, second, threshold=0.05):
    return compare_runs(*(replace(reference(), jobs=jobs) for jobs in (first, second)), threshold)


def verdicts(answer):
    return {row["program"].partition("/")[2]: row["verdict"] for row in answer.operations}


def slowed(jobs, factor, program="", probe=1):
    for sample in samples_of(jobs, program):
        sample.seconds *= factor
        sample.probe_seconds *= probe
    return jobs


def with_one_case_slowed(jobs, factor):
    for sample in jobs[0].cases[0].samples:
        sample.seconds *= factor
    return jobs


@pytest.mark.slow
@pytest.mark.parametrize(("is_paired", "visits"), [(True, 3), (False, 3), (False, 1)])
def test_a_repeat_passes_and_its_intervals_hold_one(is_paired, visits):
    answers = [compared(*repeated(n, is_paired, noise=0.05, visits=visits)) for n in range(40)]
    assert sum(answer.regression or bool(answer.undecided) for answer in answers) <= 2
    for table in ("operations", "cases"):
        rows = pd.DataFrame(row for answer in answers for row in getattr(answer, table))
        holds = ((rows.ratio_low < 1) & (rows.ratio_high > 1)).mean()
        assert 0.85 < holds <= (0.96 if is_paired else 1)


@pytest.mark.slow
def test_pairs_find_an_operation_a_tenth_slower_and_a_doubled_case():
    trials = [repeated(seed, True, noise=0.03) for seed in range(20)]
    answers = [compared(a, slowed(with_one_case_slowed(b, 2), 1.1, "/rotate")) for a, b in trials]
    assert sum(verdicts(answer)["rotate"] == "slower" for answer in answers) >= 16
    worst = [answer.cases[0] for answer in answers]
    assert sum((c["program"], c["verdict"]) == ("primitives/add", "slower") for c in worst) >= 19


@pytest.mark.slow
def test_the_smallest_change_is_one_that_is_mostly_found_and_half_of_it_is_not():
    found = {1: 0, 0.5: 0}
    for seed in range(20):
        options = {"seed": seed, "is_paired": True, "noise": 0.08}
        rows = compared(*repeated(**options)).operations
        (smallest,) = (row["smallest_change"] for row in rows if row["program"].endswith("/mult"))
        for share in found:
            a, b = repeated(**options)
            answer = compared(a, slowed(b, 1 + share * smallest, "/mult"))
            found[share] += verdicts(answer)["mult"] == "slower"
    assert found[1] >= 14 > 8 >= found[0.5]


@pytest.mark.parametrize("is_paired", [True, False])
@pytest.mark.parametrize(("factor", "verdict"), [(1.3, "slower"), (0.7, "faster"), (1.03, "same")])
def test_a_change_is_found_where_it_was_made_if_it_passes_the_threshold(factor, verdict, is_paired):
    a, b = repeated(1, is_paired, noise=0.002)
    answer = compared(a, slowed(b, factor, "/rotate"))
    assert verdicts(answer) == dict.fromkeys(OPERATIONS, "same") | {"rotate": verdict}
    rows = pd.DataFrame(answer.cases)
    assert set(rows.verdict[rows.program == "primitives/rotate"]) == {verdict}
    assert answer.operations[0]["ratio"] == pytest.approx(factor, rel=0.01)
    assert set(rows.paired) == {is_paired}


def test_noise_is_inconclusive_and_the_result_says_what_could_hide():
    answer = compared(*repeated(1, True, noise=0.15))
    assert set(verdicts(answer).values()) == {"inconclusive"}
    assert (answer.regression, answer.undecided) == (False, None)
    assert "8 inconclusive operations could hide one" in answer.as_text()


@pytest.mark.parametrize("is_paired", [True, False])
@pytest.mark.parametrize(("visits", "rounds"), [(3, 1), (1, 3), (1, 1)])
@pytest.mark.parametrize(
    "slow", [with_one_case_slowed, lambda jobs, by: slowed(jobs, by, probe=by)]
)
def test_five_times_as_long_never_passes(is_paired, visits, rounds, slow):
    a, b = repeated(1, is_paired, noise=0.05, visits=visits, rounds=rounds)
    answer = compared(a, slow(b, 5))
    assert answer.regression if visits * rounds > 1 else answer.regression or answer.undecided
    assert verdicts(answer)["add"] != "same"


def test_a_case_is_not_excused_by_a_probe_that_is_as_much_slower():
    a, b = repeated(1, False)
    for sample in b[0].cases[0].samples:
        sample.seconds *= 5
        sample.probe_seconds *= 5
    assert compared(a, b).regression


def test_an_operation_with_a_slower_case_is_not_the_same():
    a, b = repeated(1, True, noise=0.002)
    answer = compared(a, with_one_case_slowed(b, 1.08))
    assert (answer.verdicts["slower"], verdicts(answer)["add"]) == (1, "inconclusive")


def test_pairs_show_a_uniform_slowdown_that_separate_runs_cannot_tell_from_drift():
    def uniformly(build, sitting):
        later = simulated(2, build=build, sitting=sitting)
        return compared(simulated(1, sitting=sitting), slowed(later, 1.3, probe=1.3))

    assert set(verdicts(uniformly("a", 7)).values()) == {"slower"}
    repeat, rebuilt = uniformly("a", None), uniformly("b", None)
    assert {*verdicts(repeat).values(), *verdicts(rebuilt).values()} == {"inconclusive"}
    assert (repeat.regression, repeat.undecided) == (False, None)
    assert "--builds" in rebuilt.undecided


@pytest.mark.parametrize(("program", "probe"), [("/rescale", 1.3), ("", 1)])
def test_drift_is_only_what_the_probe_and_the_operations_share(program, probe):
    later = slowed(slowed(simulated(2, 0.005, build="b"), 1.3, program), 1, probe=probe)
    found = verdicts(compared(simulated(1, 0.005), later))
    assert (found["rescale"], found["add"]) == ("slower", "same" if program else "slower")


@pytest.mark.slow
def test_the_reference_runs_early_samples_match_its_late_ones():
    halves = [[job.model_copy(deep=True) for job in reference().jobs] for _ in range(2)]
    for is_late, jobs in enumerate(halves):
        for case in (case for job in jobs for case in job.cases):
            case.samples = [s for s in case.samples if (s.round > 1) == is_late]
    found = compare(*(replace(reference(), jobs=jobs) for jobs in halves), 0.05)
    assert len(found.cases) > 1000
    assert "slower" not in {row["verdict"] for row in found.operations + found.cases}


def test_only_the_latest_build_of_a_case_counts():
    later = slowed(simulated(3, build="b"), 3, "/rotate")
    for job in later:
        job.started = "9999"
    worst = compared(simulated(1), later + simulated(2)).operations[0]
    assert (worst["program"], worst["verdict"]) == ("primitives/rotate", "slower")
    assert worst["ratio"] == pytest.approx(3, rel=0.1)


def test_another_machines_pace_is_no_drift():
    answer = compared(simulated(1, 0.005), on_another_machine(simulated(2, 0.005, pace=1.2)))
    assert set(verdicts(answer).values()) == {"slower"}
    assert answer.ratio == pytest.approx(1.2, rel=0.02)


def test_a_baseline_that_failed_in_alternation_is_no_pass(tmp_path):
    a, b = repeated(1, True)
    a[0].status, a[0].failure, a[0].cases = "failed", "The worker hung.", []
    assert (
        "A's failed" in fc.compare(stored(tmp_path / "a", a), stored(tmp_path / "b", b)).undecided
    )


@pytest.mark.parametrize("threshold", [-1, math.nan, "5"])
def test_a_threshold_is_a_percentage(threshold):
    with pytest.raises(fc.InputError, match="Give a percentage"):
        fc.compare("reference", "reference", threshold)


@pytest.mark.slow
def test_a_case_that_the_recorder_really_slows_fails_the_gate(tmp_path):
    preset = tmp_path / "mine.yaml"
    preset.write_text(
        "{repeats: 9, min_seconds: 0.002, passes: [], sweeps: "
        "[{programs: [primitives/rotate, primitives/mult], log_n: 10, depth: 2, levels: [top, 1]}]}"
    )
    with slowed_build() as usual, slowed_build(Slowing("rotate", 50, 2**10, 3)) as slow:
        options = ("--preset", preset, "--fail-on-regression", "--json")
        done = fhecast("compare", "--builds", usual, slow, *options)
    assert done.returncode == 1, done.stderr
    worst, *others = json.loads(done.stdout)["cases"]
    assert (worst["program"], worst["level"], worst["paired"]) == ("primitives/rotate", 2, True)
    assert worst["ratio"] > 5 * max(case["ratio"] for case in others)


def test_a_run_that_failed_whole_leaves_no_earlier_table(tmp_path):
    (job,) = jobs = some_jobs(1)
    a, table = stored(tmp_path / "a", jobs), tmp_path / "cases.csv"
    job.status, job.failure, job.cases = "failed", "The worker hung.", []
    table.write_text("program,ratio,verdict,format_version\nx,1,same,1\n")
    fhecast("compare", a, stored(tmp_path / "b", jobs), "--csv", table)
    assert list(pd.read_csv(table).verdict) == []


@pytest.mark.slow
def test_the_command_fails_on_a_regression_only_when_asked(tmp_path):
    a, repeat = stored(tmp_path / "a", simulated(1)), stored(tmp_path / "repeat", simulated(2))
    slow = stored(tmp_path / "slow", slowed(simulated(3), 2, "/rotate"))
    assert fhecast("compare", a, repeat, "--fail-on-regression").returncode == 0
    assert not fc.compare(slow, a).regression
    assert "Add --builds" in fhecast("compare", a, slow, "--repeats", 3).stderr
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
    assert (done.returncode, "--repeats" in done.stderr) == (2, True)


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
