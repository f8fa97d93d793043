"""Prints the manual's figures for scripts and for `tune`. Run it on an otherwise idle machine.

.envs/workflow/bin/python tests/benchmarks/own_programs.py [scripts] [tuning]

It needs this machine's calibration, from `./fhecast calibrate` or `./fhecast run`.
"""

import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import median

from targets import command_seconds

import fhecast as fc
from fhecast.compiler.program import prepare
from fhecast.frontends.python.finding import built_in
from fhecast.ir.backend import BACKENDS
from fhecast.ir.parameters import Request
from fhecast.profiler.job import Job, Sampling
from fhecast.profiler.lock import measuring
from fhecast.profiler.runner import run_job
from fhecast.store.calibrations import reference_calibration

SCRIPTS = Path(__file__).with_name("scripts")
# Each with its size and the precision to ask for.
TUNED = {
    "micro/matmul": (8, 20),
    "validation/deep": (21, 12),
    "validation/rotations": (21, 24),
    "validation/plaintexts": (21, 16),
    "workloads/chi-square": (1024, 20),
}


def scripts():
    for script in sorted(SCRIPTS.glob("*.py")):
        forecast, measured = fc.predict(script=script), fc.measure(script=script)
        steady, raw = (
            forecast.seconds / s - 1 for s in (measured.steady_seconds, measured.seconds)
        )
        memory = forecast.peak_bytes / measured.peak_bytes - 1
        print(
            f"{script.name}: {measured.seconds:.3g} s, forecast {steady:+.1%} "
            f"(as measured {raw:+.1%}); {measured.peak_bytes / 1e6:.0f} MB, forecast {memory:+.1%}",
            flush=True,
        )
    long = ("--script", SCRIPTS / "bootstrap_loop.py", "--log-n", 14, "--", 14)
    real = command_seconds("measure", "--repeats", 1, "--events", "", *long)
    quick = command_seconds("predict", *long)
    print(f"One run takes {real:.1f} s and predict {quick:.2f} s, {real / quick:.0f} times less")


def steady_seconds(name, request, threads, bits):
    """None for a set that is refused, or too imprecise."""
    try:
        program = replace(prepare(built_in()[name], request, name), tolerance=2.0**-bits)
    except fc.InputError:
        return None
    with measuring(print):
        result = run_job(Job(BACKENDS["openfhe-ckks"], [program], threads, Sampling(3, passes=())))
    pace = reference_calibration().probe_seconds[threads]
    return result.cases[0].steady_seconds(pace).median if result.status == "ok" else None


def tuning():
    """A grid of scales and digits, each in its smallest secure ring, at the winner's threads."""
    for name, (size, bits) in TUNED.items():
        search = command_seconds("tune", name, "--size", size, "--precision-bits", bits)
        tuned = fc.tune(name, size=size, precision_bits=bits)
        requests = {
            (scale, digits): Request(
                size=size, scale_bits=scale, first_bits=scale + 2, digits=digits
            )
            for scale, digits in product((30, 35, 40, 45), (1, 2, 3, 4))
        }
        requests["winner"] = Request(size=size, **tuned.params)
        rounds = [
            {key: steady_seconds(name, r, tuned.threads, bits) for key, r in requests.items()}
            for _ in range(3)
        ]
        times = {key: [each[key] for each in rounds] for key in requests}
        grid = {key: median(values) for key, values in times.items() if all(values)}
        winner, best = grid.pop("winner"), min(grid, key=grid.get)
        print(
            f"{name}: searched in {search:.1f} s; the winner takes {winner / grid[best]:.2f} of "
            f"the grid's best {best}, of {len(grid)} valid sets; "
            f"forecast gain {tuned.gain:.1f}",
            flush=True,
        )
    seconds = command_seconds(
        "tune", "workloads/resnet20", "--precision-bits", 4, "--max-memory", "1TB"
    )
    print(f"workloads/resnet20: searched in {seconds:.1f} s")


if __name__ == "__main__":
    for section in sys.argv[1:] or ("scripts", "tuning"):
        {"scripts": scripts, "tuning": tuning}[section]()
