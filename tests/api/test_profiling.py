import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from fhecast.store.runs import Run
from support.programs import command, fhecast

BUSY = [sys.executable, "-c", "big = b'x' * 80_000_000; sum(range(10**7))"]


def profile(*arguments):
    done = fhecast("profile", "--json", "--repeats", 3, *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def daemon(folder, then):
    """A command that leaves a process in a session of its own."""
    return ["sh", "-c", f"setsid sleep 600 & echo $! >'{folder}/pid'; {then}"]


def is_alive(folder):
    return psutil.pid_exists(int((folder / "pid").read_text()))


@pytest.mark.slow
def test_a_command_is_measured_drawn_and_stored(workspace):
    answer, _ = profile("--", *BUSY)
    assert answer["seconds_low"] <= answer["seconds"] <= answer["seconds_high"]
    assert 80e6 < answer["peak_bytes"] < 120e6
    assert (answer["correct"], answer["below_noise"], len(answer["samples"])) == (None, False, 3)
    (job,) = Run.load(workspace / "data/runs/measurements").jobs
    assert (job.backend, job.parameters) == ("executable", {})
    if "stacks" not in answer["unavailable"]:
        assert answer["counters"]["page-faults"] > 100
        assert "<svg" in Path(answer["flame_graph"]).read_text()
        assert job.cases[0].stacks


def test_each_thread_count_reaches_the_command_and_output_shows_once():
    answer, said = profile(
        "--threads", "1,999", "--no-flame-graph", "sh", "-c", "echo has $OMP_NUM_THREADS"
    )
    assert [row["threads"] for row in answer["by_threads"]] == [1]
    assert said.count("has 1") == 1
    assert "Left out 999 threads" in answer["notes"][0]


@pytest.mark.slow
def test_the_set_up_is_subtracted():
    answer, _ = profile("--no-flame-graph", "--setup", "sleep 0.2", "--", "sleep", "0.5")
    assert answer["seconds"] == pytest.approx(
        answer["total_seconds"] - answer["setup_seconds"], abs=0.1
    )
    assert answer["setup_seconds"] >= 0.2


@pytest.mark.slow
def test_a_negative_difference_is_below_the_noise_and_stays_negative():
    answer, _ = profile("--no-flame-graph", "--setup", "sleep 0.3", "--", "true")
    assert (answer["below_noise"], answer["joules"]) == (True, None)
    assert answer["seconds"] < 0


@pytest.mark.slow
def test_the_memory_of_several_processes_adds_up():
    hold = f"'{sys.executable}' -c 'import time; big = b\"x\" * 100_000_000; time.sleep(0.7)'"
    answer, _ = profile(
        "--repeats", 1, "--events", "", "--no-flame-graph", "sh", "-c", f"{hold} & {hold}; wait"
    )
    assert answer["peak_bytes"] > 200e6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("then", "status", "message"),
    [
        (
            "echo broken; exit 7",
            1,
            'failed with exit status 7. Check that it runs by hand. Its last words: "broken"',
        ),
        ("kill -SEGV $$", 1, "was ended by SIGSEGV"),
        ("sleep 600", 1, "timed out after 1 s"),
        ("true", 0, "left processes running"),
    ],
)
def test_however_it_ends_no_process_is_left(tmp_path, workspace, then, status, message):
    done = fhecast("profile", "--timeout", 1, "--no-flame-graph", "--", *daemon(tmp_path, then))
    assert (done.returncode, is_alive(tmp_path)) == (status, False)
    assert message in done.stdout + done.stderr
    assert len(Run.load(workspace / "data/runs/measurements").problems) == status


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_the_profiler_ends_the_command(tmp_path, number):
    manager = subprocess.Popen(
        command("profile", "--", *daemon(tmp_path, "sleep 600")),
        # A shell's background jobs ignore SIGINT, and so would the manager that they start.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not ((tmp_path / "pid").exists() and (tmp_path / "pid").read_text()):
        assert manager.poll() is None
        time.sleep(0.02)
    os.kill(manager.pid, number)
    manager.wait(timeout=60)
    deadline = time.monotonic() + 20
    while is_alive(tmp_path):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no-such-program"], "is no program that can be run"),
        ([__file__], "Make it executable"),
        (["--setup", "echo 'open", "true"], "Check its quotes"),
        (["--threads", "0", "true"], "Give counts such as"),
        (["--threads", "999", "true"], "999 threads were asked for"),
        (["--timeout", "0", "true"], "above zero"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(workspace, arguments, message):
    done = fhecast("profile", *arguments)
    assert (done.returncode, workspace.exists()) == (2, False)
    assert message in done.stderr
