"""Writing files whole or not at all, and locks that die with their process."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fhecast.circuit.errors import RunError

FREE_SOME_SPACE = "Free some space and run the command again. No finished measurement is lost."
_FULL_BELOW_BYTES = 2**20


def write_atomically(path: Path, text: str) -> None:
    """Leaves a file that already says the same untouched, so nothing is rebuilt from it."""
    data = text.encode()
    if not (path.is_file() and path.read_bytes() == data):
        with whole_file(path) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def whole_file(path: Path, option: str = "--dir") -> Iterator[BinaryIO]:
    """It takes its name only once it is complete. `option` is what chose its folder."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise RunError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another {option}, "
            "then run the same command again."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def full_disk(folder: Path) -> str | None:
    """What to tell the user, if this folder or the temporary one has no room left."""
    for place in (folder, tempfile.gettempdir()):
        if shutil.disk_usage(place).free < _FULL_BELOW_BYTES:
            return f"The disk that holds {place} is full. {FREE_SOME_SPACE}"
    return None


@contextmanager
def locked(path: Path, on_wait: Callable[[], None], *, shared: bool = False) -> Iterator[None]:
    """Hold a lock on the file. `on_wait` is called first if another process holds it."""
    descriptor = _open_for_all_users(path)
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def _open_for_all_users(path: Path) -> int:
    # In a sticky folder, O_CREAT is refused on another user's file even though it exists.
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        return os.open(path, os.O_RDWR if os.access(path, os.W_OK) else os.O_RDONLY)
    os.fchmod(descriptor, 0o666)
    return descriptor
