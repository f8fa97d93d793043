"""What the benchmarks share: timed commands, paired ratios, git's history and fitted runs."""

import io
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from fhecast.model.fitting import fit_backends
from fhecast.store.runs import Run
from fhecast.store.statistics import estimate

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
LAUNCHER = CHECKOUT / "fhecast"


class Finished(NamedTuple):
    seconds: float
    peak_bytes: int  # of its largest process
    output: bytes


def timed(*command, **options):
    """Ends the benchmark if the command fails, since its time would mean nothing."""
    words = list(map(str, command))
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=errors, **options) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            errors.seek(0)
            sys.exit(f"{errors.read().decode()}`{shlex.join(words)}` failed.")
    return Finished(seconds, usage.ru_maxrss * 1024, output)


def fhecast(*arguments):
    return timed(LAUNCHER, *arguments)


def calibrated(scratch, preset, name, is_pinned=True):
    cpus = ["--cpus", min(os.sched_getaffinity(0))] if is_pinned else []
    fhecast("calibrate", "--preset", preset, "--name", name, "--dir", scratch, *cpus)
    return scratch / "data/runs" / name


def paired_ratios(numerator, denominator, pairs):
    """Each is of two neighbouring calls, in alternating order, so that drift cancels."""
    calls, ratios = (numerator, denominator), []
    for pair in range(pairs):
        seconds = {which: calls[which]() for which in (pair % 2, 1 - pair % 2)}
        ratios.append(seconds[0] / seconds[1])
    return ratios


def show_ratios(what, ratios):
    middle, low, high = (ratio - 1 for ratio in estimate(ratios))
    print(f"{what}: {middle:+.2%} ({low:+.2%} to {high:+.2%}), {len(ratios)} pairs")


def git(*arguments):
    return timed("git", *arguments, cwd=CHECKOUT).output


def unpack(revision, target, *paths):
    with tarfile.open(fileobj=io.BytesIO(git("archive", revision, *paths))) as archive:
        archive.extractall(target, filter="data")


def shipped_runs():
    """Oldest first. A run that was shipped again with more jobs counts once, in its last form."""
    folder, runs = Path("data/reference"), {}
    for commit in git("log", "--format=%h", "--", folder / "results").decode().split():
        with tempfile.TemporaryDirectory() as scratch:
            unpack(commit, scratch, folder)
            run = Run.load(Path(scratch, folder))
        if run.manifest.preset == "reference" and run.encrypted_jobs:
            runs.setdefault(min(job.started for job in run.encrypted_jobs), (commit, run))
    return [runs[started] for started in sorted(runs)]


def load_run(folder):
    return Run.load(folder) if folder else Run.load()


def calibrations_of(run):
    return {name: fitted.calibration for name, fitted in fit_backends(run).items()}
