"""Copies a run from another machine into a workspace. No run there is ever overwritten."""

import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from fhecast.errors import InputError
from fhecast.store.calibration import Calibration
from fhecast.store.calibrations import REFERENCE
from fhecast.store.disk.paths import Workspace, as_run_name
from fhecast.store.disk.scratch import scratch_folder
from fhecast.store.formats import DamagedFileError, amend
from fhecast.store.job import JobResult
from fhecast.store.locating import is_import
from fhecast.store.runs import MANIFEST, RESULTS, Manifest, Run, result_path

COPY_AGAIN = "Copy the run and import it again."
_CALIBRATIONS = "calibration*.json"
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")


def runs_in(path: Path, cleanup: ExitStack) -> list[Path]:
    """The folders of the runs in a run, a workspace, a folder of runs or an archive of those."""
    if not path.exists():
        raise InputError(f"There is no file or folder {path}. Check its spelling.")
    if path.name == MANIFEST:
        return [path.absolute().parent]
    if is_archive := path.is_file() and path.name.lower().endswith(_ARCHIVES):
        root = cleanup.enter_context(scratch_folder())
        root /= as_run_name(path.name.partition(".")[0])
        _unpack(path, root)
    else:
        root = path.resolve()
    for place in ("", "data/runs/*/", "runs/*/", "*/", *["**/"] * is_archive):
        if found := sorted(root.glob(place + MANIFEST)):
            return [manifest.parent for manifest in found]
    if is_archive or any(root.glob(f"{RESULTS}/*.json")) or any(root.glob("*_t[0-9]*_*.json")):
        raise InputError(f"{path} has no {MANIFEST}. Copy a run's whole folder from data/runs.")
    return []


def load_for_import(folder: Path) -> tuple[Run, dict[str, Calibration]]:
    run = Run.load(folder)
    if not run.jobs:
        raise InputError(
            f"{folder} holds no result that can be read. Copy the whole run, with its {RESULTS}/."
        )
    try:
        return run, {path.name: Calibration.load(path) for path in folder.glob(_CALIBRATIONS)}
    except DamagedFileError as error:
        raise InputError(str(error).replace(Calibration.REMEDY, COPY_AGAIN)) from error


def store_import(
    run: Run, calibrations: dict[str, Calibration], workspace: Workspace, name: str | None
) -> Path:
    """Its own name is kept where that is free. Importing it again only adds what was missing."""
    if name == REFERENCE:
        raise InputError(f"'{REFERENCE}' names the shipped run. Choose another --name.")
    for candidate in [name] if name else _names(run):
        folder = workspace.run(candidate)
        if not os.path.lexists(folder):
            break
        if (missing := _missing_from(folder, run)) is not None:
            for job in missing:
                job.save(result_path(folder, job.name))
            if missing or folder.samefile(run.folder):  # the latter was copied in by hand
                _relabel(calibrations, folder, candidate, [job.name for job in missing])
            return folder
    else:
        raise InputError(f"{folder} holds another run. Choose another --name.")
    partial = folder.with_name(f".{folder.name}.{os.getpid()}.partial")
    try:
        for job in run.jobs:
            job.save(result_path(partial, job.name))
        run.manifest.save(partial / MANIFEST)
        _relabel(calibrations, partial, folder.name)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return folder


def move_import_aside(folder: Path) -> Path | None:
    """Makes room for a run of this machine's own, which would replace the import's manifest."""
    if not is_import(folder / MANIFEST):
        return None
    run, calibrations = load_for_import(folder)
    free = next(path for path in map(folder.with_name, _names(run)) if not path.exists())
    folder.rename(free)
    _relabel(calibrations, free, free.name)
    return free


def _names(run: Run) -> Iterator[str]:
    own = as_run_name(run.folder.name)
    if own != REFERENCE:
        yield own
    longer = as_run_name(f"{own[:40]}-{run.machine.name[:50]}")
    yield longer
    yield from (f"{longer}-{number}" for number in count(2))


def _missing_from(folder: Path, run: Run) -> list[JobResult] | None:
    """None unless the folder holds this run, or an import of part of it."""
    try:
        held = Run.load(folder)
    except InputError:
        return None
    others = {job.name: job for job in run.jobs}
    if not held.jobs or any(others.pop(job.name, None) != job for job in held.jobs):
        return None
    return list(others.values()) if held.manifest.imported or not others else None


def _relabel(
    calibrations: dict[str, Calibration], folder: Path, name: str, added: Sequence[str] = ()
) -> None:
    for file, calibration in calibrations.items():
        calibration.model_copy(update={"run": name}).save(folder / file)
    # The folder's own manifest has its files' names, which a loaded run may withhold.
    manifest = Manifest.load(folder / MANIFEST)
    jobs = list(dict.fromkeys([*manifest.jobs, *added]))
    amend(folder / MANIFEST, name=name, imported=True, jobs=jobs)


def _unpack(archive: Path, folder: Path) -> None:
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                for member in zipped.infolist():
                    # Windows PowerShell 5 writes its own separator.
                    member.filename = member.filename.replace("\\", "/")
                    zipped.extract(member, folder)
        else:
            with tarfile.open(archive) as tarred:
                tarred.extractall(folder, filter="data")
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        message = f"{archive} does not unpack. Copy it again, or unpack it and import the folder."
        raise InputError(message) from error
