"""Keeps the files that a forecast's script wrote, for the forecast of its other half.

They hold the user's values and twins of keys, so they stay in a private folder of the user's own.
"""

import json
import os
import shutil
import time
import zipfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from fhecast import __version__
from fhecast.frontends.scripts.half_format import MANIFEST, MOST_BYTES, OFFERED, WRITTEN
from fhecast.frontends.scripts.source import Script
from fhecast.options import listed
from fhecast.store.disk.privacy import private_folder, state_folder

_VERSION = f"1-{__version__}"
_MOST_HALVES, _MOST_SECONDS = 32, 7 * 24 * 3600
_ORIGIN, _FILES_NAMED = "origin", 8


class KeptHalves:
    """A script is not shown its own earlier files, nor those that came of them."""

    def __init__(self, script: Script) -> None:
        self._script, self._folder = script, state_folder() / "halves"
        which = json.dumps([str(script.path), script.arguments, os.getcwd()])
        self._own = str(self._folder / f"{_VERSION}-{sha256(which.encode()).hexdigest()[:16]}.zip")
        self._manifests = self._read_manifests()
        self._stale = self._with_dependents({self._own})

    def offer(self, scratch: Path, *, keeps: bool) -> None:
        offered = {half: each for half, each in self._manifests.items() if half not in self._stale}
        (scratch / OFFERED).write_text(json.dumps([offered, keeps]))

    def take(self, scratch: Path, stood_in: dict[str, list[str]]) -> list[str]:
        """Returns notes on the files that stood in, and on those that are now kept."""
        notes = [self._stood_in(half, paths) for half, paths in stood_in.items() if paths]
        if not (manifest := _manifest_of(written := scratch / WRITTEN)):
            return notes
        replaced = {
            half
            for half, each in self._manifests.items()
            if half not in stood_in and each["files"].keys() & manifest["files"].keys()
        }
        try:
            self._store(written, self._stale | self._with_dependents(replaced))
        except OSError as error:
            return [*notes, f"Its files could not be kept for its other half: {error.strerror}."]
        kept = "were not written. Stand-ins are kept, for a forecast of a script that reads them."
        return [*notes, f"Its new files ({_named(list(manifest['files']))}) {kept}"]

    def _stood_in(self, half: str, paths: list[str]) -> str:
        origin = self._manifests[half][_ORIGIN]
        return f"Files from the forecast of {origin} stood in for real ones: {_named(paths)}."

    def _store(self, written: Path, stale: set[str]) -> None:
        private_folder(self._folder)
        with zipfile.ZipFile(written, "a") as archive:
            archive.writestr(_ORIGIN, os.fsencode(self._script.path.name))
        draft = shutil.copyfile(written, f"{self._own}.{os.getpid()}")
        for half in stale:
            Path(half).unlink(missing_ok=True)
        os.replace(draft, self._own)
        room = MOST_BYTES
        for count, (age, size, path) in enumerate(sorted(self._listing()), 1):
            room -= size
            if count > 1 and (room < 0 or count > _MOST_HALVES or age > _MOST_SECONDS):
                path.unlink(missing_ok=True)

    def _listing(self) -> list[tuple[float, int, Path]]:
        """Each with its age and its size."""
        listing, now = [], time.time()
        for path in self._folder.glob("*.zip*"):
            with suppress(OSError):  # another forecast has just removed it
                listing.append((now - (found := path.stat()).st_mtime, found.st_size, path))
        return listing

    def _read_manifests(self) -> dict[str, dict[str, Any]]:
        """From the oldest."""
        paths = (p for age, _, p in sorted(self._listing(), reverse=True) if age < _MOST_SECONDS)
        found = {str(p): _manifest_of(p) for p in paths if p.match(f"{_VERSION}-*.zip")}
        return {half: manifest for half, manifest in found.items() if manifest}

    def _with_dependents(self, halves: set[str]) -> set[str]:
        for half, manifest in self._manifests.items():
            if halves.intersection(manifest["uses"]):
                halves.add(half)
        return halves


def _manifest_of(path: Path) -> dict[str, Any] | None:
    """None for one that is missing, unfinished or damaged."""
    with suppress(OSError, KeyError, ValueError, zipfile.BadZipFile), zipfile.ZipFile(path) as half:
        origin = os.fsdecode(half.read(_ORIGIN)) if _ORIGIN in half.namelist() else ""
        return dict(json.loads(half.read(MANIFEST))) | {_ORIGIN: origin}
    return None


def _named(paths: list[str]) -> str:
    names = sorted(map(os.path.basename, paths))
    rest = [f"{len(names) - _FILES_NAMED} more"] if len(names) > _FILES_NAMED else []
    return listed(names[:_FILES_NAMED] + rest, "and")
