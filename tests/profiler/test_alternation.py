import os
import signal
import time

import psutil
import pytest

from fhecast.compiler.program import Target
from fhecast.frontends.finding import find_source
from fhecast.frontends.options import with_options
from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.alternation import Sitting, order_of_round, run_sittings
from fhecast.profiler.job import Job, Sampling
from fhecast.profiler.runner import run_job
from fhecast.profiler.sampler import Sampler
from support.programs import small_job

OPENFHE = BACKENDS["openfhe-ckks"]


def jobs(*rings, rounds=3, visits=1):
    sources = (with_options(find_source("micro/logistic"), {"log_n": ring}) for ring in rings)
    sampling = Sampling(rounds, min_seconds=0.02, passes=("operations", "memory"), visits=visits)
    return [Job(OPENFHE, [s.prepare(Target(OPENFHE))], 1, sampling) for s in sources]


@pytest.fixture
def turns(monkeypatch):
    """Calls each of its hooks with the sampler, the case and the round, before a turn."""
    hooks, take_sample = [], Sampler._time

    def watched(sampler, loaded, number):
        for hook in hooks:
            hook(sampler, loaded, number)
        take_sample(sampler, loaded, number)

    monkeypatch.setattr(Sampler, "_time", watched)
    return hooks


def order_by_the_clock(results):
    samples = [(s, place) for place, r in enumerate(results) for s in r.cases[0].samples]
    return [(s.round, place) for s, place in sorted(samples, key=lambda each: each[0].at)]


def workers():
    return [each for each in psutil.Process().children() if "worker" in " ".join(each.cmdline())]


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_each_takes_every_place_equally_often(count):
    orders = [order_of_round(number, count) for number in range(4 * count)]
    assert all(sorted(order) == list(range(count)) for order in orders)
    for place in zip(*orders, strict=True):
        assert sorted(place) == sorted([*range(count)] * 4)


@pytest.mark.slow
def test_samples_interleave_while_the_other_workers_stand_still(turns):
    seen = []

    def watch(sampler, *_):
        time.sleep(0.02)
        others = [each for each in workers() if each.pid != sampler.worker.pid]
        seen.append([each.status() for each in others])

    turns.append(watch)
    planned, started = jobs(11, 12, 14), time.monotonic()
    results = run_sittings([Sitting(planned, fit_together=True)])
    elapsed = time.monotonic() - started
    assert [result.status for result in results] == ["ok"] * 3
    assert order_by_the_clock(results) == [(n, p) for n in range(3) for p in order_of_round(n, 3)]
    assert seen == [[psutil.STATUS_STOPPED] * 2] * 9
    assert len({result.sitting for result in results} - {None}) == 1
    assert sum(result.elapsed_seconds for result in results) <= elapsed + 0.02
    assert not workers()
    alone = run_job(planned[0])
    assert alone.sitting is None
    assert results[0].cases[0].peak_bytes == pytest.approx(alone.cases[0].peak_bytes, rel=0.1)
    assert results[2].cases[0].peak_bytes > 1.3 * alone.cases[0].peak_bytes


@pytest.mark.slow
def test_partners_take_each_case_back_to_back_on_one_core_and_anew_in_each_visit(turns):
    seen = []

    def watch(sampler, loaded, number):
        pid = sampler.worker.pid
        seen.append((pid, (sampler.visit, number, loaded.program.name, os.sched_getaffinity(pid))))

    turns.append(watch)
    job = small_job("primitives/add", "primitives/negate", repeats=4, visits=2)
    results = run_sittings([Sitting([job, job], fit_together=True)])
    pids, places = zip(*seen, strict=True)
    assert places[0::2] == places[1::2]
    assert {(visit, number) for visit, number, *_ in places} == {(0, 0), (0, 1), (1, 2), (1, 3)}
    assert {len(cores) for *_, cores in places} == {1}
    assert [pids[0::2].count(pid) for pid in set(pids)] == [2] * 4  # each leads equally often
    assert [len(result.visits) for result in results] == [2, 2]


@pytest.mark.slow
def test_jobs_that_do_not_fit_together_alternate_with_one_worker_at_a_time(turns):
    alive = []
    turns.append(lambda *_: alive.append([each.pid for each in workers()]))
    results = run_sittings([Sitting(jobs(11, 12, rounds=2), fit_together=False)])
    assert order_by_the_clock(results) == [(n, p) for n in range(2) for p in order_of_round(n, 2)]
    assert len({pid for (pid,) in alive}) == 4
    for result in results:
        assert result.cases[0].correct
        assert all(entry.seconds for entry in result.cases[0].operations)


@pytest.mark.slow
def test_a_worker_that_dies_leaves_the_others_their_results(turns):
    def kill(sampler, _, number):
        if number == 1 and sampler.job.parameters.log_n == 11:
            os.kill(sampler.worker.pid, signal.SIGKILL)

    turns.append(kill)
    dead, other = run_sittings([Sitting(jobs(11, 12, visits=2), fit_together=True)])
    assert (dead.status, dead.program, dead.cases) == ("failed", "micro/logistic", [])
    assert "SIGKILL" in dead.failure
    assert (other.status, [s.round for s in other.cases[0].samples]) == ("ok", [0, 1, 2])
