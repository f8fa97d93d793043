"""Whether a calibration still fits its machine."""

from typing import Any

from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.store.calibration import Calibration
from fhecast.store.calibrations import is_of_release, stored_calibrations
from fhecast.store.disk.paths import Workspace
from fhecast.store.machine import Machine

# Beyond the drift that the calibration saw itself.
_TOLERATED_CHANGE = 1.15


def newest_calibration(
    workspace: Workspace, machine: Machine, threads: int, backend: str = DEFAULT_BACKEND
) -> Calibration | None:
    fitting = (
        calibration
        for calibration in stored_calibrations(workspace, backend)[0]
        if calibration.machine.fingerprint == machine.fingerprint
        and threads in calibration.probe_seconds
        and is_of_release(calibration)
    )
    return max(
        fitting, key=lambda c: (not c.disturbed, not c.probed_from, c.measured), default=None
    )


def why_stale(
    calibration: Calibration, library: dict[str, Any], threads: int, probe_seconds: float
) -> str | None:
    pace = probe_seconds / calibration.probe_seconds[threads]
    fastest, slowest = calibration.drift
    if library["version"] != calibration.library["version"]:
        cause = f"the library is now {library['version']}"
    elif not fastest / _TOLERATED_CHANGE <= pace <= slowest * _TOLERATED_CHANGE:
        cause = f"the drift probe now takes {pace:.2f} times as long"
    else:
        return None
    return (
        f"The calibration '{calibration.run}' no longer fits this machine: {cause}. If that lasts, "
        "make another with `fhecast calibrate --name NEW`."
    )
