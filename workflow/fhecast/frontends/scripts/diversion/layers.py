"""A view of the file system in which changes go to a private folder.

The folder's `files` mirrors the root. A path is *taken* once it is marked in `taken`: from then
on `files` alone says what is at it and below it. Other folders in `files` only carry taken paths,
and are merged with the real ones. All of this is on disk, so a script's forks share the view.
"""

from __future__ import annotations

import errno
import os
import posix
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from types import SimpleNamespace
from typing import NamedTuple

# The calls as they were before any was replaced.
REAL = SimpleNamespace(**vars(posix))

_KERNELS_OWN = ("/proc", "/sys")
_MOST_LINKS = 40  # as in Linux
_CHUNK_BYTES = 1 << 24


class Place(NamedTuple):
    path: str  # as the script knows it: absolute, and without links
    actual: str  # where it is, or would be
    is_taken: bool = False
    is_as_named: bool = True  # the system would get there by the script's own words


class Layer:
    """Nothing within `scratch` is diverted."""

    def __init__(self, folder: str, scratch: str) -> None:
        self._folder, self._scratch = folder, scratch
        self._files, self._marks = f"{folder}/files", f"{folder}/taken"
        for each in (folder, self._files, self._marks):
            with suppress(FileExistsError):
                REAL.mkdir(each, 0o700)

    def name_of(self, actual: str) -> str:
        """The script's name for what may be a path in the layer."""
        if _is_within(actual, self._files):
            return actual[len(self._files) :] or "/"
        return actual

    def find(self, name: str, folder: int | None = None, *, follow: bool = True) -> Place:
        """Walks a path as the system does. Only its last part may be missing."""
        whole = name if name.startswith("/") else f"{_path_of(folder)}/{name}"
        known = self.name_of(whole)
        is_as_named, links = known == whole, 0
        left, walked = known.split("/")[::-1], [Place("", self._files)]
        while left:
            part = left.pop()
            if part == "..":
                walked = walked[:-1] or walked
            if part in ("", ".", ".."):
                continue
            place = self._child(walked[-1], part)
            if place.path in _KERNELS_OWN:
                rest = "/".join([place.path, *left[::-1]])
                return Place(rest, rest, False, is_as_named)
            is_as_named &= not place.is_taken
            kind = kind_of(place.actual)
            if kind == stat.S_IFLNK and (follow or left):
                if (links := links + 1) > _MOST_LINKS:
                    raise error(errno.ELOOP, name)
                target = self.name_of(REAL.readlink(place.actual))
                left += target.split("/")[::-1]
                walked = walked[:1] if target.startswith("/") else walked
            elif kind != stat.S_IFDIR and any(left):
                raise error(errno.ENOTDIR if kind else errno.ENOENT, name)
            else:
                walked.append(place)
        path, actual, is_taken, _ = walked[-1]
        return Place(path or "/", actual if path else "/", is_taken, is_as_named)

    def names_in(self, place: Place) -> list[str]:
        if place.is_taken or kind_of(self._files + place.path) != stat.S_IFDIR:
            return list(REAL.listdir(place.actual))
        inside = place.path.rstrip("/")
        kept = [n for n in REAL.listdir(place.path) if not self._is_marked(f"{inside}/{n}")]
        return list(dict.fromkeys(kept + REAL.listdir(self._files + place.path)))

    def take(self, place: Place, *, contents: bool = True, below: bool = False) -> str:
        """Returns where to change it. A folder is only carried, unless what is `below` goes too."""
        if place.is_taken or self._is_passed(place.path):
            return place.actual
        copy, kind = self._files + place.path, kind_of(place.path)
        if kind == stat.S_IFDIR:
            self._carry(place.path)
            if not below:
                return copy
            for name in REAL.listdir(place.path):
                self.take(self._child(place._replace(actual=copy), name), below=True)
        else:
            self._carry(os.path.dirname(place.path))
            if kind:
                self._copy_in(place.path, copy, contents)
        REAL.close(REAL.open(self._mark(place.path), os.O_CREAT, 0o600))
        return copy

    def keep(self, path: str, *, below: bool) -> None:
        """Holds the view still, before the real file at a path without links is changed."""
        place = Place("", self._files)
        for part in filter(None, path.split("/")):
            place = self._child(place, part)
        if place.path:
            self.take(place, below=below)

    def _child(self, parent: Place, name: str) -> Place:
        path = f"{parent.path}/{name}"
        if parent.actual == parent.path:
            return Place(path, path)
        copy, is_taken = self._files + path, parent.is_taken or self._is_marked(path)
        return Place(path, copy if is_taken or kind_of(copy) else path, is_taken)

    def _carry(self, folder: str) -> None:
        if not kind_of(self._files + folder):
            self._carry(os.path.dirname(folder))
            copy = self._files + folder
            with suppress(FileExistsError), _room_for(copy):
                REAL.mkdir(copy)
                REAL.chmod(copy, REAL.stat(folder).st_mode | stat.S_IRUSR | stat.S_IXUSR)

    def _copy_in(self, path: str, copy: str, contents: bool) -> None:
        """Of several threads or forks that take one file, the first keeps its copy."""
        draft = f"{self._folder}/draft-{threading.get_native_id()}"
        try:
            copy_tree(path, draft, contents=contents)
            with suppress(FileExistsError), _room_for(copy):
                REAL.link(draft, copy, follow_symlinks=False)
        finally:
            with suppress(FileNotFoundError):
                REAL.unlink(draft)

    def _mark(self, path: str) -> str:
        return f"{self._marks}/{sha256(os.fsencode(path)).hexdigest()}"

    def _is_marked(self, path: str) -> bool:
        return bool(REAL.access(self._mark(path), os.F_OK))

    def _is_passed(self, path: str) -> bool:
        return any(_is_within(path, folder) for folder in (self._scratch, *_KERNELS_OWN))


