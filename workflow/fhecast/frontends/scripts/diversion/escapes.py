"""Notices what may write without being diverted, or call the library without being seen."""

from __future__ import annotations

import _posixsubprocess
import re
import sys
from collections.abc import Callable
from typing import Any

from fhecast.frontends.scripts.diversion.rebinding import rebind

_STARTS_A_PROGRAM = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"}
_PYTHON = re.compile(r"""\bpython[\d.]*['" ]""")
# With these matplotlib, numpy, joblib and `platform` ask about the machine.
_ONLY_ASK = ("fc-list", "lscpu", "uname")
# Common packages whose compiled code opens files by name.
_OPEN_THEIR_OWN = {"cv2", "duckdb", "h5py", "netCDF4", "polars", "safetensors", "tables"}
_OPEN_THEIR_OWN |= {"pyarrow._parquet", "tenseal", "tensorflow", "torch"}
_USES_A_SOCKET = {"socket.bind", "socket.connect", "socket.sendto"}
_REAL = "cannot be diverted, so it is real in every run."
_UNDIVERTED = f"What that writes {_REAL} Nor does it see the script's diverted files."


def is_escape(note: str) -> bool:
    return _REAL in note


def watch(note: Callable[[str], None], note_python: Callable[[], None]) -> None:
    fork_exec = _posixsubprocess.fork_exec

    def hear(event: str, details: tuple[Any, ...]) -> None:
        if event in _STARTS_A_PROGRAM and details[0] not in _ONLY_ASK:
            note(f"The script starts another program. {_UNDIVERTED}")
            if _PYTHON.search(str(details[:2])) and "resource_tracker" not in str(details):
                note_python()
        elif event in _USES_A_SOCKET:
            note(f"The script uses a socket. What it sends {_REAL}")
        elif event == "import" and details[0] in _OPEN_THEIR_OWN:
            package = details[0].partition(".")[0]
            note(f"The script loads {package}, whose compiled code can open files. {_UNDIVERTED}")

    def start(*args: Any) -> Any:
        """How multiprocessing starts a fresh Python, with no event."""
        hear("subprocess.Popen", tuple(args[0]))
        return fork_exec(*args)

    sys.addaudithook(hear)
    rebind({fork_exec: start})
