"""What it takes a process to touch memory for the first time."""

import mmap
from time import thread_time

_BYTES = 32 << 20


def paging_seconds() -> float:
    """For each byte. A virtual machine may have to ask its host for the page."""
    with mmap.mmap(-1, _BYTES, flags=mmap.MAP_PRIVATE) as memory:
        started = thread_time()
        memory[:: mmap.PAGESIZE] = bytes(_BYTES // mmap.PAGESIZE)
        return (thread_time() - started) / _BYTES
