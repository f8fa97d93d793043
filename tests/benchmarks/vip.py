"""Prints the manual's figures for VIP-Bench, beside their targets.

.envs/workflow/bin/python tests/benchmarks/vip.py [RUN_FOLDER]
"""

import os
import subprocess
import sys
import time

from fhecast.model.fitting import fit_backends
from fhecast.papers.vip import tables as vip
from fhecast.papers.vip.classification import classified
from fhecast.profiler.lock import measuring
from fhecast.store.runs import Run


def small_sizes(run):
    calibrations = {name: fitted.calibration for name, fitted in fit_backends(run).items()}
    sizes = classified().small.to_dict()
    rows = vip.best(vip.benchmarks(run, calibrations), sizes)
    rows = rows[(rows["mode"] == vip.FHE) & rows.seconds.notna() & (rows.secure_bits >= 128)]
    print(f"Measured under FHE at 128 bits: {len(rows)} (target: {len(sizes)})")
    if rows.empty:
        return
    shown = ["benchmark", "backend", "threads", "bootstraps", "seconds", "error", "raw_error"]
    print(rows[shown].round(3).to_string(index=False))
    print(f"Longest evaluation: {rows.seconds.max():.1f} s (target: 180 s at most)")
    print(
        f"Mean error of {rows.error.count()} forecasts: {rows.raw_error.abs().mean():.1%} (target: "
        f"10% at most); {rows.error.abs().mean():.1%} with drift taken out"
    )


def full_bubble_sort():
    command = [sys.executable, "-m", "fhecast.cli", "predict", "vip/bubble-sort", "--size", "256"]
    with measuring(print):
        started = time.monotonic()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
    if status:
        sys.exit("The forecast of the full bubble sort failed.")
    print(
        f"Forecasting the full bubble sort: {seconds:.1f} s and "
        f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB (target: 10 s and 1 GB at most)"
    )


if __name__ == "__main__":
    small_sizes(Run.load(*sys.argv[1:2]))
    full_bubble_sort()
