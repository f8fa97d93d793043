"""A worker's side of the protocol: one JSON line in, one JSON line out. See `protocol.md`."""

import ctypes
import json
import os
import select
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

Reply = dict[str, Any]

# The errors that the manager knows a remedy for.
NO_LIBRARY, OUT_OF_MEMORY = "no_library", "out_of_memory"
_ACK_TIMEOUT_SECONDS = 30


class PerfGate(NamedTuple):
    """The descriptors of perf's control channel."""

    control: int
    ack: int

    def switch(self, on: bool) -> bool:
        """Says whether perf acknowledged it."""
        os.write(self.control, b"enable\n" if on else b"disable\n")
        ready, _, _ = select.select([self.ack], [], [], _ACK_TIMEOUT_SECONDS)
        return bool(ready and os.read(self.ack, 64))


def serve(make_server: Callable[[PerfGate], object], descriptors: Sequence[str]) -> None:
    commands, replies, control, ack = map(int, descriptors)
    server = make_server(PerfGate(control, ack))
    with os.fdopen(commands) as requests, os.fdopen(replies, "w") as answers:
        for line in requests:
            # A manager that died before this process asked to die with it sends no signal.
            if _is_abandoned(commands):
                return
            request = json.loads(line)
            try:
                reply = getattr(server, request.pop("command"))(**request)
            except Exception as error:
                traceback.print_exc()
                reply = {"error": _kind_of(error), "message": str(error)}
            print(json.dumps(reply), file=answers, flush=True)


def _kind_of(error: Exception) -> str:
    if isinstance(error, ImportError):
        return NO_LIBRARY
    return OUT_OF_MEMORY if isinstance(error, MemoryError) else type(error).__name__


def _is_abandoned(commands: int) -> bool:
    hang_up = select.poll()
    hang_up.register(commands, select.POLLHUP)
    return bool(hang_up.poll(0))


def peak_resident_bytes(pid: int | None = None) -> int:
    # ru_maxrss starts from the parent's peak, which survives exec; VmHWM does not.
    status = Path(f"/proc/{pid or 'self'}/status").read_text(errors="replace")
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def private_bytes(pid: int) -> int:
    """What a forked process has written, and so no longer shares."""
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text(errors="replace")
    return int(rollup.split("Private_Dirty:")[1].split()[0]) * 1024


def cpu_seconds_of(pid: int) -> float:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)
