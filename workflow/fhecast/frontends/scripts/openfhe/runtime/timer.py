"""Times a script's calls to the real openfhe-python."""

from __future__ import annotations

import ctypes
import linecache
from collections import defaultdict
from contextlib import suppress
from time import perf_counter, process_time
from typing import Any

import numpy as np
import openfhe

from fhecast.frontends.scripts.openfhe.runtime import naming
from fhecast.frontends.scripts.openfhe.runtime.calls import Attached, Call, Observer
from fhecast.frontends.scripts.openfhe.runtime.twins import Contexts
from fhecast.frontends.scripts.openfhe.runtime.watcher import OpenFheWatcher
from fhecast.frontends.scripts.runtime.stopwatch import Stopwatch
from fhecast.ir.usage import DECRYPT, ENCRYPT
from fhecast.libraries.openfhe.parameters import OpenFheCkks
from fhecast.libraries.openfhe.runtime.ckks import Backend


class Timer(OpenFheWatcher):
    def __init__(self, order: dict[str, Any]) -> None:
        super().__init__()
        stopwatch = Stopwatch(order, lambda probe: Backend(OpenFheCkks.from_summary(probe)))
        contexts = _TimedContexts(order["overrides"])
        self.observers += [contexts, _Clock(contexts, stopwatch, self.notes)]


class _TimedContexts(Contexts):
    def watches(self, owner: str, name: str) -> bool:
        return naming.is_recorded(owner, name)


class _Clock(Observer):
    def __init__(self, contexts: Contexts, stopwatch: Stopwatch, notes: dict[str, None]) -> None:
        self._contexts, self._stopwatch, self._notes = contexts, stopwatch, notes
        # Of each place: the calls, their seconds and their CPU seconds.
        self._costs: dict[naming.Place, Any] = defaultdict(lambda: np.zeros(3))
        self._encodings: Attached[list[tuple[int, naming.Place, Any]]] = Attached()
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
        place, cost = naming.place_of(call, self._levels), np.array([1, seconds, cpu_seconds])
        self._costs[place] += cost
        if place.op == "encode":
            self._encodings[call.result] = [(self._stopwatch.call, place, cost)]
        for plaintext in call.of(openfhe.Plaintext) if place.op == "encrypt" else ():
            self._count_as_input(plaintext)
        if place.phase == DECRYPT and isinstance(call.result, openfhe.Plaintext):
            with suppress(RuntimeError):  # complex values leave the library no estimate
                self._precisions.append(call.result.GetLogPrecision())

    def report(self) -> dict[str, Any]:
        calls = [
            place._asdict()
            | {"count": round(count), "seconds": seconds, "cpu_seconds": cpu_seconds}
            | {"code": linecache.getline(place.file, place.line).strip()}
            for place, (count, seconds, cpu_seconds) in self._costs.items()
            if count
        ]
        return self._stopwatch.report() | {
            "calls": calls,
            "library": {"name": "openfhe", "version": getattr(openfhe, "__version__", "unknown")},
            "threads": _threads(),
            "precision_bits": min(self._precisions, default=None),
        }

    def _count_as_input(self, plaintext: Any) -> None:
        """An encoding counts as evaluation until its plaintext is encrypted."""
        if pending := self._encodings.get(plaintext):
            number, place, cost = pending.pop()
            self._stopwatch.input_encodings.append(number)
            self._costs[place] -= cost
            self._costs[place._replace(phase=ENCRYPT)] += cost


def _threads() -> int | None:
    try:
        return int(ctypes.CDLL("libgomp.so.1").omp_get_max_threads())
    except OSError:
        return None
