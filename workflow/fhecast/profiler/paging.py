"""What it takes a process to touch memory for the first time."""

import mmap
from time import perf_counter

_BYTES = 32 << 20


def paging_seconds() -> float:
    """For each byte. A virtual machine may have to ask its host for the page."""
    with mmap.mmap(-1, _BYTES, flags=mmap.MAP_PRIVATE) as memory:
        started = perf_counter()
        memory[:: mmap.PAGESIZE] = bytes(_BYTES // mmap.PAGESIZE)
        return (perf_counter() - started) / _BYTES
