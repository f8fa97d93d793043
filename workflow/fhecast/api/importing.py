"""Brings other machines' runs and CryptOracle's CSV files into a workspace."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from fhecast.errors import InputError
from fhecast.messages import tell
from fhecast.papers.cryptoracle.imports import IMPORTS, Imported, read_cryptoracle
from fhecast.profiler.host import Host
from fhecast.store.calibration import CALIBRATION
from fhecast.store.calibrations import reference_calibration
from fhecast.store.disk.files import locked_in_turn
from fhecast.store.disk.ownership import is_stored_file, require_replaceable
from fhecast.store.disk.paths import Workspace, as_run_name
from fhecast.store.job import JobResult
from fhecast.store.readers.tables import report
from fhecast.store.runs import MANIFEST, Run
from fhecast.store.transfer import COPY_AGAIN, load_for_import, runs_in, store_import

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")


def import_files(
    paths: list[Path], workspace: Workspace, name: str | None = None
) -> list[dict[str, Any]]:
    """Nothing is stored unless everything can be read."""
    with ExitStack() as cleanup:
        found = {path: runs_in(path, cleanup) for path in paths}
        runs = [(path, *load_for_import(folder)) for path in found for folder in found[path]]
        if name is not None and len(runs) != 1:
            raise InputError(f"--name is for one run, and there are {len(runs)}. Leave it out.")
        for _, run, _ in runs:
            _refuse_own(run, workspace)
        tables = [file for path in found if not found[path] for file in _tables_in(path)]
        files = [read_cryptoracle(path, report) for path in tables]
        _refuse_namesakes(tables, files, workspace)
        for file in files:
            _require_room(file, workspace)
        # Two at once would both find a name free, or fit a machine without the other's files.
        lock = workspace.cache / ".import.lock"
        cleanup.enter_context(locked_in_turn(lock, "another import to end", tell))
        reports = []
        for path, run, calibrations in runs:
            folder = store_import(run, calibrations, workspace, name)
            problems = [problem.replace(JobResult.REMEDY, COPY_AGAIN) for problem in run.problems]
            reports.append(
                {"file": str(path), "machine": run.machine.name, "run": folder.name}
                | {"jobs": len(run.jobs), "problems": problems, "stored": str(folder)}
            )
        return reports + (_store_tables(tables, files, workspace) if files else [])


def _tables_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # Excel's lock files and macOS's resource forks take their table's suffix.
    files = (file for file in path.rglob("*") if not file.name.startswith(("~$", ".")))
    if tables := sorted(file for file in files if file.suffix.lower() in _TABLE_SUFFIXES):
        return tables
    raise InputError(f"{path} holds neither a run nor a table. Check the path.")


def _place_of(file: Imported, workspace: Workspace) -> Path:
    return workspace.run(file.machine.name) / IMPORTS / f"{as_run_name(file.source)}.json"


def _require_room(file: Imported, workspace: Workspace) -> None:
    folder = workspace.run(file.machine.name)
    for path in (_place_of(file, workspace), folder / CALIBRATION):
        require_replaceable(path, is_stored_file)
    if (folder / MANIFEST).exists():
        raise InputError(
            f"{folder} holds a run, whose calibration that of {file.source} would replace. "
            "Rename that folder."
        )


def _refuse_namesakes(paths: list[Path], files: list[Imported], workspace: Workspace) -> None:
    first: dict[Path, tuple[Path, Imported]] = {}
    for path, file in zip(paths, files, strict=True):
        earlier, held = first.setdefault(_place_of(file, workspace), (path, file))
        if held != file:
            raise InputError(
                f"{earlier} and {path} have one name and one machine, so the second would replace "
                "the first. Rename one."
            )


def _refuse_own(run: Run, workspace: Workspace) -> None:
    """As an import it would give way to the next run of its name, which would measure anew."""
    is_in_place = run.folder.resolve().parent == workspace.runs.resolve()
    is_alike = run.machine.fingerprint == Host().describe().fingerprint
    if is_in_place and is_alike and not run.manifest.imported:
        raise InputError(
            f"{run.folder} is already a run here, of a machine like this one. To set it beside "
            "another, give both to `fhecast report` with --run."
        )


def _store_tables(
    paths: list[Path], files: list[Imported], workspace: Workspace
) -> list[dict[str, Any]]:
    """A machine's files share its folder, and are fitted together."""
    from fhecast.papers.cryptoracle.machines import (
        fit_machines,  # slow to load, and runs need no fit
    )

    reports = []
    for path, file in zip(paths, files, strict=True):
        stored = _place_of(file, workspace)
        file.save(stored)
        reports.append(
            {"file": str(path), "machine": file.machine.name, "rows": file.rows}
            | {
                "observations": len(file.observations),
                "dropped": file.dropped,
                "stored": str(stored),
            }
        )
    everything = [
        Imported.load(path) for path in sorted(workspace.runs.glob(f"*/{IMPORTS}/*.json"))
    ]
    for name, calibration in fit_machines(everything, reference_calibration()).items():
        calibration.save(workspace.run(name) / CALIBRATION)
    return reports
