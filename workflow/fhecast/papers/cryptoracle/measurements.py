"""CryptOracle's published measurements, fetched and imported."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from fhecast.papers.cryptoracle.imports import Imported, read_cryptoracle
from fhecast.store import downloads as outside
from fhecast.store.disk.paths import Workspace
from fhecast.store.downloads import UnavailableError

__all__ = ["COLLECTION", "MACHINES", "UnavailableError", "all_files", "primitive_files"]

COLLECTION = "cryptoracle"
MACHINES = {"ryzen-9-7950x": "amd", "i9-13900k": "intel"}


def all_files(cache: Path | None = None) -> list[Imported]:
    cache = cache or Workspace.find().cache
    return [read_cryptoracle(path) for path in outside.fetch_all(COLLECTION, cache)]


def primitive_files(machine: str, cache: Path, first: str | None = None) -> Iterator[Imported]:
    """A machine's files of valid primitive times, each fetched only when it is reached."""
    names = [
        name
        for name in outside.files_of(COLLECTION)
        if name.startswith(f"{MACHINES[machine]}/primitives/") and "invalid" not in name
    ]
    for name in sorted(names, key=lambda name: (PurePosixPath(name).stem != first, name)):
        yield read_cryptoracle(outside.fetch(COLLECTION, name, cache))


def listing(folder: Path) -> str:
    """Where the workflow lists what it fetched.

    A fetch that found nothing stands until a mirror or `setup` has brought the files.
    """
    first, cache = folder / "published.txt", Workspace(Path()).cache
    found_nothing = first.exists() and not first.read_text()
    copies = (outside.local_copy(COLLECTION, name, cache) for name in outside.files_of(COLLECTION))
    return str(folder / "published-later.txt" if found_nothing and all(copies) else first)
