"""Prints the manual's figures for the report. Run it on an idle machine.

.envs/workflow/bin/python tests/benchmarks/reporting.py [report] [scale]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fhecast.store.runs import MANIFEST, Run, result_path

FHECAST = [sys.executable, "-P", "-m", "fhecast.cli"]
LOAD = "import sys; from fhecast.store.runs import Run; run = Run.load(sys.argv[1])"
FIT = f"{LOAD}; from fhecast.model.fitting import fit, fit_backends; fit(run); fit_backends(run)"


def cost(*command):
    """Seconds, and the peak bytes of its largest process."""
    started = time.monotonic()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed.")
    return time.monotonic() - started, usage.ru_maxrss * 1024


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
    seconds, _ = cost(*FHECAST, "report", "--dir", scratch)
    print(f"The reference report: {seconds:.0f} s (target: 120 s at most)")


def scale(scratch):
    folders = [multiplied(scratch / f"times-{times}", times) for times in (1, 10)]
    commands = {
        "Loading": [sys.executable, "-c", LOAD],
        "Loading and fitting": [sys.executable, "-c", FIT],
        "Reporting": [*FHECAST, "report", "--dir", scratch, "--run"],
    }
    for what, command in commands.items():
        once, tenfold = (cost(*command, folder) for folder in folders)
        print(
            f"{what} ten times the data: {tenfold[0] / once[0]:.1f} times the time and "
            f"{tenfold[1] / once[1]:.1f} times the memory (target: 10 at most)",
            flush=True,
        )


if __name__ == "__main__":
    sections = {"report": report, "scale": scale}
    for section in sys.argv[1:] or sections:
        with tempfile.TemporaryDirectory() as temporary:
            sections[section](Path(temporary))
