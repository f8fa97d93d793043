"""Shows a rehearsed script the files that its other half wrote in an earlier forecast.

Each appears in the diverted view when the script first looks for it, unless a real one is there.
"""

from __future__ import annotations

import json
import os
import stat
import sys
import threading
import zipfile
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from fhecast.frontends.scripts.diversion.layers import REAL
from fhecast.frontends.scripts.diversion.routes import Router, Use
from fhecast.frontends.scripts.half_format import MANIFEST, MOST_BYTES, OFFERED, WRITTEN

_PIECE = 1 << 22
_REPLACES = (Use.CREATE, Use.OVERWRITE, Use.REPLACE)
_opened = cache(zipfile.ZipFile)


class Halves:
    def __init__(self, order: dict[str, Any], note: Callable[[str], None]) -> None:
        self._scratch, self._note = order.get("scratch", ""), note
        self._files = os.path.realpath(order.get("layer", "")) + "/layer/files"
        self._offered: dict[str, dict[str, Any]] = {}  # manifests by their zips, the newest last
        self._is_kept = False
        self._waiting: dict[str, str] = {}  # each path's half
        self._shown: dict[str, tuple[str, int]] = {}  # with its time, to tell a later change
        self._used: dict[str, list[str]] = {}
        self._local = threading.local()
        os.register_at_fork(after_in_child=lambda: setattr(self, "_is_kept", False))

    def stand_in(self, router: Router) -> None:
        if os.path.exists(offer := f"{self._scratch}/{OFFERED}"):
            with open(offer, "rb") as file:
                self._offered, self._is_kept = json.load(file)
        self._waiting = {p: half for half, each in self._offered.items() for p in each["files"]}
        if not self._waiting:
            return
        self._folders = {folder for path in self._waiting for folder in _folders_above(path)}
        self._names = {os.path.basename(path) for path in (*self._waiting, *self._folders)}
        route, find = router.route, router.layer.find

        def routed(given: Any, use: Use, folder: int | None = None, **options: Any) -> Any:
            is_path = folder is None and isinstance(given, str | bytes | os.PathLike)
            return self._after_looking(
                os.fsdecode(given) if is_path else "",
                use,
                lambda: route(given, use, folder, **options),
            )

        def found(name: str, folder: int | None = None, **options: Any) -> Any:
            return self._after_looking(
                name if folder is None else "", None, lambda: find(name, folder, **options)
            )

        vars(router)["route"], vars(router.layer)["find"] = routed, found

    def holding(self, record: str) -> str | None:
        return next(
            (half for half, each in self._offered.items() if record in each["records"]), None
        )

    def record(self, half: str, name: str) -> bytes:
        self._used.setdefault(half, [])
        return _opened(half).read(f"records/{name}")

    def keep(self, records: Callable[[], dict[str, bytes]]) -> None:
        """With the files that the script wrote, if it wrote any where there is no real one."""
        self._local.is_busy = True
        files = dict(self._written()) if self._is_kept else {}
        if not files:
            return
        kept, room = records(), MOST_BYTES
        with zipfile.ZipFile(f"{self._scratch}/{WRITTEN}", "w", compresslevel=1) as archive:
            pieces = (
                (f"files/{number}/{offset}", piece, zipfile.ZIP_DEFLATED)
                for number, path in enumerate(files)
                for offset, piece in _pieces(path)
            )
            whole = ((f"records/{name}", data, zipfile.ZIP_STORED) for name, data in kept.items())
            for name, data, method in (each for part in (whole, pieces) for each in part):
                archive.writestr(name, data, method)
                if (room := room - archive.getinfo(name).compress_size) < 0:
                    self._note("Its files are too large to keep for a forecast of its other half.")
                    return
            manifest = {"files": files, "records": list(kept), "uses": list(self._used)}
            archive.writestr(MANIFEST, json.dumps(manifest))

    def report(self) -> dict[str, Any]:
        return {"stood_in": self._used}

    def _after_looking(self, name: str, use: Use | None, call: Callable[[], Any]) -> Any:
        """`use` is None where the script may be listing a folder."""
        if getattr(self._local, "is_busy", False):
            return call()
        self._local.is_busy = True
        try:
            if name and "\0" not in name:
                self._look(os.path.abspath(name), use)
            return call()
        finally:
            self._local.is_busy = False

    def _look(self, path: str, use: Use | None) -> None:
        if not {os.path.basename(each) for each in (path, os.path.dirname(path))} & self._names:
            return
        path = os.path.realpath(path)
        if use in _REPLACES:
            self._waiting.pop(path, None)
            path = os.path.dirname(path)
        elif use is None and path in self._folders and not _is_importing():
            for each in [p for p in self._waiting if p.startswith(path + "/")]:
                self._show(each)
        if path in self._waiting:
            self._show(path)
        elif path in self._folders and any(p.startswith(path + "/") for p in self._waiting):
            os.makedirs(path, exist_ok=True)
        if path in self._shown and path not in (
            used := self._used.setdefault(self._shown[path][0], [])
        ):
            used.append(path)

    def _show(self, path: str) -> None:
        half = self._waiting.pop(path)
        if os.path.lexists(path) or REAL.access(path, os.F_OK):
            return
        files, archive = self._offered[half]["files"], _opened(half)
        prefix = f"files/{list(files).index(path)}/"
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            for name in (name for name in archive.namelist() if name.startswith(prefix)):
                file.seek(int(name[len(prefix) :]))
                file.write(archive.read(name))
            file.truncate(files[path])
        self._shown[path] = half, os.stat(path).st_mtime_ns

    def _written(self, folder: str = "") -> Iterator[tuple[str, int]]:
        """The diverted calls would take the layer's folder for the root that it mirrors."""
        for path in (f"{folder}/{name}" for name in REAL.listdir(self._files + folder)):
            found = REAL.lstat(self._files + path)
            is_own = self._shown.get(path, ("", 0))[1] != found.st_mtime_ns
            if not REAL.access(self._files + path, os.R_OK):
                continue
            if stat.S_ISDIR(found.st_mode):
                yield from self._written(path)
            elif is_own and stat.S_ISREG(found.st_mode) and not REAL.access(path, os.F_OK):
                yield path, found.st_size


def _pieces(path: str) -> Iterator[tuple[int, bytes]]:
    """By their offsets, without holes and trailing zeros."""
    with open(path, "rb", buffering=0) as file:
        offset = 0
        while True:
            try:
                offset = file.seek(offset, os.SEEK_DATA)
            except OSError:  # nothing but a hole is left
                return
            if piece := file.read(_PIECE).rstrip(b"\0"):
                yield offset, piece
            offset += _PIECE


def _folders_above(path: str) -> Iterator[str]:
    while (path := os.path.dirname(path)) != "/":
        yield path


def _is_importing() -> bool:
    """Python lists a script's folder in order to find modules."""
    frame = sys._getframe()
    while frame.f_back and "/fhecast/" in frame.f_code.co_filename:
        frame = frame.f_back
    return "importlib" in frame.f_code.co_filename
