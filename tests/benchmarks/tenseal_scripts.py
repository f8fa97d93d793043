"""Forecasts of five TenSEAL scripts that shaped no price, against their measurements."""

import fhecast as fc
from benchmarks.shared import HERE, fhecast

TARGET = 0.15


def accuracy():
    for script in sorted((HERE / "on_tenseal").glob("*.py")):
        forecast, measured = (
            fc.predict(script=script),
            fc.measure(script=script, events="", repeats=3),
        )
        keys = forecast.setup_seconds["keygen"] / measured.setup_seconds["keygen"] - 1
        sent = [sum(each.transfer_bytes.values()) for each in (forecast, measured)]
        steady = measured.steady_seconds
        drift = f", {forecast.seconds / steady - 1:+.1%} with drift taken out" if steady else ""
        print(
            f"{script.name}: {measured.seconds:.3g} s, forecast "
            f"{forecast.seconds / measured.seconds - 1:+.1%} (target ±{TARGET:.0%}){drift}; "
            f"key generation {keys:+.1%}; {measured.peak_bytes / 1e6:.0f} MB, "
            f"{forecast.peak_bytes / measured.peak_bytes - 1:+.1%}; "
            f"transfer {sent[0] / sent[1] - 1:+.1%}; calibration '{forecast.calibration}'; "
            f"predict takes {fhecast('predict', '--script', script).seconds:.1f} s"
        )


PARTS = [accuracy]
