"""Stores a result: what may be published in its run, and the rest in the private log."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from fhecast.errors import InputError, RunError
from fhecast.store.disk.ownership import is_own, is_stored_file, require_replaceable
from fhecast.store.disk.paths import Workspace, as_run_name
from fhecast.store.disk.privacy import LOG, log_privately
from fhecast.store.job import JobResult
from fhecast.store.runs import MANIFEST, RESULTS, Manifest, result_path
from fhecast.store.transfer import move_import_aside

RUN_NAME = "measurements"
_LONGEST_LABEL = 80
_LOGGED_OF_A_JOB = {"program", "parameters", "failure", "notes", "findings"}
_LOGGED_OF_A_CASE = {
    *("program", "data_file", "answer", "exact_answer", "fault"),
    *("max_error", "tolerance", "approximation_error"),
}


def checked_label(label: str | None) -> str | None:
    """A slash would pass it off as a built-in program."""
    if label is None:
        return None
    is_text = isinstance(label, str) and label.strip() and label.isprintable()
    if not is_text or "/" in label or len(label) > _LONGEST_LABEL:
        raise InputError(
            f"--label is {label!r:.100}. Give one line of up to {_LONGEST_LABEL} characters, "
            "with no slash."
        )
    return label


def store_measurement(
    result: JobResult,
    workspace: Workspace,
    label: str | None,
    tell: Callable[[str], None],
    **given: Any,
) -> tuple[Path | None, list[str]]:
    """As `store`, and says where the rest is. A failure is stored, and then raised."""
    if label:
        kind, *_, digest = result.name.split("_")
        result.name = f"{kind}_{as_run_name(label)[:40]}_t{result.threads}_{digest}"
        for case in result.cases:
            case.label = label
        if result.status == "failed":
            result.program = label
    file, notes = store(result, workspace, **given)
    log = workspace.root / LOG
    where = f"The details are in {log}, which only you can read." if log.exists() else ""
    if result.status == "failed":
        raise RunError(f"{result.failure}\n{where}".strip())
    if file and result.is_private:
        tell(f"Stored as '{result.publishable().cases[0].program}'. {where}".strip())
    return file, notes


def store(
    result: JobResult, workspace: Workspace, run: str = RUN_NAME, **given: Any
) -> tuple[Path | None, list[str]]:
    """The result's file, or a note on why it has none. A full disk must not cost the answer."""
    try:
        return _store(result, workspace.run(run)), []
    except (RunError, InputError) as error:
        return None, [f"The result is not stored. {error}"]
    finally:
        with suppress(OSError, RunError, InputError):
            log_withheld(result, workspace, run, **given)


def log_withheld(result: JobResult, workspace: Workspace, run: str, **given: Any) -> None:
    """`given` is what the user asked for, such as a command line."""
    if not result.is_private and result.status != "failed":
        return
    cases = [
        {"stored_as": public.program}
        | case.model_dump(mode="json", include=_LOGGED_OF_A_CASE, exclude_defaults=True)
        for case, public in zip(result.cases, result.publishable().cases, strict=True)
        if case.is_private
    ]
    entry = {"run": run, "job": result.name, "folder": os.getcwd(), **given, "cases": cases}
    entry |= result.model_dump(mode="json", include=_LOGGED_OF_A_JOB, exclude_defaults=True)
    log_privately(workspace, entry | ({"output": result.output} if result.output else {}))


def _store(result: JobResult, folder: Path) -> Path:
    """Single measurements gather in one run, and none replaces another."""
    require_replaceable(folder / MANIFEST, is_stored_file)
    move_import_aside(folder)
    stem, number = result.name, 1
    while os.path.lexists(result_path(folder, result.name)):
        number += 1
        result.name = f"{stem}_{number}"
    result.save(result_path(folder, result.name))
    files = (folder / RESULTS).glob("*.json")
    stored = sorted(path.stem for path in files if is_own(path, is_stored_file))
    manifest = Manifest(name=folder.name, preset="", machine=result.machine, jobs=stored, notes=[])
    manifest.save(folder / MANIFEST)
    return result_path(folder, result.name)
