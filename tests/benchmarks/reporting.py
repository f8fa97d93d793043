"""The report's time, and how it grows with the data."""

import sys

from benchmarks.shared import LAUNCHER, fhecast, timed
from fhecast.store.runs import MANIFEST, Run, result_path

LOAD = "import sys; from fhecast.store.runs import Run; run = Run.load(sys.argv[1])"
FIT = f"{LOAD}; from fhecast.model.fitting import fit, fit_backends; fit(run); fit_backends(run)"


def multiplied(folder, times):
    """The reference run, with each job stored that many times."""
    run, names = Run.load(), []
    for job in run.jobs:
        for number in range(times):
            names.append(f"{job.name}_{number}")
            job.save(result_path(folder, names[-1]))
    run.manifest.model_copy(update={"jobs": names}).save(folder / MANIFEST)
    return folder


def report(scratch):
    seconds = fhecast("report", "--dir", scratch).seconds
    print(f"The reference report: {seconds:.0f} s (target: 120 s at most)")


def scale(scratch):
    folders = [multiplied(scratch / f"times-{times}", times) for times in (1, 10)]
    commands = {
        "Loading": [sys.executable, "-c", LOAD],
        "Loading and fitting": [sys.executable, "-c", FIT],
        "Reporting": [LAUNCHER, "report", "--dir", scratch, "--run"],
    }
    for what, command in commands.items():
        once, tenfold = (timed(*command, folder) for folder in folders)
        print(
            f"{what} ten times the data: {tenfold.seconds / once.seconds:.1f} times the time and "
            f"{tenfold.peak_bytes / once.peak_bytes:.1f} times the memory (target: 10 at most)",
        )


PARTS = [report, scale]
