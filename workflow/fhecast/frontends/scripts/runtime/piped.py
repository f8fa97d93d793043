"""Standard input that can be read again, by a later run of the same script."""

from __future__ import annotations

import io
import os
import sys
from typing import Any

_NAMES = (0, "/dev/stdin", "/dev/fd/0")
_CHUNK_BYTES = 2**16


class _Replayed(io.RawIOBase):
    """Gives what earlier runs have read, and only then reads more, which it keeps."""

    def __init__(self, record: str) -> None:
        self._record = open(record, "r+b", buffering=0)  # noqa: SIM115
        self._has_ended = False

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def isatty(self) -> bool:
        return os.isatty(0)

    def readinto(self, buffer: Any) -> int:
        if count := self._record.readinto(buffer):
            return count
        data = b"" if self._has_ended else os.read(0, len(buffer))
        self._record.write(data)
        buffer[: len(data)] = data
        return len(data)

    def hand_over(self, event: str, arguments: tuple[Any, ...]) -> None:
        """A script that opens its input by name or number gets all of it, as a file."""
        if event == "open" and not self._has_ended and arguments[0] in _NAMES:
            position = self._record.tell()
            while self.read(_CHUNK_BYTES):
                pass
            self._has_ended = True
            self._record.seek(position)
            os.dup2(self._record.fileno(), 0)


def replay_input(record: str) -> None:
    """Nothing is read until the script asks, so input that is meant for others stays."""
    if (own := sys.stdin) is None:  # it was closed
        return
    replayed = _Replayed(record)
    sys.stdin = io.TextIOWrapper(io.BufferedReader(replayed), own.encoding, own.errors, "\n")
    sys.addaudithook(replayed.hand_over)
