"""The emulator's data memory, which holds serialized ciphertexts."""

import os
import tempfile
from collections.abc import Iterator, MutableMapping

from fhecast.ir.listing import FILE


class FileMemory(MutableMapping[int, bytes]):
    """In a file with no name in the working folder, which goes with its process."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(dir=".")  # noqa: SIM115
        self._places: dict[int, tuple[int, int]] = {}
        self._end = 0

    def __getitem__(self, key: int) -> bytes:
        return os.pread(self._file.fileno(), *self._places[key])

    def __setitem__(self, key: int, data: bytes) -> None:
        length, offset = self._places.get(key, (0, 0))
        if length != len(data):
            offset, self._end = self._end, self._end + len(data)
        if os.pwrite(self._file.fileno(), data, offset) < len(data):
            raise OSError("The disk is full. Free some space, or use --memory buffer.")
        self._places[key] = len(data), offset

    def __delitem__(self, key: int) -> None:
        del self._places[key]

    def __iter__(self) -> Iterator[int]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def new_memory(kind: str) -> MutableMapping[int, bytes]:
    return FileMemory() if kind == FILE else {}
