"""Python's own calls on files, routed. All else in Python that touches a file is built on them."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from fhecast.frontends.scripts.diversion.layers import REAL, Place
from fhecast.frontends.scripts.diversion.routes import Router, Use, use_of

Call = Callable[..., Any]

_OPEN, _FILE_IO = io.open, io.FileIO
_FOLLOWING = {
    **dict.fromkeys(["stat", "statvfs", "pathconf", "getxattr", "listxattr"], Use.READ),
    **dict.fromkeys(["chmod", "chown", "utime", "setxattr", "removexattr"], Use.LABEL),
    "truncate": Use.UPDATE,
}
_NOT_FOLLOWING = {
    **dict.fromkeys(["lstat", "readlink"], Use.READ),
    **dict.fromkeys(["mkdir", "mkfifo", "mknod"], Use.CREATE),
    **dict.fromkeys(["remove", "unlink"], Use.UNLINK),
    "rmdir": Use.REMOVE_FOLDER,
    "lchown": Use.LABEL,
}


def routed_calls(router: Router) -> dict[Any, Call]:
    """Each real call's replacement."""
    calls = {
        name: partial(_on_path, router, getattr(REAL, name), use, table is _FOLLOWING)
        for table in (_FOLLOWING, _NOT_FOLLOWING)
        for name, use in table.items()
    }
    own: dict[str, Call] = {
        "open": _open_descriptor,
        "access": _access,
        "symlink": _symlink,
        "listdir": _listdir,
        "scandir": _scandir,
        "chdir": _chdir,
    }
    calls |= {name: partial(call, router) for name, call in own.items()}
    calls |= {
        "rename": partial(_on_pair, router, REAL.rename, Use.MOVE, Use.REPLACE),
        "replace": partial(_on_pair, router, REAL.replace, Use.MOVE, Use.REPLACE),
        "link": partial(_on_pair, router, REAL.link, Use.LABEL, Use.CREATE),
        "getcwd": partial(_getcwd, router, str),
        "getcwdb": partial(_getcwd, router, os.fsencode),
    }
    replaced = {getattr(REAL, name): call for name, call in calls.items()}
    for name in ("chmod", "chown", "chdir"):
        replaced[getattr(REAL, f"f{name}")] = partial(_on_descriptor, calls[name])
    return replaced | {_OPEN: partial(_open, router, _OPEN)}


def routed_file_class(router: Router) -> type:
    class Kind(type):
        """Passes for `io.FileIO` where `open` made the file."""

        def __instancecheck__(cls, value: Any) -> bool:
            return (
                isinstance(value, _FILE_IO) if cls is routed else super().__instancecheck__(value)
            )

    def start(self: Any, *args: Any, **options: Any) -> None:
        _open(router, partial(_FILE_IO.__init__, self), *args, **options)

    routed = Kind("FileIO", (_FILE_IO,), {"__init__": start})
    return routed


def _attempt(call: Call, name: Any, /, *args: Any, **options: Any) -> Any:
    """An error names the script's path, and not the layer's."""
    try:
        return call(*args, **options)
    except OSError as error:
        if error.filename is not None:
            error.filename = os.fspath(name) if isinstance(name, os.PathLike) else name
        raise


def _on_path(
    router: Router, call: Call, use: Use, follows: bool, path: Any, *args: Any, **options: Any
) -> Any:
    follow = follows and options.get("follow_symlinks", True)
    actual = router.route(path, use, options.get("dir_fd"), follow=follow)
    return _attempt(call, path, actual, *args, **options)


def _on_descriptor(call: Call, fd: Any, *args: Any, **options: Any) -> Any:
    return call(fd if isinstance(fd, int) else fd.fileno(), *args, **options)


def _on_pair(
    router: Router, call: Call, first: Use, second: Use, src: Any, dst: Any, **options: Any
) -> None:
    folders = options.get("src_dir_fd"), options.get("dst_dir_fd")
    follow = first is Use.LABEL and options.get("follow_symlinks", True)
    try:
        source = router.route(src, first, folders[0], follow=follow)
        target = router.route(dst, second, folders[1], follow=False)
        call(source, target, **options)
    except OSError as error:
        error.filename, error.filename2 = os.fspath(src), os.fspath(dst)
        raise


