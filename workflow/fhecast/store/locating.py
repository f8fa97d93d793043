"""Finds stored runs."""

from contextlib import suppress
from pathlib import Path

from fhecast.errors import InputError, suggestion
from fhecast.store.disk.paths import REFERENCE_RUN, Workspace
from fhecast.store.runs import MANIFEST, Manifest


def find_run(workspace: Workspace, reference: str) -> Path:
    """A run's folder, from its name or its path."""
    given = Path(reference).expanduser().absolute()
    for folder in (workspace.runs / reference, given.parent if given.name == MANIFEST else given):
        if (folder / MANIFEST).is_file():
            return folder
    if reference == "reference":
        return REFERENCE_RUN
    names = [path.parent.name for path in workspace.runs.glob(f"*/{MANIFEST}")]
    hint = suggestion(reference, [*names, "reference"])
    raise InputError(f"There is no run '{reference}' in {workspace.runs}. {hint}")


def imported_runs(workspace: Workspace) -> list[Path]:
    return [path.parent for path in sorted(workspace.runs.glob(f"*/{MANIFEST}")) if is_import(path)]


def is_import(manifest: Path) -> bool:
    with suppress(InputError):
        return Manifest.load(manifest).imported
    return False
