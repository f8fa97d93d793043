"""Runs a user's script as a rehearsal or for real, and reports its calls."""

from __future__ import annotations

import atexit
import faulthandler
import json
import os
import runpy
import sys
import threading
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import fhecast
from fhecast.frontends.scripts.diversion import divert, escapes
from fhecast.frontends.scripts.runtime import stacks
from fhecast.frontends.scripts.runtime.forks import Forks
from fhecast.frontends.scripts.runtime.piped import replay_input
from fhecast.frontends.scripts.runtime.watcher import Refusal, Watcher
from fhecast.worker.protocol import peak_resident_bytes

_OWN_PACKAGE = os.path.dirname(fhecast.__file__) + os.sep
_UNSEEN = (
    "Calls in a Python that the script starts are not counted. If its workers make any, start "
    'them with multiprocessing.get_context("fork").'
)


def main(order_file: str) -> None:
    order = json.loads(Path(order_file).read_bytes())
    script, own_pid = order["script"], os.getpid()
    sys.argv, sys.path[0] = [script, *order["arguments"]], os.path.dirname(os.path.realpath(script))

    stacks.script = script
    sys.path += order["lent"]
    faulthandler.enable(os.open(order["crash"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
    replay_input(order["input"])

    def own_report() -> dict[str, Any]:
        report = watcher.report()
        report["unpriced"] = [*report.get("unpriced", ()), *unseen]
        return {"fault": None} | report | {"resident_bytes": peak_resident_bytes()}

    unseen: dict[str, None] = {}
    forks = Forks(order["layer"], own_report)

    def write(report: dict[str, Any]) -> None:
        Path(order["report"]).write_text(json.dumps(report))

    def fail(fault: str) -> None:
        atexit.unregister(finish)
        if os.getpid() != own_pid:
            forks.end(fault)
            return
        write({"fault": fault})
        # The other threads may wait for ever on the one that failed.
        if threading.active_count() > 1:
            os._exit(0)

    def fail_in_thread(stop: threading.ExceptHookArgs) -> None:
        if stop.exc_value is not None and stop.exc_type is not SystemExit:
            fail(_located(stop.exc_value, script, watcher))

    def finish() -> None:
        if os.getpid() == own_pid:
            write(forks.whole_report())
        forks.end()

    def note_python() -> None:
        unseen[f"any call in another Python ({_place(traceback.extract_stack(), script)})"] = None
        watcher.notes[_UNSEEN] = None

    sys.dont_write_bytecode = False  # for our own modules, and none of the script's
    try:
        start = import_module(f"fhecast.frontends.scripts.{order['library']}.runtime.start")
        watcher: Watcher = start.timer(order) if order["real"] else start.rehearser(order)
    except ImportError as error:
        fail(
            f"{sys.executable} cannot import {error.name or order['library']}: {error}. "
            "The Python that runs a script needs its library and numpy."
        )
        return
    sys.dont_write_bytecode = True
    note = None if order["writes"] == "real" else _protect_files(order, watcher)
    escapes.watch(note or (lambda _: None), note_python)
    watcher.begin()
    # Python calls this once the script's threads and its own exit handlers are done.
    atexit.register(finish)
    threading.excepthook = fail_in_thread
    if fault := _run(script, watcher):
        fail(fault)


def _protect_files(order: dict[str, Any], watcher: Watcher) -> Callable[[str], None]:
    """Returns what tells of a write that escapes."""

    def note(text: str) -> None:
        if text not in watcher.notes:
            watcher.notes[text] = None
            # Said at once too, since it may explain why the script then fails.
            place = _place(traceback.extract_stack(), order["script"])
            print(f"fhecast: {place}: {text}", file=sys.__stderr__)

    is_journaled = order["writes"] == "journaled"
    divert(order["scratch"], order["layer"], is_journaled=is_journaled, library=watcher.route_files)
    return note


def _run(script: str, watcher: Watcher) -> str | None:
    """Returns what stopped it, if anything."""
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            how = (
                f"with status {stop.code}" if isinstance(stop.code, int) else f"saying: {stop.code}"
            )
            return f"{os.path.basename(script)} exited {how}"
    except (Exception, Refusal) as error:
        return _located(error, script, watcher)
    return None


def _located(error: BaseException, script: str, watcher: Watcher) -> str:
    place = _place(traceback.extract_tb(error.__traceback__), script)
    if explanation := watcher.explain(error):
        return f"{place}: {explanation}"
    kind = "" if isinstance(error, Refusal) else f"{type(error).__name__}: "
    return f"{place}: {kind}{error}{_remedy(error)}"


def _remedy(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        return ". Name a Python that has it with --python."
    if isinstance(error, SyntaxError):
        major, minor = sys.version_info[:2]
        return f". Name a Python newer than {major}.{minor} with --python, if the script needs one."
    return ""


def _place(stack: traceback.StackSummary, script: str) -> str:
    """In a module of the user's, which many lines may call, with the script's line too."""
    own = [frame for frame in stack if frame.filename == script or _is_users(frame.filename)]
    if not own:
        return os.path.basename(script)
    callers = [frame for frame in own if frame.filename == script][-1:]
    named = [own[-1], *(callers if own[-1].filename != script else [])]
    return ", called from ".join(f"{os.path.basename(x.filename)}:{x.lineno}" for x in named)


def _is_users(file: str) -> bool:
    """Frames of `eval` and of compiled extensions have no absolute name."""
    is_installed = "-packages/" in file or "/lib/python" in file
    return os.path.isabs(file) and not is_installed and not file.startswith(_OWN_PACKAGE)
