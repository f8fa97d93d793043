"""`predict --trace`: its steps, its totals and its file."""

import json
import os
import random
import subprocess
import sys
import threading
from collections import Counter

import numpy as np
import pytest

import fhecast as fc
from fhecast.api import tracing
from fhecast.compiler.gates import plan as gate_plans

SMALL = {"machine": "reference", "log_n": 12}
PREDICT = [sys.executable, "-m", "fhecast.cli", "predict", "--machine", "reference"]


@fc.kernel(x=fc.Reals(8))
def shifted(x):
    return (x * x).rotate(3) + x * 0.7310585


def traced(path, program, **options):
    forecast = fc.predict(program, trace=path, **{"machine": "reference"} | options)
    return forecast, [json.loads(line) for line in path.read_text().splitlines()]


def assert_adds_up(forecast, steps):
    assert [step["id"] for step in steps] == list(range(len(steps)))
    assert all(0 <= each < step["id"] for step in steps for each in step["inputs"])
    calls = {s["step"]: s["routine"] or s["op"] for s in steps if s["phase"] == "evaluation"}
    assert Counter(calls.values()) == forecast.operations
    assert sum(step["seconds"] for step in steps) == pytest.approx(forecast.seconds, rel=1e-9)
    for field in ("work", "bytes_read"):
        if (total := getattr(forecast, field)) is None:
            assert all(step[field] is None for step in steps)
        else:
            assert {name: sum(step[field][name] for step in steps) for name in total} == total


def random_kernel(chance):
    moves = [
        lambda a, b, n: a + b,
        lambda a, b, n: a * b,
        lambda a, b, n: a.rotate(n) - b.rotate(-n),
        lambda a, b, n: a * np.linspace(0, 1, 16) + 1 / n,
        lambda a, b, n: fc.polynomial(a, lambda v: np.exp(v / 9), degree=4 * n),
    ]
    script = [(chance.choice(moves), chance.random(), chance.randint(1, 7)) for _ in range(5)]

    @fc.kernel(x=fc.Reals(16))
    def made(x):
        values = [x]
        for move, earlier, n in script:
            values.append(move(values[-1], values[int(earlier * len(values))], n) / 3)
        return values[-1]

    return made


@pytest.mark.parametrize("seed", range(6))
def test_the_totals_are_the_forecasts(tmp_path, seed):
    chance = random.Random(seed)
    kernel = random_kernel(chance)
    options = {
        "log_n": chance.randint(11, 15),
        "threads": chance.randint(1, 2),
        "model": chance.choice(["level-aware", "additive"]),
        "speedup": chance.choice([None, {"ntt": 10, "other": 0.5}]),
    }
    for expand in (False, True):
        forecast, steps = traced(tmp_path / "t", kernel, expand=expand, **options)
        assert_adds_up(forecast, steps)
    assert forecast.seconds == fc.predict(kernel, machine="reference", **options).seconds


@pytest.fixture
def words(tmp_path):
    (tmp_path / "private").mkdir()
    path = tmp_path / "private/words.t2"
    path.write_text(
        "int main(void) { EncInt a, b; a = 113; b = 101; tstart(); a = a * b + a; tstop(); "
        "print(a); return 0; }"
    )
    return path


@pytest.mark.parametrize(
    "backend", ["openfhe-bfv", "openfhe-bgv", "tenseal-bfv", "openfhe-gates", "concrete"]
)
def test_every_backend_has_a_trace_without_paths_or_the_plain_modulus(tmp_path, words, backend):
    forecast, steps = traced(tmp_path / "t", words, backend=backend, expand=True)
    assert_adds_up(forecast, steps)
    text = (tmp_path / "t").read_text()
    assert "private" not in text
    assert "plain_modulus" not in text


def test_published_medians_price_the_steps(tmp_path, mirror):
    options = {"machine": "ryzen-9-7950x", "model": "additive", "threads": 8}
    forecast, steps = traced(tmp_path / "t", shifted, log_n=16, depth=10, **options)
    assert any("Costs are from CryptOracle's" in note for note in forecast.notes)
    assert_adds_up(forecast, steps)


