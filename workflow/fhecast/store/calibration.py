"""A machine's fitted model, as it is stored."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.store.disk.ownership import is_stored_file, require_replaceable
from fhecast.store.formats import Record, StoredFile
from fhecast.store.machine import Machine

CALIBRATION = "calibration.json"


def calibration_name(backend: str) -> str:
    return CALIBRATION if backend == DEFAULT_BACKEND else f"calibration-{backend}.json"


class Fit(Record):
    """One operation's seconds at one thread count, as a sum of coefficients times features."""

    op: str
    threads: int
    lanes: int  # the threads that its features share the limbs among
    coefficients: dict[str, float]
    spread: float  # the relative standard deviation of its residuals
    observations: int
    log_n: tuple[int, int]  # the calibrated range
    levels: tuple[int, int]
    watts: float | None = None
    borrowed_from: str | None = None  # the machine whose fit was scaled to stand in for it


class Calibration(StoredFile):
    FORMAT = "fhecast-calibration"
    VERSION = 3
    REMEDY = "Run `fhecast calibrate` again."

    run: str
    backend: str
    library: dict[str, Any]
    machine: Machine
    measured: str  # when its last job began
    fits: list[Fit]
    # For each thread count: the error that the operations of an unseen parameter set share.
    shared_spread: dict[int, float] = {}
    power: dict[int, float] = {}  # package watts for each thread count, where there is a meter
    probe_seconds: dict[int, float] = {}  # for each thread count: the machine's pace in the fits
    drift: tuple[float, float] = (1, 1)  # nine in ten jobs ran within these of that pace
    # For each thread count: drift leaves nine in ten measurements within these of that pace.
    probe_range: dict[int, tuple[float, float]] = {}
    unit_seconds: dict[str, float] = {}  # the constants that share a time among the kinds of work
    paging_seconds: float | None = None  # for each byte that a process touches for the first time
    probed_from: str | None = None  # the machine whose fits a probe of this one has scaled
    disturbed: bool = False  # much of it was measured under load, or before a burst was over

    def save(self, path: str | os.PathLike[str], *, sparse: bool = False) -> None:
        """`fc.load_calibration` reads it, and `--machine` takes the file."""
        file = Path(path).expanduser()
        require_replaceable(file, is_stored_file, "Save the calibration under another name.")
        super().save(file, sparse=sparse)

    def __repr__(self) -> str:
        kind = "probed calibration" if self.probed_from else "calibration"
        return f"<A {kind} of {self.backend} on {self.machine.name}: {len(self.fits)} fits>"

    @cached_property
    def by_operation(self) -> dict[tuple[str, int], Fit]:
        return {(fit.op, fit.threads): fit for fit in self.fits}

    @cached_property
    def by_threads(self) -> dict[str, dict[int, Fit]]:
        """Each operation's fits, from the fewest threads."""
        found: dict[str, dict[int, Fit]] = {}
        for fit in sorted(self.fits, key=lambda fit: fit.threads):
            found.setdefault(fit.op, {})[fit.threads] = fit
        return found

    def with_fits(self, fits: list[Fit]) -> "Calibration":
        """Not model_copy, which would carry `by_operation` over."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return Calibration.model_validate(fields | {"fits": list(fits)})

    def probe_range_at(self, threads: int) -> tuple[float, float]:
        """Between two calibrated counts it spans both ranges, and beyond them it is the last."""
        below = [count for count in sorted(self.probe_range) if count <= threads][-1:]
        above = [count for count in sorted(self.probe_range) if count >= threads][:1]
        paces = [pace for count in below + above for pace in self.probe_range[count]]
        return min(paces, default=1), max(paces, default=1)

    @property
    def thread_counts(self) -> list[int]:
        return sorted({fit.threads for fit in self.fits})
