"""T2 programs through the commands, and the forecasts of every backend."""

import json
import os
import signal
from dataclasses import replace

import psutil
import pytest

import fhecast as fc
from fhecast.libraries.registry import BACKENDS, backends_for
from fhecast.profiler.job import Job, Sampling
from fhecast.profiler.process import WorkerError, own_cpu_seconds
from fhecast.profiler.runner import run_job
from fhecast.store.environments.conda import Environment, environments_folder
from fhecast.store.runs import Run
from support.programs import fhecast
from support.t2 import Library, prepared, source

BODY = "EncInt x; x = {5, 2}; print(7); tstart(); x *= x; print_batched(x, 2); tstop();"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "my program.t2").write_text(source(BODY).text)
    return tmp_path / "my program.t2"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "output"),
    [
        ([], "7\n25 4\n"),
        (["--backend", "clear", "--plain-modulus", 17], "7\n8 4\n"),
        (["--word-bits", 4, "--print-binary", "--security", "none"], "7\n1001 0100\n"),
    ],
)
def test_exec_prints_the_programs_lines_and_nothing_else(file, options, output):
    done = fhecast("exec", file, *options)
    assert (done.returncode, done.stdout) == (0, output)
    assert ("insecure" in done.stderr) == ("none" in options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"backend": "tenseal-ckks"},
            "tenseal-ckks cannot run my program.t2: it computes on whole",
        ),
        ({"backend": "tenseal-bfv", "threads": 2}, "its evaluator has one thread"),
        ({"backend": "concrete", "security": 256}, "128-bit parameters only"),
        ({"backend": "openfhe-gates", "log_n": 12}, "log_n= does not apply"),
        ({"plain_modulus": 100}, "no prime. The next is 101"),
        ({"word_bits": 65}, "word_bits= is 65"),
        ({"log_n": 11, "security": 128}, "not 128-bit secure at depth 1. Use log_n=12"),
        ({"bootstrap": True}, "bootstrap=True is for CKKS"),
        ({"machine": "ryzen-9-7950x"}, "measured on openfhe-ckks only"),
    ],
)
def test_a_backend_says_in_advance_why_it_cannot(file, options, message):
    with pytest.raises(fc.InputError, match=message):
        fc.predict(file, **options)


def test_other_programs_are_refused_by_what_cannot_run_them():
    with pytest.raises(fc.InputError, match="a Python kernel computes on reals"):
        fc.predict("micro/sign", backend="concrete")
    with pytest.raises(fc.InputError, match="word_bits= is for assembly and T2 programs"):
        fc.predict("micro/sign", word_bits=8)
    with pytest.raises(fc.InputError, match="nothing to time"):
        fc.predict("operations/rotate", backend="concrete")
    with pytest.raises(fc.InputError, match="Raise depth="):
        fc.predict("t2/hamming", depth=1)


@pytest.mark.slow
def test_all_ranks_the_backends_and_gives_the_reason_of_each_that_cannot():
    done = fhecast(
        "predict", "t2/insertion-sort", "--size", 8, "--word-bits", 16, "--backend", "all", "--json"
    )
    answer = json.loads(done.stdout)
    times = [each["seconds"] for each in answer["ranking"]]
    assert times == sorted(times)
    assert (answer["backend"], answer["seconds"]) == ("concrete", times[0])
    assert "too noisy" in answer["refused"]["openfhe-bgv"]
    assert len(times) + len(answer["refused"]) == len(backends_for("binary")) - 1


def test_all_ranks_the_libraries_for_a_python_kernel():
    ranking = fc.predict("micro/matmul", size=8, backend="all")
    assert set(ranking.to_frame().backend) == {"openfhe-ckks", "tenseal-ckks"}
    assert ranking.backend in repr(ranking)


@pytest.mark.parametrize(
    ("backend", "primitive"), [("openfhe-gates", "gate_bootstrap"), ("concrete", "lookup")]
)
def test_a_forecast_schedules_the_bootstraps(tmp_path, backend, primitive):
    def speedup(body):
        (tmp_path / "p.t2").write_text(source(f"EncInt x, y; x = 1; y = 2; print({body});").text)
        one, two = (
            fc.predict(tmp_path / "p.t2", backend=backend, word_bits=64, threads=n) for n in (1, 2)
        )
        assert one.operations == two.operations
        return one.seconds / two.seconds

    # A chain gains nothing, though Concrete's fixed cost for a call differs with the threads.
    assert speedup("x < y") == pytest.approx(1, rel=0.05 if backend == "concrete" else None)
    alone, paired = (
        fc.predict(f"primitives/{primitive}", backend=backend, size=32, threads=n).seconds
        for n in (1, 2)
    )
    assert speedup("x & y") > 1.4
    assert speedup("x & y") == pytest.approx(alone / paired)


@pytest.mark.slow
def test_gates_on_two_processes_are_measured_as_one_tree(workspace):
    options = {"backend": "openfhe-gates", "security": "none", "repeats": 1}
    waited_for, before = sum(os.times()[:4]), own_cpu_seconds()
    measured = fc.measure("t2/binary-pir", threads=2, **options)
    of_forks = own_cpu_seconds() - before - (sum(os.times()[:4]) - waited_for)
    assert of_forks > measured.cpu_seconds / 2
    assert (measured.correct, measured.threads_observed, measured.insecure) == (True, 2, True)
    assert measured.answer == measured.exact_answer == {"output": ["17"]}
    assert measured.cpu_seconds > measured.seconds / 3
    forecast = fc.predict("t2/binary-pir", backend="openfhe-gates", security="none")
    assert measured.operations == forecast.operations == {"gate_bootstrap": 56}
    (job,) = Run.load(workspace / "data/runs/measurements").jobs
    assert job.label == "openfhe-gates, TOY, insecure, 2 threads"


@pytest.mark.slow
def test_concrete_compiles_in_folders_that_a_shell_would_misread(tmp_path, monkeypatch):
    Environment("concrete").build(print)
    odd = tmp_path / "Zoë's $(folder)"
    odd.mkdir()
    (odd / "envs").symlink_to(environments_folder())
    monkeypatch.setenv("FHECAST_ENVS", str(odd / "envs"))
    monkeypatch.setattr("tempfile.tempdir", str(odd))
    assert odd in Environment("concrete").python.parents
    library = Library("concrete", 1)
    with library.worker:
        assert library.run(prepared(BODY, "concrete", word_bits=4)) == ["7", "9 4"]


def test_a_dead_gate_process_is_a_failure_and_no_hang():
    program = prepared(BODY, "openfhe-gates", 2, word_bits=4, security="none")
    library = Library("openfhe-gates", 2)
    with library.worker:
        assert library.run(program) == ["7", "9 4"]
        os.kill(psutil.Process(library.worker.pid).children()[0].pid, signal.SIGKILL)
        with pytest.raises(WorkerError, match="evaluates gates died"):
            library.run(program)


def test_noise_that_overflows_is_a_wrong_answer():
    program = prepared("EncInt x; x = 2; x *= x; x *= x; print(x * x);", "openfhe-bgv")
    steps = [s._replace(op="drop") if s.op == "rescale" else s for s in program.plan.steps]
    starved = replace(program, plan=replace(program.plan, steps=steps))
    result = run_job(Job(BACKENDS["openfhe-bgv"], [starved], 1, Sampling(1, passes=())))
    assert (result.status, result.cases[0].seconds()) == ("wrong", None)
