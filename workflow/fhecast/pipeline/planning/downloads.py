"""Tracing a workload fetches its data, and planning may not write. So it fetches elsewhere."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fhecast.store.disk.files import unused_name, whole_file
from fhecast.store.disk.paths import Workspace
from fhecast.store.disk.privacy import PRIVATE
from fhecast.store.disk.scratch import scratch_folder

# Each file's content, by its path within the cache.
Downloads = dict[Path, bytes]


@contextmanager
def collecting_downloads(workspace: Workspace) -> Iterator[Downloads]:
    """The block sees the workspace's cache, and what it adds is collected when it ends."""
    downloads: Downloads = {}
    with scratch_folder() as scratch, Workspace(scratch).in_use() as aside:
        (scratch / PRIVATE).symlink_to(workspace.root.absolute() / PRIVATE)
        if workspace.cache.is_dir():
            shutil.copytree(workspace.cache.absolute(), aside.cache, copy_function=os.symlink)
        yield downloads
        for path in aside.cache.rglob("*"):
            if path.is_file() and not path.is_symlink():
                downloads[path.relative_to(aside.cache)] = path.read_bytes()


def store_downloads(downloads: Downloads, workspace: Workspace) -> None:
    for name, content in downloads.items():
        path = workspace.cache / name
        if path.is_file() and path.read_bytes() != content:
            path.rename(unused_name(path.with_name(f"{path.name}.kept")))
        with whole_file(path) as file:
            file.write(content)
