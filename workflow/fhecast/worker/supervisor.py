"""The worker that runs outside commands. Whatever they start, it outlives and ends."""

from __future__ import annotations

import ctypes
import os
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

from fhecast.worker.protocol import PerfGate, Reply, serve

GATE_VARIABLE = "FHECAST_PERF_GATE"

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_STOPS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)


class Supervisor:
    def __init__(self, gate: PerfGate) -> None:
        self._gate = gate

    def run(
        self,
        arguments: list[str],
        variables: dict[str, str],
        folder: str,
        output: str,
        timeout: float | None,
        gated: bool,
        gates_itself: bool,
    ) -> Reply:
        """One run. With `gates_itself`, the command is handed perf's control channel."""
        handed = tuple(self._gate) if gated and gates_itself else ()
        if handed:
            variables[GATE_VARIABLE] = ",".join(map(str, handed))
        gated = gated and not gates_itself
        with open(output, "wb") as file:
            counted = not gated or self._gate.switch(True)
            started = perf_counter()
            process = subprocess.Popen(
                arguments,
                stdout=file,
                stderr=file,
                env=variables,
                cwd=folder,
                pass_fds=handed,
                start_new_session=True,
            )
        expired = []

        def expire(*_: Any) -> None:
            expired.append(True)
            os.kill(process.pid, signal.SIGKILL)

        signal.signal(signal.SIGALRM, expire)
        signal.setitimer(signal.ITIMER_REAL, timeout or 0)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = perf_counter() - started
        signal.setitimer(signal.ITIMER_REAL, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        return {
            "counted": counted and (not gated or self._gate.switch(False)),
            "status": process.returncode,
            "expired": bool(expired),
            "seconds": seconds,
            "cpu_seconds": usage.ru_utime + usage.ru_stime,
            "peak_bytes": usage.ru_maxrss * 1024,
            "left_behind": _end_descendants(),
        }


def main(*descriptors: str) -> None:
    prctl, manager, scratch = ctypes.CDLL(None).prctl, os.getppid(), os.getcwd()
    # Orphans come to this process, even those that left their session.
    prctl(_PR_SET_CHILD_SUBREAPER, 1)
    prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
    for number in _STOPS:
        signal.signal(number, _leave)
    try:
        serve(Supervisor, descriptors)
    finally:
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
        _end_descendants()
        # A script's diverted files are private, and a manager that was killed cannot remove them.
        for folder in [scratch] if os.getppid() != manager else _folders_in(scratch):
            _remove(folder)


def _folders_in(folder: str) -> list[str]:
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        return [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return []


def _remove(folder: str) -> None:
    """The script may have made parts of it read-only."""
    with suppress(OSError):
        os.chmod(folder, stat.S_IRWXU)
        for inner in _folders_in(folder):
            _remove(inner)
    shutil.rmtree(folder, ignore_errors=True)


def _leave(*_: Any) -> None:
    _end_descendants()
    sys.exit(1)


def _end_descendants() -> int:
    """Returns how many were still running."""
    ended = 0
    while children := _children():
        for pid, is_running in children.items():
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
                ended += is_running
    return ended


def _children() -> dict[int, bool]:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return {}
    found = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, ValueError):
            state, parent = file.read_bytes().rpartition(b")")[2].split()[:2]
            if int(parent) == os.getpid():
                found[int(file.parent.name)] = state != b"Z"
    return found
