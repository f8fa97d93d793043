"""Snakemake deletes the outputs of a step that is stopped, so a new result has a spare copy."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from fhecast.pipeline.planning.schedule import STATE
from fhecast.store.disk.files import whole_file
from fhecast.store.job import JobResult
from fhecast.store.runs import result_path


def save_with_spare(result: JobResult, folder: Path) -> None:
    for place in (_spares(folder), folder):
        result.save(result_path(place, result.name))


def restore_results(folder: Path, jobs: Iterable[str]) -> None:
    for job in jobs:
        if (spare := result_path(_spares(folder), job)).exists():
            with whole_file(result_path(folder, job)) as result:
                result.write(spare.read_bytes())


def renew_spares(folder: Path, jobs: Iterable[str]) -> None:
    drop_spares(folder)
    for job in jobs:
        if (result := result_path(folder, job)).is_file():
            with whole_file(result_path(_spares(folder), job)) as spare:
                spare.write(result.read_bytes())


def drop_spares(folder: Path) -> None:
    """Between runs there are none, so that a result which the user deletes is measured anew."""
    shutil.rmtree(_spares(folder), ignore_errors=True)


def _spares(folder: Path) -> Path:
    return folder / STATE / "spares"
