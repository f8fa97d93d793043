import os
import signal
import threading
from dataclasses import replace

import psutil
import pytest

from fhecast.profiler import lock, process
from fhecast.profiler.host import Host
from fhecast.profiler.runner import run_job
from fhecast.store.disk.scratch import SWEEPER
from support.hardware import fake_environment, write
from support.programs import small_job


def in_round_two(action):
    def tell(message):
        if message.startswith("Round 2"):
            (worker,) = (p for p in psutil.Process().children() if SWEEPER not in p.cmdline())
            action(worker)

    return tell


def test_a_job_keeps_raw_samples_and_what_the_library_resolved():
    job = small_job("primitives/add", "micro/logistic", passes=("operations", "memory"), repeats=3)
    result = run_job(job)
    add, logistic = result.cases
    assert (result.status, result.library["ring_dimension"], result.threads_observed) == (
        "ok",
        2048,
        1,
    )
    assert [sample.round for sample in add.samples] == [0, 1, 2]
    assert all(sample.seconds >= 0.002 and sample.probe_seconds > 0 for sample in add.samples)
    assert logistic.correct
    assert 0 < logistic.max_error < logistic.tolerance
    assert all(entry.seconds > 0 for entry in logistic.operations)
    assert set(logistic.setup_seconds) == {"keygen", "encrypt", "decrypt"}
    assert 20e6 < logistic.peak_bytes < 100e6
    # Every round ends for all cases before the next begins.
    in_order = sorted((s.at, s.round) for case in result.cases for s in case.samples)
    assert [number for _, number in in_order] == [0, 0, 1, 1, 2, 2]


def test_an_inherited_thread_count_is_overruled(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("OMP_THREAD_LIMIT", "1")
    seen = []
    result = run_job(small_job(threads=2), in_round_two(lambda w: seen.append(w.num_threads())))
    assert (result.threads_observed, seen) == (2, [2])


def test_every_thread_is_pinned():
    cpu, seen = max(os.sched_getaffinity(0)), []
    watch = in_round_two(lambda w: seen.extend(os.sched_getaffinity(t.id) for t in w.threads()))
    assert run_job(small_job(cpus=[cpu]), watch).cpus == [cpu]
    assert seen == [{cpu}]


def test_a_wrong_answer_voids_its_timing_alone():
    job = small_job("primitives/add", "primitives/mult")
    check = job.programs[1].check
    wrong = replace(check, expected=[check.expected[0] + 0.01])
    job.programs[1] = replace(job.programs[1], check=wrong)
    result = run_job(job)
    right, wrong = result.cases
    assert (result.status, right.correct, wrong.correct) == ("wrong", True, False)
    assert wrong.max_error == pytest.approx(0.01, rel=1e-3)
    assert wrong.seconds() is None
    assert right.seconds().median > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sent", "timeout", "cause"),
    [
        (signal.SIGSEGV, None, "crashed (SIGSEGV)"),
        (signal.SIGKILL, None, "lack of memory"),
        (signal.SIGSTOP, None, "hung"),
        (signal.SIGSTOP, 1.9, "raise timeout_seconds"),
    ],
)
def test_a_dead_or_hung_worker_becomes_a_failure_record(monkeypatch, sent, timeout, cause):
    monkeypatch.setattr(process, "STALL_SECONDS", 1.5)
    result = run_job(small_job(timeout=timeout), in_round_two(lambda w: w.send_signal(sent)))
    assert (result.status, result.cases) == ("failed", [])
    assert cause in result.failure
    assert not psutil.Process().children()


def test_a_library_that_does_not_import_names_its_environment(tmp_path, openfhe, monkeypatch):
    broken = write(tmp_path / "wheel", {"openfhe.py": "raise ImportError('GLIBC_2.38 not found')"})
    code = f'shift; PYTHONPATH="{broken}" exec "{openfhe.python}" "$@"'
    prefix = fake_environment(tmp_path, openfhe, code, monkeypatch)
    failure = run_job(small_job()).failure
    assert "The openfhe environment is broken" in failure
    assert "GLIBC_2.38" in failure
    assert f"Delete the folder {prefix}" in failure


def test_a_jobs_name_follows_what_it_measures():
    machine, job = Host().describe(), small_job()
    assert job.name(machine) == small_job(timeout=5).name(machine)
    others = [small_job(threads=2), small_job(repeats=9), small_job("primitives/add")]
    names = {job.name(machine.model_copy(update={"cpu": "other"})), job.name(machine)}
    assert len(names | {other.name(machine) for other in others}) == 5


@pytest.mark.parametrize("second", [lock.measuring, lock.beside_no_measurement])
def test_nothing_runs_beside_a_measurement(tmp_path, monkeypatch, second):
    monkeypatch.setattr(lock, "HOST_LOCK", tmp_path / "lock")
    waiting, order = threading.Event(), []

    def follow():
        with second(lambda _: waiting.set()):
            order.append("second")

    with lock.measuring(print):
        thread = threading.Thread(target=follow)
        thread.start()
        assert waiting.wait(10)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]
