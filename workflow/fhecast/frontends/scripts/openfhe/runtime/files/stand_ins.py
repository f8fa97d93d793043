"""What a rehearsed script gets in place of serialized data: a mark, padded to the true size."""

from __future__ import annotations

import ctypes
import os
import re
from dataclasses import dataclass, field
from typing import Any

from fhecast.frontends.scripts.openfhe.runtime.files.ledger import RotationKeys

MARK_BYTES = 64
_MARK = re.compile(rb'\{"fhecast stand-in": "([0-9a-f]{24})"')
_MOST_WRITTEN = 1 << 26  # a longer file's padding is a hole


@dataclass
class Saved:
    """What a mark stands for."""

    twin: int  # its number, in the rehearsal that wrote it
    data: bytes  # the twin's object, as the library serialized it
    size: int  # of the true one
    shadows: dict[str, Any] = field(default_factory=dict)  # by their observers' classes
    rotation_keys: dict[str, RotationKeys] = field(default_factory=dict)  # by tag
    keys_beyond_twin: int = 0


def new_token() -> str:
    return os.urandom(12).hex()


def token_in(head: bytes) -> str | None:
    found = _MARK.match(head)
    return found[1].decode() if found else None


def as_text(token: str, size: int) -> str:
    """It is JSON."""
    return f'{{"fhecast stand-in": "{token}", "": "'.ljust(size - 2, "0") + '"}'


def as_bytes(token: str, size: int, is_json: bool) -> bytes:
    if is_json:
        return as_text(token, size).encode()
    mark = as_text(token, 0).encode()
    # Pages of zeros take no memory until they are written, which joining would do.
    data = bytes(max(size, len(mark)))
    ctypes.memmove(ctypes.c_char_p(data), mark, len(mark))
    return data


def write(path: str | bytes, token: str, size: int, is_json: bool) -> None:
    with open(path, "wb") as file:
        if os.path.isfile(path) and (size > _MOST_WRITTEN or not is_json):
            file.write(as_text(token, 0).encode())
            file.truncate(size)
        else:
            file.write(as_bytes(token, size, is_json))
