"""Forecasts of ten scripts at 128 bits, on one thread. None of them has shaped the model.

It calibrates for itself, with a probe before each round, or takes the calibrations of `--run`.
"""

from collections import defaultdict
from statistics import fmean, median

import fhecast as fc
from benchmarks.shared import HERE, calibrated
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.store.calibration import calibration_name

SCRIPTS = sorted((HERE / "scripts").glob("*.py"))
ROUNDS = 2
TARGETS = {"evaluation": 0.10, "key generation": 0.15, "memory": 0.10}


def figures(outcome):
    values = outcome.seconds, outcome.setup_seconds["keygen"], outcome.peak_bytes
    return dict(zip(TARGETS, values, strict=True))


def forecasts(scratch, run_folder):
    others = run_folder or calibrated(scratch, HERE / "script_prices.yaml", "others")
    measured, errors = defaultdict(list), defaultdict(list)
    for number in range(ROUNDS):
        probed = run_folder or calibrated(scratch, "probe", f"probe-{number}")
        for script in SCRIPTS:
            real = fc.measure(script=script, repeats=1, events=[], dir=scratch)
            folder = probed if real.backend == DEFAULT_BACKEND else others
            machine = fc.load_calibration(folder / calibration_name(real.backend))
            forecast = fc.predict(script=script, machine=machine, dir=scratch)
            assert (forecast.unpriced, forecast.insecure) == ([], False), script.name
            for what, value in figures(real).items():
                measured[script, what].append(value)
                errors[script, what].append(figures(forecast)[what] / value - 1)
    for script in SCRIPTS:
        seconds, keys, peak = (median(measured[script, what]) for what in TARGETS)
        misses = (median(errors[script, what]) for what in TARGETS)
        shown = zip(
            (f"{seconds:.2f} s", f"{keys:.2f} s", f"{peak / 1e6:.0f} MB"), misses, strict=True
        )
        print(
            f"{script.stem}: " + "; ".join(f"{size}, forecast {miss:+.1%}" for size, miss in shown)
        )
    for what, target in TARGETS.items():
        misses = [median(errors[script, what]) for script in SCRIPTS]
        print(
            f"{what.capitalize()}, as measured (target {target:.0%}): mean "
            f"{fmean(map(abs, misses)):.1%}, worst {max(misses, key=abs):+.1%}; "
            f"{sum(abs(miss) <= target for miss in misses)} of {len(misses)} within it"
        )


PARTS = [forecasts]
