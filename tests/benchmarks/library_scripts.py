"""A library's scripts on one thread, against a calibration that is made anew for each round."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean

import fhecast as fc
from benchmarks.shared import calibrated
from fhecast.store.calibration import calibration_name

ROUNDS, TARGET = 2, 0.15


def compare(scripts, preset, scratch):
    for number in range(1, ROUNDS + 1):
        # Like the scripts, it is not pinned: Concrete makes its keys on every core.
        folder, misses = calibrated(scratch, preset, f"round-{number}", is_pinned=False), []
        reals = [fc.measure(script=each, repeats=1, events=[], dir=scratch) for each in scripts]
        # Nothing is being timed now, so the rehearsals may share the machine.
        with ThreadPoolExecutor() as pool:
            forecasts = pool.map(partial(_forecast, scratch, folder), scripts, reals)
        for script, real, forecast in zip(scripts, reals, forecasts, strict=True):
            assert not forecast.unpriced, script.name
            misses.append(forecast.seconds / real.seconds - 1)
            print(f"Round {number}, {script.stem}: {_errors(forecast, real)}")
        print(
            f"Round {number}, as measured (target {TARGET:.0%}): mean "
            f"{fmean(map(abs, misses)):.1%}, worst {max(misses, key=abs):+.1%}; "
            f"{sum(abs(miss) <= TARGET for miss in misses)} of {len(misses)} within it"
        )


def _forecast(scratch, folder, script, real):
    machine = fc.load_calibration(folder / calibration_name(real.backend))
    return fc.predict(script=script, machine=machine, dir=scratch)


def _errors(forecast, real):
    text = f"{real.seconds:.3g} s, forecast {forecast.seconds / real.seconds - 1:+.1%}"
    if real.steady_seconds:
        text += f" ({forecast.seconds / real.steady_seconds - 1:+.1%} with drift taken out)"
    keys = forecast.setup_seconds["keygen"] / real.setup_seconds["keygen"] - 1
    text += f"; key generation {keys:+.1%}"
    text += f"; {real.peak_bytes / 1e6:.0f} MB, {forecast.peak_bytes / real.peak_bytes - 1:+.1%}"
    if sent := sum((real.transfer_bytes or {}).values()):
        text += f"; transfer {sum(forecast.transfer_bytes.values()) / sent - 1:+.1%}"
    return text
