"""The folder where the roles meet. A new one is open to its user alone, or to one group."""

import grp
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fhecast.errors import InputError, RunError
from fhecast.store.disk.files import whole_file

# Files made in such a folder belong to its group.
_FOR_A_GROUP = stat.S_ISGID | stat.S_IRWXG


class SessionError(RunError):
    """About a message or a role. It quotes nothing of a table, so every role may read it."""


def make_shared_folder(folder: Path, group: str | None) -> None:
    """One that exists keeps its permissions, which were its owner's choice."""
    try:
        if group is None:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        else:
            _make_for_group(folder, group)
    except OSError as error:
        raise cannot_write(folder, error) from error


def cannot_write(folder: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write in {folder}: {error.strerror}. Choose another --shared. Roles of several "
        "users need a new folder, and each the same --group."
    )


@contextmanager
def shared_file(path: Path) -> Iterator[BinaryIO]:
    """It appears whole. In a group's folder the group can read it, whatever the writer's umask."""
    with whole_file(path, "--shared") as file:
        if path.parent.stat().st_mode & _FOR_A_GROUP == _FOR_A_GROUP:
            # A mounted share may have one mode for all its files.
            with suppress(OSError):
                os.fchmod(file.fileno(), 0o640)
        yield file


def _make_for_group(folder: Path, group: str) -> None:
    try:
        number = int(group) if group.isdecimal() else grp.getgrnam(group).gr_gid
    except KeyError:
        raise InputError(f"There is no group '{group}'. `id` lists yours.") from None
    if os.geteuid() and number not in (os.getegid(), *os.getgroups()):
        raise InputError(f"You are not in the group '{group}'. `id` lists yours.")
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # The roles may start at once, so the folder takes its name only when it is ready.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (ready := Path(scratch, "shared")).mkdir()
            os.chown(ready, -1, number)
            ready.chmod(stat.S_IRWXU | _FOR_A_GROUP)
            try:
                ready.rename(folder)
            except OSError:
                if not folder.exists():
                    raise
    found = folder.stat()
    if found.st_gid != number or found.st_mode & (_FOR_A_GROUP | stat.S_IRWXO) != _FOR_A_GROUP:
        raise InputError(
            f"{folder} exists, and is not private to the group '{group}'. Give --shared a new "
            "folder, or leave out --group to use this one as it is."
        )
