"""Times a script's calls to the real openfhe-python."""

from __future__ import annotations

import ctypes
from contextlib import suppress
from time import perf_counter, process_time
from typing import Any

import openfhe

from fhecast.frontends.scripts.openfhe.runtime import naming
from fhecast.frontends.scripts.openfhe.runtime.calls import Call, Observer
from fhecast.frontends.scripts.openfhe.runtime.files.timed import TimedFiles
from fhecast.frontends.scripts.openfhe.runtime.files.traffic import settle_phases
from fhecast.frontends.scripts.openfhe.runtime.tally import Tally
from fhecast.frontends.scripts.openfhe.runtime.twins import Contexts
from fhecast.frontends.scripts.openfhe.runtime.watcher import OpenFheWatcher
from fhecast.frontends.scripts.runtime.stopwatch import Stopwatch
from fhecast.ir.usage import DECRYPT
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.libraries.openfhe.runtime.ckks import Backend


class Timer(OpenFheWatcher):
    def __init__(self, order: dict[str, Any]) -> None:
        super().__init__()
        stopwatch = Stopwatch(order, lambda probe: Backend(OpenFheCkks.from_summary(probe)))
        contexts = _TimedContexts(order["overrides"])
        self.observers += [
            contexts,
            TimedFiles(contexts, stopwatch, order),
            _Clock(contexts, stopwatch, self.notes),
        ]

    def report(self) -> dict[str, Any]:
        report = settle_phases(super().report())
        return report | {"calls": report["calls"] + report["file_calls"]}


class _TimedContexts(Contexts):
    def watches(self, owner: str, name: str) -> bool:
        return naming.is_recorded(owner, name)


class _Clock(Observer):
    def __init__(self, contexts: Contexts, stopwatch: Stopwatch, notes: dict[str, None]) -> None:
        self._contexts, self._stopwatch, self._notes = contexts, stopwatch, notes
        self._tally = Tally()
        stopwatch.input_encodings = self._tally.input_encodings
        self._precisions: list[float] = []

    def watches(self, owner: str, name: str) -> bool:
        return naming.is_recorded(owner, name)

    def before(self, call: Call) -> None:
        self._levels = naming.levels_left(call)
        self._stopwatch.start(naming.phase_of(call.name))
        self._started = process_time(), perf_counter()

    def after(self, call: Call) -> None:
        seconds, cpu_seconds = perf_counter() - self._started[1], process_time() - self._started[0]
        self._stopwatch.stop(naming.phase_of(call.name), seconds)
        self._contexts.settle(call)
        if call.owner == "BinFHEContext" and not self._contexts.of(call.this):
            self._notes["Gates of a context that the script did not make are not counted."] = None
            return
        place = naming.place_of(call, self._levels)
        times = {"seconds": seconds, "cpu_seconds": cpu_seconds}
        self._tally.add(call, place, times, self._stopwatch.call)
        if place.phase == DECRYPT and isinstance(call.result, openfhe.Plaintext):
            with suppress(RuntimeError):  # complex values leave the library no estimate
                self._precisions.append(call.result.GetLogPrecision())

    def report(self) -> dict[str, Any]:
        return self._stopwatch.report() | {
            "calls": self._tally.report(),
            "library": {"name": "openfhe", "version": getattr(openfhe, "__version__", "unknown")},
            "threads": _threads(),
            "precision_bits": min(self._precisions, default=None),
        }


def _threads() -> int | None:
    try:
        return int(ctypes.CDLL("libgomp.so.1").omp_get_max_threads())
    except OSError:
        return None