def _open(
    router: Router, call: Call, file: Any, mode: str = "r", *args: Any, **options: Any
) -> Any:
    # An opener decides what the name means, and calls `os.open` in the end.
    if options.get("opener") or any(map(callable, args)):
        return call(file, mode, *args, **options)
    uses = {"x": Use.CREATE, "w": Use.OVERWRITE, "a": Use.UPDATE, "+": Use.UPDATE}
    use = next((use for letter, use in uses.items() if letter in mode), Use.READ)
    return _attempt(call, file, router.route(file, use), mode, *args, **options)


def _open_descriptor(router: Router, path: Any, flags: int, *args: Any, **options: Any) -> Any:
    follows = not flags & os.O_NOFOLLOW
    return _on_path(router, REAL.open, use_of(flags), follows, path, flags, *args, **options)


def _access(router: Router, path: Any, mode: int, **options: Any) -> bool:
    try:
        return bool(_on_path(router, REAL.access, Use.READ, True, path, mode, **options))
    except OSError:
        return False


def _symlink(router: Router, src: Any, dst: Any, *args: Any, **options: Any) -> None:
    link = partial(REAL.symlink, src)
    _on_path(router, link, Use.CREATE, False, dst, *args, **options)


def _getcwd(router: Router, convert: Call) -> Any:
    return convert(router.layer.name_of(REAL.getcwd()))


def _chdir(router: Router, path: Any) -> None:
    """Into the real folder where there is one, for the sake of the programs that it starts."""
    place = _folder(router, path)
    _attempt(REAL.chdir, path, place.actual if place.is_taken else place.path)


def _folder(router: Router, path: Any) -> Place:
    if isinstance(path, int):
        return router.layer.find(".", path)
    name = "." if path is None else os.fsdecode(path)
    return router.layer.find(name) if name else Place("", "", is_taken=True)


def _listdir(router: Router, path: Any = None) -> list[Any]:
    names = _attempt(router.layer.names_in, path, _folder(router, path))
    is_bytes = isinstance(path, bytes | os.PathLike) and isinstance(os.fspath(path), bytes)
    return list(map(os.fsencode, names) if is_bytes else names)


def _scandir(router: Router, path: Any = None) -> Any:
    path = "." if path is None else path
    place = _folder(router, path)
    if place.is_as_named and place.actual == place.path != "/":
        return REAL.scandir(path)
    return _Entries([_Entry(router, path, name) for name in _listdir(router, path)])


class _Entry:
    """As `os.DirEntry`, which cannot be made by hand."""

    def __init__(self, router: Router, folder: Any, name: Any) -> None:
        self._router, self._folder = router, folder if isinstance(folder, int) else None
        self.name = name
        self.path = name if isinstance(folder, int) else os.path.join(folder, name)

    def __fspath__(self) -> Any:
        return self.path

    def stat(self, *, follow_symlinks: bool = True) -> Any:
        options = {"dir_fd": self._folder, "follow_symlinks": follow_symlinks}
        return _on_path(self._router, REAL.stat, Use.READ, True, self.path, **options)

    def inode(self) -> int:
        return int(self.stat(follow_symlinks=False).st_ino)

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(stat.S_IFDIR, follow_symlinks)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._is(stat.S_IFREG, follow_symlinks)

    def is_symlink(self) -> bool:
        return self._is(stat.S_IFLNK, False)

    def is_junction(self) -> bool:
        return False

    def _is(self, kind: int, follow: bool) -> bool:
        with suppress(FileNotFoundError):
            return stat.S_IFMT(self.stat(follow_symlinks=follow).st_mode) == kind
        return False


class _Entries(Iterator[_Entry]):
    def __init__(self, entries: list[_Entry]) -> None:
        self._left = iter(entries)

    def __next__(self) -> _Entry:
        return next(self._left)

    def __enter__(self) -> _Entries:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._left = iter(())
