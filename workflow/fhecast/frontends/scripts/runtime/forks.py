"""Makes each fork of a script leave a report of its own, however Python ends it."""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fhecast.frontends.scripts.runtime.handing import begin_at_fork
from fhecast.frontends.scripts.runtime.joining import Report, joined
from fhecast.frontends.scripts.runtime.watcher import Refusal

_FAILED = "A worker process of the script failed. Its output says why."
_LOST = "any call in a worker process that was killed, or outlived the script"


class Forks:
    """A fork's file is empty until it ends."""

    def __init__(self, folder: str, report: Callable[[], Report]) -> None:
        self._folder, self._report, self._exit = Path(folder), report, os._exit
        self._file: Path | None = None
        self._is_ending = False
        os.register_at_fork(after_in_child=self._begin)
        begin_at_fork(folder)

    def whole_report(self) -> Report:
        # Daemons, such as a pool's, are ended by an exit handler that may come after ours.
        if multiprocessing := sys.modules.get("multiprocessing.util"):
            multiprocessing._exit_function()
        report = self._report()
        for file in sorted(self._folder.glob("fork-*")):
            try:
                report = joined(report, json.loads(file.read_bytes()))
            except json.JSONDecodeError:
                report["unpriced"] = list(dict.fromkeys([*report["unpriced"], _LOST]))
                report["notes"] = list(dict.fromkeys([*report["notes"], f"Not counted: {_LOST}."]))
        return report

    def end(self, fault: str | None = None) -> None:
        """In the script's first process, it does nothing."""
        if self._file:
            self._is_ending = True
            self._file.write_text(json.dumps(self._report() | {"fault": fault}))
            self._file, self._is_ending = None, False

    def _begin(self) -> None:
        def leave(status: int) -> None:
            """multiprocessing ends a worker so, with 1 after an exception."""
            try:
                self.end(_FAILED if status == 1 else None)
            finally:
                self._exit(status)

        def terminated(*_: Any) -> None:
            """A pool ends its workers so, even one that is ending."""
            if self._is_ending:
                return
            try:
                self.end()
            finally:
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                signal.raise_signal(signal.SIGTERM)

        self._file = self._folder / f"fork-{os.getpid():010}"
        vars(os)["_exit"] = leave
        if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, terminated)
        # A pool would wait for ever on a worker that a refusal has ended. Now it passes that on.
        if pool := sys.modules.get("multiprocessing.pool"):
            vars(pool)["Exception"] = Exception, Refusal
        self._file.touch()
