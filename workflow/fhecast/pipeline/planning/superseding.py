"""What becomes of a run's finished results when a new plan does not list them."""

from itertools import count
from pathlib import Path

from fhecast import units
from fhecast.errors import InputError
from fhecast.messages import tell
from fhecast.store.disk.files import whole_file
from fhecast.store.formats import DamagedFileError
from fhecast.store.runs import MANIFEST, Manifest, finished_result, result_path


def require_consent(folder: Path, planned: list[str]) -> None:
    """For a plan with other settings than the run's own."""
    if jobs := _dropped(folder, planned):
        raise InputError(
            f"The run '{folder.name}' was measured with other settings, and these would replace "
            f"{jobs} of it. Give another --name to keep both, or --replace. Under plain Snakemake, "
            "that is name=NEW or replace=True."
        )


def keep_dropped(folder: Path, planned: list[str]) -> None:
    """For a plan with the run's own settings, so a kernel, a library or fhecast has changed."""
    if jobs := _dropped(folder, planned):
        kept = _keep_earlier(folder)
        tell(f"The plan has changed for {jobs}. The earlier results are the run '{kept.name}'.")


def _dropped(folder: Path, planned: list[str]) -> str | None:
    try:
        listed = Manifest.load(folder / MANIFEST).jobs
    except DamagedFileError:
        return None
    dropped = sum(bool(finished_result(folder, job)) for job in set(listed) - set(planned))
    return units.counted(dropped, "finished job") if dropped else None


def _keep_earlier(folder: Path) -> Path:
    """Copies the finished results into a run of their own. Undoing an edit finds them here."""
    names = (folder.with_name(f"{folder.name[:90]}.{number}") for number in count(1))
    kept = next(path for path in names if not path.exists() and not path.is_symlink())
    manifest, finished = Manifest.load(folder / MANIFEST), []
    for job in manifest.jobs:
        if finished_result(folder, job):
            finished.append(job)
            with whole_file(result_path(kept, job)) as file:
                file.write(result_path(folder, job).read_bytes())
    manifest.model_copy(update={"name": kept.name, "jobs": finished}).save(kept / MANIFEST)
    return kept
