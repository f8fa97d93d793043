"""The visits that unfinished jobs have had, from which a run that was stopped goes on."""

from pathlib import Path
from typing import Self

from fhecast.pipeline.planning.schedule import Group
from fhecast.store.disk.paths import Workspace
from fhecast.store.disk.privacy import PRIVATE
from fhecast.store.formats import DamagedFileError, StoredFile
from fhecast.store.job import JobResult


class Visits(StoredFile):
    """Of one group. It holds what a result withholds, and so is kept outside the run's folder."""

    FORMAT = "fhecast-visits"

    taken: int = 0
    results: dict[str, JobResult] = {}  # so far, by job

    @classmethod
    def of(cls, group: Group, workspace: Workspace, run: str) -> Self:
        """None count if the file is damaged, or the comparison now has other variants."""
        try:
            stored = cls.load(visits_path(group, workspace, run))
        except DamagedFileError:
            return cls()
        return stored if list(stored.results) == group.jobs else cls()


def visits_path(group: Group, workspace: Workspace, run: str) -> Path:
    return _folder(workspace, run) / f"{group.jobs[0]}.json"


def drop_visits(workspace: Workspace, run: str, but: list[Group]) -> None:
    kept = {visits_path(group, workspace, run) for group in but}
    for path in set(_folder(workspace, run).glob("*.json")) - kept:
        path.unlink()


def _folder(workspace: Workspace, run: str) -> Path:
    return workspace.root / PRIVATE / "visits" / run
