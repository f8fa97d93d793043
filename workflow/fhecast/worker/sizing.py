"""The size of what a library can only write to a file."""

import os
from collections.abc import Callable


def bytes_written(write: Callable[[str], object]) -> int:
    """Keys can take gigabytes, so they go nowhere, and the kernel counts them."""
    before = _written_so_far()
    write(os.devnull)
    return _written_so_far() - before


def _written_so_far() -> int:
    with open("/proc/thread-self/io", "rb") as file:
        return next(int(line.split()[1]) for line in file if line.startswith(b"wchar"))
