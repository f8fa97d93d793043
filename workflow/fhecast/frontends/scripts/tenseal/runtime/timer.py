"""Times a script's calls to the real TenSEAL."""

from __future__ import annotations

import os
from collections.abc import Callable
from time import perf_counter, process_time
from typing import Any

import tenseal
from tenseal import _ts_cpp as native

from fhecast.frontends.scripts.runtime.stopwatch import Stopwatch
from fhecast.frontends.scripts.tenseal import FEWER_THREADS
from fhecast.frontends.scripts.tenseal.runtime.calls import Follower
from fhecast.frontends.scripts.tenseal.runtime.sizes import Facts, facts_of
from fhecast.libraries.seal.parameters import SealCkks
from fhecast.libraries.seal.runtime.ckks import Backend


class Timer(Follower):
    """A context's pool gets the threads that are being measured, or fewer if the script says."""

    def __init__(self, order: dict[str, Any]) -> None:
        self._stopwatch = Stopwatch(order, lambda probe: Backend(SealCkks.from_summary(probe)))
        super().__init__()
        self._allowed, self._threads = int(os.environ["OMP_NUM_THREADS"]), 1
        kind = native.TenSEALContext
        new, read = kind.new, kind.deserialize
        kind.new = staticmethod(lambda *args: new(*args[:-1], self._pool(args[-1])))
        kind.deserialize = staticmethod(lambda data, threads=0: read(data, self._pool(threads)))

    def run(self, call: Callable[[], Any], phase: str, place: str) -> tuple[Any, dict[Any, float]]:
        self._stopwatch.start(phase)
        cpu_started, started = process_time(), perf_counter()
        result = call()
        cost = {"seconds": perf_counter() - started, "cpu_seconds": process_time() - cpu_started}
        self._stopwatch.stop(phase, cost["seconds"])
        return result, cost

    def facts(self, context: Any) -> Facts:
        return facts_of(context.seal_context().key_context_data().parms())

    def report(self) -> dict[str, Any]:
        own = {
            "library": {"name": "tenseal", "version": tenseal.__version__},
            "threads": self._threads,
            "precision_bits": None,
        }
        return super().report() | own | self._stopwatch.report()

    def _pool(self, asked: int) -> int:
        threads = min(asked or self._allowed, self._allowed)
        if threads < (asked or os.cpu_count() or 1):
            self.notes[FEWER_THREADS] = None
        self._threads = max(self._threads, threads)
        return threads
