"""Forecasts of five Concrete scripts that shaped no price, against their measurements."""

import fhecast as fc
from benchmarks.shared import HERE

TARGET = 0.15


def accuracy():
    for script in sorted((HERE / "on_concrete").glob("*.py")):
        forecast, measured = (
            fc.predict(script=script),
            fc.measure(script=script, events="", repeats=2),
        )
        keys = forecast.setup_seconds["keygen"] / measured.setup_seconds["keygen"] - 1
        print(
            f"{script.name}: {measured.seconds:.3g} s, forecast "
            f"{forecast.seconds / measured.seconds - 1:+.1%} (target ±{TARGET:.0%}); "
            f"key generation {keys:+.1%}; {measured.peak_bytes / 1e6:.0f} MB, "
            f"{forecast.peak_bytes / measured.peak_bytes - 1:+.1%}; "
            f"calibration '{forecast.calibration}'"
        )


PARTS = [accuracy]