def test_a_long_circuit_is_planned_whole_or_refused(tmp_path, words, monkeypatch):
    monkeypatch.setattr(gate_plans, "SCHEDULED_BOOTSTRAPS", 5)
    forecast, steps = traced(tmp_path / "t", words, backend="openfhe-gates")
    assert forecast.operations["gate_bootstrap"] > 5
    assert_adds_up(forecast, steps)
    monkeypatch.setattr(tracing, "MOST_BOOTSTRAPS_TO_RUN", 10)
    with pytest.raises(fc.InputError, match="a trace is limited to 10"):
        traced(tmp_path / "t", words, backend="openfhe-gates")


def test_the_steps_name_their_operands_and_keys_and_no_constant(tmp_path):
    _, steps = traced(tmp_path / "t", shifted, **SMALL)
    (rotation,) = (step for step in steps if step["op"] == "rotate")
    assert (rotation["key"], rotation["rotation"]) == ("rotation", 3)
    assert rotation["limbs"] == rotation["level"] + 1
    assert rotation["source"].startswith("test_trace.py:")
    ancestry = [rotation]
    while ancestry[-1]["inputs"]:
        ancestry.append(steps[ancestry[-1]["inputs"][0]])
    ops = [step["op"] for step in ancestry if step["op"] != "rescale"]
    assert ops == ["rotate", "square", "encrypt", "encode"]
    assert (steps[0]["format"], steps[0]["format_version"]) == ("fhecast-trace", 1)
    assert steps[0]["header"]["parameters"]["limb_bytes"] == 8 * 2**12
    assert (steps[0]["phase"], steps[-1]["phase"]) == ("before", "after")
    assert "0.73105" not in (tmp_path / "t").read_text()


@pytest.mark.parametrize("slots", [8, 2**11])
def test_an_expanded_bootstrap_leads_from_its_operand_to_its_result(tmp_path, slots):
    options = SMALL | {"slots": slots, "expand": True}
    forecast, steps = traced(tmp_path / "t", "primitives/bootstrap", **options)
    assert_adds_up(forecast, steps)
    inner = [step for step in steps if step["routine"] == "bootstrap"]
    assert {step["key"] for step in inner} == {None, "rotation", "conjugation", "relinearization"}
    assert all(step["rotation"] for step in inner if step["key"] == "rotation")
    ids = {step["id"] for step in inner}
    assert len({each for step in inner for each in step["inputs"]} - ids) == 1
    assert ids & {each for step in steps[max(ids) + 1 :] for each in step["inputs"]} == {max(ids)}


@pytest.mark.parametrize(
    ("program", "options", "cause"),
    [
        ("table3/matmul", {}, "operation counts, .* has no trace"),
        (None, {"script": __file__, "library": "openfhe"}, "script, .* has no trace"),
        (shifted, {"backend": "all"}, "of one backend"),
        (shifted, {"trace": None, "expand": True}, "is for a trace"),
        (shifted, {"trace": "."}, "Cannot write .*directory"),
    ],
)
def test_what_has_no_trace_is_refused(tmp_path, program, options, cause):
    with pytest.raises(fc.InputError, match=cause):
        fc.predict(program, **{"trace": tmp_path / "t", "machine": "reference"} | options)
    assert not (tmp_path / "t").exists()


def test_only_an_unedited_trace_is_replaced(tmp_path):
    path = tmp_path / "t"
    traced(path, shifted, **SMALL)
    own = path.read_text()
    assert traced(path, shifted, log_n=13)[1][0]["header"]["parameters"]["log_n"] == 13
    for text in ("my notes\n", own + "{}\n", own.replace('"rotation":3', '"rotation":4'), own[:99]):
        path.write_text(text)
        with pytest.raises(fc.InputError, match="did not write it, or it was edited"):
            traced(path, shifted, **SMALL)
        assert path.read_text() == text


def test_a_named_pipe_gets_what_a_file_does(tmp_path):
    pipe, got = tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: got.append(pipe.read_text()), daemon=True)
    reader.start()
    for path in (pipe, tmp_path / "t"):
        fc.predict(shifted, trace=path, **SMALL)
    reader.join()
    assert got == [(tmp_path / "t").read_text()]


@pytest.mark.slow
def test_standard_output_gets_the_trace_alone_and_may_be_closed_early():
    command = [*PREDICT, "primitives/bootstrap", "--log-n", "12", "--expand", "--trace", "-"]
    done = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True)
    steps = [json.loads(line) for line in done.stdout.splitlines()]
    assert steps[0]["header"]["work"] == json.loads(done.stderr)["work"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
