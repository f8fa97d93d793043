"""Where a call should go for each thing that it may do to a path."""

from __future__ import annotations

import errno
import os
import stat
from enum import Enum, auto
from typing import Any

from fhecast.frontends.scripts.diversion.layers import REAL, Layer, Place, error, kind_of


class Use(Enum):
    READ = auto()
    CREATE = auto()  # it must not exist
    OVERWRITE = auto()
    UPDATE = auto()
    LABEL = auto()  # its mode, owner, times, attributes or links
    UNLINK = auto()
    REMOVE_FOLDER = auto()
    MOVE = auto()
    REPLACE = auto()  # by what is moved


_OPENS = (Use.OVERWRITE, Use.UPDATE)
_TAKES_ALL_BELOW = (Use.REMOVE_FOLDER, Use.MOVE, Use.REPLACE)
_VACATES = (Use.REMOVE_FOLDER, Use.REPLACE)


def use_of(flags: int) -> Use:
    """Of the flags that `os.open` takes."""
    if flags & os.O_CREAT and flags & os.O_EXCL:
        return Use.CREATE
    if flags & os.O_TRUNC:
        return Use.OVERWRITE
    return Use.UPDATE if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT) else Use.READ


class Router:
    """Changes go to the layer, and fail where the real ones would."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer

    def route(self, given: Any, use: Use, folder: int | None = None, *, follow: bool = True) -> Any:
        """What to hand to the real call in place of a path or a descriptor."""
        if not (name := _name_in(given, use)):
            return given
        place = self.layer.find(name, folder, follow=follow and use is not Use.CREATE)
        if not self._is_changed(place, use, name):
            is_real = place.is_as_named and place.actual == place.path
            return given if is_real else _like(given, place.actual)
        contents, below = use not in (Use.OVERWRITE, Use.UNLINK), use in _TAKES_ALL_BELOW
        return _like(given, self.layer.take(place, contents=contents, below=below))

    def _is_changed(self, place: Place, use: Use, name: str) -> bool:
        """Raises the error that the system would, where a copy would hide it."""
        kind = kind_of(place.actual)
        is_stream = use in _OPENS and kind not in (0, stat.S_IFREG, stat.S_IFDIR)
        if use is Use.READ or is_stream:
            return False
        if use is Use.CREATE and kind:
            raise error(errno.EEXIST, name)
        if use in _VACATES and kind == stat.S_IFDIR and self.layer.names_in(place):
            raise error(errno.ENOTEMPTY, name)
        if self._is_denied(place, use):
            raise error(errno.EACCES, name)
        return True

    def _is_denied(self, place: Place, use: Use) -> bool:
        if use is Use.LABEL:
            return False
        if not (use in _OPENS and kind_of(place.actual)):
            place = self.layer.find(os.path.dirname(place.path))
        # A folder that the layer only carries is the user's own there, whoever has the real one.
        is_foreign = not place.is_taken and REAL.stat(place.path).st_uid != os.geteuid()
        return not REAL.access(place.path if is_foreign else place.actual, os.W_OK)


class Journal(Router):
    """Changes are real, so `layer` stays empty. `originals` goes on showing what they replace."""

    def __init__(self, layer: Layer, originals: Layer) -> None:
        super().__init__(layer)
        self._originals = originals

    def route(self, given: Any, use: Use, folder: int | None = None, *, follow: bool = True) -> Any:
        if use is Use.READ or not (name := _name_in(given, use)):
            return given
        try:
            place = self.layer.find(name, folder, follow=follow and use is not Use.CREATE)
            is_changed = self._is_changed(place, use, name)
        except OSError:
            return given  # for the system's own error
        if is_changed:
            self._originals.keep(place.path, below=use in _TAKES_ALL_BELOW)
        return given


def _name_in(given: Any, use: Use) -> str:
    """Empty for what needs no routing."""
    if isinstance(given, int):
        # A descriptor that only reads still lets a file's mode and times be changed.
        is_named = use is Use.LABEL and REAL.fstat(given).st_nlink
        name = REAL.readlink(f"/proc/self/fd/{given}") if is_named else ""
        return name if name.startswith("/") else ""
    return os.fsdecode(given) if isinstance(given, str | bytes | os.PathLike) else ""


def _like(given: Any, path: str) -> str | bytes:
    is_bytes = not isinstance(given, int) and isinstance(os.fspath(given), bytes)
    return os.fsencode(path) if is_bytes else path
