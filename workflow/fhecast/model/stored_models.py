"""The calibrations that the model notebook leaves for the other chapters."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fhecast.errors import InputError
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.ir.work_kinds import NTT
from fhecast.model import held_out
from fhecast.model.held_out import LeftOut
from fhecast.model.notebook_cells import WORK_NOTEBOOK, unit_regression
from fhecast.model.unit_costs import FEATURES
from fhecast.model.validation import ring_limits
from fhecast.store.calibration import Calibration, calibration_name
from fhecast.store.runs import Run

if TYPE_CHECKING:
    import pandas as pd

    from fhecast.model.power import RegressPower
    from fhecast.model.regression import Regress

# Beside each run's folder of models: those of the shipped and the published machines.
OTHERS = "+others"


@dataclass(frozen=True)
class Models:
    """Of one run. `folder` holds a report's; without it they are those in the run's own folder."""

    run: Run
    folder: Path | None = None

    @property
    def others(self) -> Path | None:
        return self.folder and self.folder.parent / OTHERS

    def of(self, backend: str = DEFAULT_BACKEND) -> Calibration:
        return self._load(backend, None)

    def up_to(self, largest_log_n: int) -> Calibration:
        """Fitted without the larger rings, which can then test it."""
        return self._load(DEFAULT_BACKEND, largest_log_n)

    def without(self, backend: str, left_out: LeftOut) -> Calibration:
        """Fitted without one of `held_out.omissions`, whose programs can then test it."""
        return self._load(backend, left_out)

    def by_backend(self) -> dict[str, Calibration]:
        """Each backend that the run has primitives of."""
        found = {backend: self.of(backend) for backend in self.run.backends}
        return {backend: each for backend, each in found.items() if each.fits}

    def wanted(self) -> list[tuple[str, LeftOut]]:
        """Each fit that a chapter may ask for."""
        backends = dict.fromkeys([DEFAULT_BACKEND, *self.run.backends])
        rings = [(DEFAULT_BACKEND, log_n) for log_n in ring_limits(self.run)]
        sets = [(b, key) for b in backends for key in held_out.omissions(self.run, b)]
        return list(dict.fromkeys([*sets, *rings]))

    def path(self, backend: str, left_out: LeftOut) -> Path:
        name = calibration_name(backend)
        if left_out is not None:
            name = f"{'up-to' if isinstance(left_out, int) else 'without'}-{left_out}-{name}"
        if not self.folder:
            return self.run.folder / name
        return self.folder / (f"reference-{name}" if self.run.is_reference else name)

    def _load(self, backend: str, left_out: LeftOut) -> Calibration:
        path = self.path(backend, left_out)
        if self.others and self.run.is_reference and not path.exists():
            path = self.others / path.name  # a chapter of another run borrows it
        if self.folder or path.exists():
            return Calibration.load(path)
        # A notebook that is opened by hand may ask for one that no report has made.
        from fhecast.model.fitting import fit

        return fit(*held_out.without(self.run, backend, left_out)).calibration


def store_models(
    run: Run,
    regress: "Regress",
    regress_power: "RegressPower",
    folder: str | None,
    files: Mapping[str, str],
) -> None:
    """`files` are the run's own, by backend. `folder` gets all that the chapters may ask for."""
    from fhecast.model.fitting import fit

    @cache
    def own(backend: str, left_out: LeftOut) -> Calibration:
        fitted = fit(*held_out.without(run, backend, left_out), regress, regress_power)
        # Only where its own points tell the kinds apart.
        if fitted.calibration.unit_seconds and not fitted.calibration.probed_from:
            fitted.calibration.unit_seconds = _units_as_written(fitted.unit_design)
        return fitted.calibration

    for backend, file in files.items():
        own(backend, None).save(file)
    if not folder:
        return
    models = Models(run, Path(folder))
    for backend, left_out in models.wanted():
        own(backend, left_out).save(models.path(backend, left_out))


def _units_as_written(design: "pd.DataFrame") -> dict[str, float]:
    from fhecast.model.regression import coefficients_of

    features = design[FEATURES].astype(float)
    result = unit_regression()(features.copy(), design["seconds"].copy())
    units = coefficients_of(result, features, "the unit costs")
    if NTT not in units or units[NTT] <= 0 or (units < 0).any():
        raise InputError(
            f"`regress_units` in {WORK_NOTEBOOK}.ipynb gives a negative cost, or none for {NTT}. "
            "Correct its cell."
        )
    return {str(name): float(value) for name, value in units.items()}
