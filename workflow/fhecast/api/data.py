"""Runs and calibrations as objects: loading them, and fitting one to the other."""

import os
from pathlib import Path

from fhecast.api.comparing import Compared, as_fraction, compare_runs
from fhecast.api.keywords import for_python
from fhecast.errors import InputError
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.model.power import RegressPower
from fhecast.model.regression import Regress
from fhecast.model.run_data import MeasuredRun, RunData, calibration_of
from fhecast.options import COUNT, PATH, Option
from fhecast.papers.cryptoracle import measurements as published
from fhecast.papers.cryptoracle.imports import IMPORTS, Imported
from fhecast.papers.cryptoracle.run_data import PublishedRun
from fhecast.store.calibration import Calibration
from fhecast.store.disk.paths import Workspace
from fhecast.store.locating import find_run
from fhecast.store.runs import MANIFEST, Run

PathLike = str | os.PathLike[str]

_LARGEST_RING = Option(COUNT, "The largest ring that enters a fit.", flag="largest_log_n")


@for_python
def load_run(name_or_folder: PathLike, dir: PathLike | None = None) -> RunData:
    """A run's name or folder, "reference", or a machine that CryptOracle published.

    It has the DataFrames `cases` and `samples`, `design_matrix(backend)` and
    `power_matrix(backend)`.
    """
    name, workspace = PATH.check("name_or_folder", name_or_folder), Workspace.find(dir)
    folder = workspace.runs / name
    if not (folder / MANIFEST).is_file():
        if any(folder.glob(f"{IMPORTS}/*.json")):
            paths = sorted(folder.parent.glob(f"*/{IMPORTS}/*.json"))
            files = list(map(Imported.load, paths))
            if any(file.machine.name == folder.name for file in files):
                return PublishedRun(folder.name, files)
        if name in published.MACHINES:
            return PublishedRun(name, published.all_files(workspace.cache))
    return MeasuredRun(Run.load(find_run(workspace, name)))


@for_python
def compare(
    a: RunData | PathLike, b: RunData | PathLike, threshold: float = 5, dir: PathLike | None = None
) -> Compared:
    """Which `operations` and `cases` are slower in `b` than in `a`, faster, or the same.

    Each is a run, or its name or folder. `threshold` is the least change that counts, in percent.
    """

    def stored(run: RunData | PathLike) -> Run:
        loaded = run if isinstance(run, RunData) else load_run(run, dir)
        if not isinstance(loaded, MeasuredRun):
            raise InputError(f"{loaded.name} has no raw samples. Give a run that fhecast measured.")
        return loaded.stored

    fraction = as_fraction(threshold)
    return compare_runs(stored(a), stored(b), fraction)


@for_python
def fit(
    run: RunData,
    backend: str = DEFAULT_BACKEND,
    regress: Regress | None = None,
    largest_log_n: int | None = None,
    regress_power: RegressPower | None = None,
) -> Calibration:
    """A calibration, from the run's primitives on rings of up to 2^largest_log_n.

    `regress(features, seconds)` is called for each operation and thread count, with a DataFrame
    and a Series. It returns a fitted statsmodels result whose `params` are named by feature.
    `regress_power(features, watts)` is called likewise for each thread count that had a meter, and
    models the logarithm of the watts.
    """
    if not isinstance(run, RunData):
        raise InputError(f"run is {run!r:.60}. Give what `fc.load_run` returns.")
    largest_log_n = _LARGEST_RING.checked(largest_log_n)
    return calibration_of(run, backend, regress, regress_power, largest_log_n)


def load_calibration(path: PathLike) -> Calibration:
    """What a calibration's `save` wrote, for `machine=` of `predict` and `tune`."""
    return Calibration.load(Path(PATH.check("path", path)).expanduser())