def copy_tree(source: str, target: str, *, contents: bool = True) -> None:
    """With modes and times. A device, or a file that may not be read, becomes an empty file."""
    found = REAL.lstat(source)
    kind = stat.S_IFMT(found.st_mode)
    if kind == stat.S_IFLNK:
        REAL.symlink(REAL.readlink(source), target)
        return
    if kind == stat.S_IFDIR:
        REAL.mkdir(target)
        for name in REAL.listdir(source):
            copy_tree(f"{source}/{name}", f"{target}/{name}")
    elif kind == stat.S_IFIFO:
        REAL.mkfifo(target)
    else:
        with open(REAL.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL), "wb") as new:
            if contents and kind == stat.S_IFREG and REAL.access(source, os.R_OK):
                with open(REAL.open(source, os.O_RDONLY), "rb") as old:
                    while REAL.sendfile(new.fileno(), old.fileno(), None, _CHUNK_BYTES):
                        pass
    REAL.chmod(target, stat.S_IMODE(found.st_mode))
    REAL.utime(target, ns=(found.st_atime_ns, found.st_mtime_ns))


def kind_of(actual: str) -> int:
    """The file's type, or 0 if there is none."""
    try:
        return stat.S_IFMT(REAL.lstat(actual).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return 0


def error(number: int, name: object) -> OSError:
    return OSError(number, os.strerror(number), name)


@contextmanager
def _room_for(copy: str) -> Iterator[None]:
    """Its folder may be read-only, as the real one is."""
    folder = os.path.dirname(copy)
    mode = REAL.stat(folder).st_mode
    REAL.chmod(folder, mode | stat.S_IWUSR)
    try:
        yield
    finally:
        REAL.chmod(folder, mode)


def _path_of(folder: int | None) -> str:
    return str(REAL.getcwd() if folder is None else REAL.readlink(f"/proc/self/fd/{folder}"))


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")
