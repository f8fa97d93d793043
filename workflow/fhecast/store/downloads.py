"""Files from outside the project: listed in the manifest, and fetched into the cache."""

import hashlib
import json
import os
import time
from pathlib import Path
from typing import NotRequired, TypedDict

from fhecast.errors import InputError, RunError
from fhecast.store.disk.files import unused_name
from fhecast.store.disk.paths import SOURCES

MANIFEST = SOURCES / "data" / "manifest.json"
_TIMEOUT_SECONDS = 10
_PAUSES_SECONDS = (0.25, 1.0)
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_REMEDY = "Run `fhecast setup` with a network, or point FHECAST_MIRROR at a copy."
# Without this memory, a node whose packets are dropped would wait out the timeouts for every file.
_SILENCE_REMEMBERED_SECONDS = 300
_silent_until = 0.0


class UnavailableError(RunError):
    """Neither the cache, the mirror nor the network has the file."""


class MissingError(UnavailableError):
    """There is no copy at all. A caller may go on without the file."""


class DamagedError(UnavailableError, InputError):
    """The only copies to be had fail their hash, which the user must hear of."""


class Collection(TypedDict):
    credit: str
    licence: str
    url: str
    urls: NotRequired[dict[str, str]]
    sha256: dict[str, str]


def collections() -> dict[str, Collection]:
    return dict(json.loads(MANIFEST.read_text())["collections"])


def files_of(collection: str) -> dict[str, str]:
    """Each file's name and sha256."""
    return collections()[collection]["sha256"]


def url_of(collection: str, name: str) -> str:
    """A file lies under its collection's `url`, unless `urls` gives it another origin."""
    entry = collections()[collection]
    return entry.get("urls", {}).get(name, entry["url"] + name)


def local_copy(collection: str, name: str, cache: Path) -> Path | None:
    """A sound copy in the cache, or in the folder that FHECAST_MIRROR names."""
    wanted = files_of(collection)[name]
    copies = _copies(collection, name, cache)
    return next((p for p in copies if hashlib.sha256(p.read_bytes()).hexdigest() == wanted), None)


def fetch(collection: str, name: str, cache: Path) -> Path:
    """The file, checked against its hash, and downloaded if it must be."""
    if path := local_copy(collection, name, cache):
        return path
    try:
        return _download(collection, name, cache)
    except MissingError as error:
        if copies := _copies(collection, name, cache):
            raise DamagedError(
                f"The copy at {' and at '.join(map(str, copies))} is damaged or truncated: its "
                f"sha256 is not the manifest's. Delete or replace it. Another {name} could not be "
                f"fetched. {_REMEDY}"
            ) from error
        raise


def fetch_all(collection: str, cache: Path) -> list[Path]:
    return [fetch(collection, name, cache) for name in files_of(collection)]


def _download(collection: str, name: str, cache: Path) -> Path:
    global _silent_until
    if os.environ.get("FHECAST_OFFLINE"):
        raise MissingError(f"{name} is not here, and FHECAST_OFFLINE is set. {_REMEDY}")
    unreachable = f"{name} cannot be downloaded: the network does not answer. {_REMEDY}"
    if time.monotonic() < _silent_until:
        raise MissingError(unreachable)

    # Imported here to keep `predict` quick to start.
    from requests import exceptions

    try:
        return _retrieve(collection, name, cache / collection / name)
    except exceptions.Timeout as error:
        _silent_until = time.monotonic() + _SILENCE_REMEMBERED_SECONDS
        raise MissingError(unreachable) from error
    except exceptions.ConnectionError as error:
        raise MissingError(unreachable) from error
    except (exceptions.ChunkedEncodingError, exceptions.ContentDecodingError) as error:
        raise DamagedError(f"The download of {name} is truncated. {_REMEDY}") from error
    except OSError as error:
        raise MissingError(f"{name} cannot be downloaded: {error}. {_REMEDY}") from error
    except ValueError as error:
        raise DamagedError(f"The download of {name} is damaged. {_REMEDY}") from error


def _retrieve(collection: str, name: str, target: Path) -> Path:
    import pooch
    import tenacity

    # pooch's own retries would wait on a 404 too.
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(len(_PAUSES_SECONDS) + 1),
        wait=tenacity.wait_chain(*map(tenacity.wait_fixed, _PAUSES_SECONDS)),
        reraise=True,
    )
    pooch.get_logger().setLevel("WARNING")
    url, known = url_of(collection, name), f"sha256:{files_of(collection)[name]}"
    downloader, free = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS), unused_name(target)
    retrying(pooch.retrieve, url, known, free.name, free.parent, downloader=downloader)
    if free != target:
        # What fails the hash may be damaged, or the user's own file of that name.
        target.rename(unused_name(target.with_name(f"{target.name}.kept")))
        free.rename(target)
    return target


def _may_pass(error: BaseException) -> bool:
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError):
        return error.response is not None and error.response.status_code in _PASSING_STATUSES
    broken = (exceptions.ConnectionError, exceptions.Timeout, exceptions.ChunkedEncodingError)
    return isinstance(error, broken)


def _copies(collection: str, name: str, cache: Path) -> list[Path]:
    mirror = os.environ.get("FHECAST_MIRROR")
    folders = [cache, *([Path(mirror).expanduser()] if mirror else [])]
    return [path for folder in folders if (path := folder / collection / name).is_file()]
