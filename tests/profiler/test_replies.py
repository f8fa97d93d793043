"""A worker that answers nonsense is a recorded failure, and one with the least commands works."""

import json
import sys
from dataclasses import replace

import pytest

from fhecast.ir.backend.record import Launch
from fhecast.profiler import process
from fhecast.profiler.runner import run_job
from support.programs import small_job

# It has the four commands that every worker must. `LINES` replaces its replies to some.
WORKER = """
import json, os, sys, time
commands, replies = os.fdopen(int(sys.argv[1])), os.fdopen(int(sys.argv[2]), "w")
lines = json.loads(os.environ["LINES"])
for line in commands:
    reply = lines[json.loads(line)["command"]]
    while reply in ("flood", "trickle"):
        print("[" * (1 if reply == "trickle" else 4096), end="", file=replies, flush=True)
        time.sleep(0.01 * (reply == "trickle"))
    if reply == "hang up":
        replies.close()
        time.sleep(60)
    print(reply, file=replies, flush=True)
"""
SAMPLE = {"seconds": 0.01, "cpu_seconds": 0.01, "calls": 1}


def run_with(tmp_path, timeout=None, **changes):
    job = small_job("micro/logistic", passes=("operations",), timeout=timeout)
    replies = {
        "open": {"library": {"name": "mock", "version": "1"}, "threads": 1, "seconds": 0},
        "load": {"case": 0, "keys": 0, "keygen_seconds": 0, "encrypt_seconds": 0},
        "sample": SAMPLE,
        "finish": {"outputs": [x.tolist() for x in job.programs[0].check.expected], "seconds": 0},
    } | changes
    lines = {key: r if isinstance(r, str) else json.dumps(r) for key, r in replies.items()}
    (tmp_path / "worker.py").write_text(WORKER)
    launch = Launch((sys.executable, str(tmp_path / "worker.py")), (("LINES", json.dumps(lines)),))
    return run_job(replace(job, backend=replace(job.backend, launch=launch)))


def test_four_commands_give_a_whole_result_with_the_drift_probed(tmp_path):
    result = run_with(tmp_path)
    (case,) = result.cases
    assert (result.status, case.correct) == ("ok", True)
    assert [sample.probe_seconds for sample in case.samples] == [0.01, 0.01]
    assert sum(entry.seconds for entry in case.operations) == pytest.approx(0.01, rel=1e-3)
    assert case.peak_bytes > 0


@pytest.mark.parametrize(
    ("command", "reply", "fault"),
    [
        ("open", "hello", "is not JSON"),
        ("open", "[1]", "is not an object"),
        ("open", {"threads": 1, "seconds": 0}, "`library`: Field required"),
        ("open", {"error": 5}, "`error`"),
        ("load", {"case": "0"}, "`case`: Input should be a valid integer"),
        ("sample", SAMPLE | {"seconds": float("nan")}, "`seconds`"),
        ("sample", SAMPLE | {"seconds": -1}, "`seconds`: Input should be greater than 0"),
        ("sample", SAMPLE | {"calls": 0}, "`calls`"),
        ("sample", "flood", "its line exceeds 100,000 bytes"),
        ("finish", {"outputs": [], "seconds": 0}, "it has 0 outputs, and the plan 1"),
        ("finish", {"outputs": [["x"]], "seconds": 0}, "`outputs.0.0`"),
    ],
)
def test_nonsense_is_a_failure_that_names_the_reply(tmp_path, monkeypatch, command, reply, fault):
    monkeypatch.setattr(process, "_LONGEST_REPLY_BYTES", 100_000)
    result = run_with(tmp_path, **{command: reply})
    assert (result.status, result.cases) == ("failed", [])
    assert f"broke the protocol in its reply to `{command}`" in result.failure
    assert fault in result.failure


@pytest.mark.slow
@pytest.mark.parametrize(("reply", "cause"), [("trickle", "took over"), ("hang up", "its pipe")])
def test_a_reply_that_never_ends_is_a_failure(tmp_path, monkeypatch, reply, cause):
    monkeypatch.setattr(process, "_SECONDS_TO_EXIT", 0.1)
    result = run_with(tmp_path, timeout=1.5, sample=reply)
    assert result.status == "failed"
    assert cause in result.failure


@pytest.mark.parametrize("output", [[0.5], [None] * 1024])
def test_too_few_numbers_or_none_are_a_wrong_answer(tmp_path, output):
    assert run_with(tmp_path, finish={"outputs": [output], "seconds": 0}).status == "wrong"
