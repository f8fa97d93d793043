"""Whenever and however a command is ended, nothing of it stays."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from fhecast.profiler import lock
from fhecast.store.runs import Run
from support.programs import command, fhecast, write_script

PRESET = """
repeats: 3
passes: []
sweeps:
  - {programs: [primitives/mult, primitives/add], log_n: 10, depth: [2, 3]}
"""
SIGNALS = (signal.SIGTERM, signal.SIGKILL, signal.SIGHUP, signal.SIGINT)
# More, for a longer search by hand.
ROUNDS = int(os.environ.get("FHECAST_TEST_ROUNDS", "1"))


def processes_of(temporary):
    """Orphans too, which are known by the variable that they inherited."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR") == str(temporary):
                found.append(process)
    return found


def end_at_random(arguments, number, chance, temporary, most_processes):
    """A moment after it has started a random number of processes, which no load can shift."""
    temporary.mkdir(exist_ok=True)
    with (temporary.parent / "errors").open("w+") as errors:
        started = subprocess.Popen(
            command(*arguments),
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=os.environ | {"TMPDIR": str(temporary)},
            start_new_session=True,
            # A shell's background jobs ignore SIGINT, and those under nohup SIGHUP.
            preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in SIGNALS[2:]],
        )
        seen, wanted = set(), chance.randint(1, most_processes)
        while len(seen) < wanted and started.poll() is None:
            seen |= set(psutil.Process(started.pid).children(recursive=True))
            time.sleep(0.01)
        time.sleep(chance.uniform(0, 0.3))
        send = chance.choice([os.kill, os.killpg])
        assert started.poll() is None
        send(started.pid, number)
        assert started.wait(60) in (-number, 128 + number)
        deadline = time.monotonic() + 30
        while left := processes_of(temporary):
            assert time.monotonic() < deadline, [process.cmdline() for process in left]
            time.sleep(0.05)
        errors.seek(0)
        assert "Traceback" not in errors.read()
    assert not list(temporary.iterdir())
    with lock.measuring_at_once():
        pass


@pytest.mark.slow
def test_a_run_ends_whole_and_resumes(tmp_path, workspace):
    (tmp_path / "two.yaml").write_text(PRESET)
    chance, settings = random.Random(16), ("--preset", tmp_path / "two.yaml", "--name", "two")
    for number in SIGNALS * ROUNDS:
        end_at_random(("run", *settings), number, chance, tmp_path / "tmp", 12)
        assert not list(workspace.glob(".snakemake/fhecast/fhecast-*"))
    done = fhecast("calibrate", *settings)
    assert (done.returncode, "Waiting" in done.stderr) == (0, False), done.stderr
    assert Run.load(workspace / "data/runs/two").problems == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["measure", "profile", "predict"])
def test_a_single_command_ends_whole(tmp_path, name):
    script = write_script(tmp_path, "cc.EvalMult(x, x)\nimport time; time.sleep(600)")
    arguments, most_processes = {
        "measure": (("measure", "micro/sign", "--log-n", 11, "--repeats", 10_000), 2),
        "profile": (("profile", "--", "sh", "-c", "setsid sleep 600 & sleep 600"), 4),
        "predict": (("predict", "--script", script), 3),
    }[name]
    chance = random.Random(name)
    for number in SIGNALS * ROUNDS:
        end_at_random(arguments, number, chance, tmp_path / "tmp", most_processes)


def test_a_command_that_waits_names_the_process_and_none_of_its_arguments(tmp_path):
    mark = tmp_path / "running"
    holding = command("profile", "--", "sh", "-c", f"touch {mark}; sleep 600", "abc123")
    with subprocess.Popen(holding, stderr=subprocess.DEVNULL) as holder:
        while not mark.exists():
            assert holder.poll() is None
            time.sleep(0.02)
        waiting = command("profile", "--no-flame-graph", "--repeats", 1, "--", sys.executable, "-V")
        with subprocess.Popen(waiting, stderr=subprocess.PIPE, text=True) as waiter:
            said = waiter.stderr.readline()
            holder.terminate()
            waiter.communicate()
    assert said.endswith(f"to end: process {holder.pid} (fhecast profile).\n")
    assert (waiter.returncode, lock.HOST_LOCK.read_text()) == (0, "")
