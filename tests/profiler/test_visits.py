from itertools import chain, count, repeat
from statistics import median

import pytest

from fhecast.api import measuring as api
from fhecast.profiler.host import Host
from fhecast.profiler.perf import Perf
from fhecast.profiler.runner import Measuring, run_job
from fhecast.profiler.settling import Retake, settle
from fhecast.profiler.worker import Worker
from fhecast.store.case import Case
from fhecast.store.disk.paths import Workspace
from fhecast.store.job import JobResult
from fhecast.store.readings import Sample
from support.programs import small_job


@pytest.fixture
def calls(monkeypatch):
    """The commands that each worker was given."""
    given, ask = {}, Worker.ask

    def noted(worker, command, *more, **fields):
        given.setdefault(worker.pid, []).append(command)
        return ask(worker, command, *more, **fields)

    monkeypatch.setattr(Worker, "ask", noted)
    return given


def with_probe(monkeypatch, of_samples, of_waiting=None):
    """The real worker, on a machine whose probe takes those times, and each call as long."""
    sample = Worker.sample

    def paced(worker, region, **more):
        timing = sample(worker, region, **more)
        pace = next(of_samples) if region.probes else 1
        return timing | {"probe_seconds": pace, "seconds": pace / 1000, "calls": 1}

    monkeypatch.setattr(Worker, "sample", paced)
    if of_waiting:
        monkeypatch.setattr(Worker, "time_probe", lambda *_: next(of_waiting))


def timed(*paces):
    case = Case(program="p", kind="program", summary="")
    for pace in paces:
        add(case, pace)
    return case


def add(case, pace):
    fields = {"purpose": "time", "round": 0, "at": 0, "calls": 1, "cpu_seconds": pace}
    case.samples.append(Sample(**fields, seconds=pace, probe_seconds=pace))


@pytest.mark.slow
def test_a_job_is_taken_up_again_between_its_visits(calls):
    job = small_job("micro/logistic", repeats=4, visits=3, passes=("operations", "counters"))
    measuring = Measuring(job, Host(), Perf())
    while measuring.wants_visit:
        measuring.take_visit()
        stored = JobResult.model_validate_json(measuring.result.model_dump_json())
        if len(stored.visits) == 1:
            stored.started = "2020-01-01T00:00:00+00:00"
        measuring = Measuring(job, Host(), Perf(), result=stored)
    result = measuring.judged()
    (case,), samples = result.cases, result.cases[0].valid_samples("time")
    assert [(each.visit, each.round) for each in samples] == [(0, 0), (1, 1), (2, 2), (2, 3)]
    assert {each.visit for each in case.valid_samples("counters")} <= {0}
    assert [commands.count("itemize") for commands in calls.values()] == [1, 0, 0]
    assert all("finish" in commands for commands in calls.values())
    # The time between visits counts for `at`, and is no part of the job's own.
    assert samples[1].at > 1e8 > result.elapsed_seconds
    assert result.elapsed_seconds > sum(each.preparation_seconds for each in result.visits)
    keygens = [each.setup_seconds["keygen"] for each in result.visits]
    contexts = [each.first_use_seconds["context"] for each in result.visits]
    assert case.setup_seconds["keygen"] == median(keygens)
    assert result.first_use_seconds["context"] == median(contexts)


def test_a_wrong_answer_in_a_later_visit_voids_the_time():
    job = small_job("primitives/add", "primitives/mult", visits=2)
    measuring = Measuring(job, Host(), Perf())
    measuring.take_visit()
    assert all(case.correct for case in measuring.result.cases)
    job.programs[1].check.expected[0] = job.programs[1].check.expected[0] + 0.01
    measuring.take_visit()
    result = measuring.judged()
    assert (result.status, [case.correct for case in result.cases]) == ("wrong", [True, False])


@pytest.mark.slow
def test_a_case_is_warmed_up_in_every_visit(calls):
    (case,) = run_job(small_job(visits=2)).cases
    assert [commands.count("sample") for commands in calls.values()] == [2, 2]
    assert [(each.visit, each.round) for each in case.samples] == [(0, 0), (1, 1)]
    assert all(each.probe_seconds for each in case.samples)


def test_a_burst_is_waited_out_and_outvoted(monkeypatch):
    waiting = iter([2, 2, 2, 1])
    with_probe(monkeypatch, iter([2, 2, 1]), waiting)
    result = run_job(small_job(settle_seconds=600), quiet=1)
    (case,) = result.cases
    assert [(each.seconds, each.in_burst) for each in case.samples] == [
        (0.002, True),
        (0.002, True),
        (0.001, False),
    ]
    assert (case.seconds().median, result.settled, list(waiting)) == (0.001, True, [])


def test_an_extra_visit_loads_the_unsettled_case_alone(calls, monkeypatch):
    with_probe(monkeypatch, iter([1, 2, 1]), repeat(1))
    measuring = Measuring(small_job("primitives/add", "primitives/mult", repeats=1), Host(), Perf())
    measuring.take_visit()
    (spoilt,) = measuring.unsettled()
    assert (measuring.judged().settled, measuring.wants_visit) == (False, False)
    measuring.take_visit(patience=600)
    assert [commands.count("load") for commands in calls.values()] == [2, 1]
    assert ([each.visit for each in spoilt.samples], measuring.judged().settled) == ([0, 1], True)


def test_measure_says_that_the_machine_never_settled(monkeypatch, tmp_path):
    with_probe(monkeypatch, repeat(2))
    monkeypatch.setattr(api, "run_job", lambda job, tell, quiet: run_job(job, tell, quiet=1))
    measured = api.measure_program(small_job(settle_seconds=0.1), Workspace(tmp_path), print)
    assert (measured.settled, measured.seconds, set(measured.in_burst)) == (False, 0.002, {True})
    assert api.UNSETTLED in measured.notes
    assert JobResult.load(tmp_path / measured.result_file).settled is False


@pytest.mark.parametrize("share", [0, 0.9])
def test_measure_says_that_other_programs_kept_the_machine_busy(share, monkeypatch, tmp_path):
    def run_beside_others(job, tell, quiet):
        return run_job(job, tell).model_copy(update={"others_cpu_share": share})

    monkeypatch.setattr(api, "run_job", run_beside_others)
    measured = api.measure_program(small_job(), Workspace(tmp_path), print)
    assert (api.UNDER_LOAD.format(share) in measured.notes) == bool(share)


def test_settling_ends_in_its_time_and_begins_no_sample_that_would_overrun():
    brief, long, clock = timed(2, 2, 2), timed(200, 200, 200), count()
    retakes = [Retake(case, lambda case=case: add(case, 1)) for case in (brief, long)]
    settle(retakes, 1, 100, lambda: 2, lambda: next(clock))
    assert (len(brief.samples), next(clock) < 105) == (3, True)
    probes = chain([2] * 5, repeat(1))
    settle(retakes, 1, 100, lambda: next(probes), lambda: next(clock))
    assert (len(brief.samples), len(long.samples)) == (4, 3)
