"""fhecast replaces only what it wrote. A file is known by its content, which a copy keeps."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from fhecast.errors import InputError

Recogniser = Callable[[bytes], bool]

MOVE_IT = "Move it away, or choose another --dir."
# Enough for a header, and for the whole of a page or a notebook.
_BYTES_READ = 2**24
_STORED_START = b'{\n"format": "fhecast-'
_STORED = re.compile(rb'\s*\{.*?"format":\s*"fhecast-', re.DOTALL)


def is_own(path: Path, recognise: Recogniser) -> bool:
    """fhecast makes no links, so one is the user's whatever it points to."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return recognise(file.read(_BYTES_READ))


def is_foreign(path: Path, recognise: Recogniser) -> bool:
    return os.path.lexists(path) and not is_own(path, recognise)


def require_replaceable(path: Path, recognise: Recogniser, remedy: str = MOVE_IT) -> None:
    if is_foreign(path, recognise):
        raise InputError(f"{path} exists, and fhecast did not write it. {remedy}")


def require_own_output(
    path: Path, is_intact: Callable[[BinaryIO], bool], command: str, option: str
) -> None:
    """For a path that the user chose. A link is followed, and an empty file has nothing to lose."""
    if not os.path.isfile(path) or not path.stat().st_size:
        return
    with path.open("rb") as file:
        if not is_intact(file):
            raise InputError(
                f"{path} exists, and {command} did not write it, or it was edited since. "
                f"Name another {option}."
            )


def is_stored_file(content: bytes) -> bool:
    """One of the versioned JSON formats, or what a crash has left of one."""
    return bool(_STORED.match(content)) or _STORED_START.startswith(content.rstrip(b"\0"))
