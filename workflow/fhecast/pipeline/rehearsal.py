"""A dry run is planned like a real one, in a throwaway likeness of the workspace."""

import os
import shutil
from pathlib import Path

from fhecast.pipeline.cluster import parsed_arguments

# Snakemake's modes that only print, by the names that its parser gives them.
_READ_ONLY = (
    *("dryrun", "lint", "list_rules", "list_target_rules", "print_compilation", "containerize"),
    *("dag", "rulegraph", "filegraph", "d3dag", "summary", "detailed_summary", "list_untracked"),
    *("list_changes", "list_input_changes", "list_params_changes", "list_conda_envs"),
)
# Planning writes in these. It replaces files by renaming, so never through a link.
_WRITTEN = ("data", "data/runs", "data/runs/*", "data/runs/*/.state")
_CACHE = "data/cache"
_SNAKEMAKES_RECORDS = (".snakemake/metadata", ".snakemake/incomplete", ".snakemake/fhecast")


def is_read_only(arguments: list[str]) -> bool:
    parsed = parsed_arguments(*arguments)
    return any(getattr(parsed, mode) for mode in _READ_ONLY)


def lay_likeness(root: Path, likeness: Path) -> None:
    """Folders that may be written in are made anew, and all else is linked."""
    written = {path for pattern in (*_WRITTEN, _CACHE) for path in root.glob(pattern)}

    def lay(folder: Path) -> None:
        for path in folder.iterdir():
            twin = likeness / path.relative_to(root)
            is_written = path in written or path.is_relative_to(root / _CACHE)
            if is_written and path.is_dir() and os.access(path, os.R_OK):
                twin.mkdir()
                lay(path)
            elif path != root / ".snakemake":
                twin.symlink_to(path)
                # Snakemake goes by a link's own time.
                times = path.lstat()
                os.utime(twin, ns=(times.st_atime_ns, times.st_mtime_ns), follow_symlinks=False)

    if root.is_dir():
        lay(root)
    for records in _SNAKEMAKES_RECORDS:
        if (root / records).is_dir():
            shutil.copytree(root / records, likeness / records)
