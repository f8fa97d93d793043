"""Times a script's calls to the real Concrete."""

from __future__ import annotations

import os
from time import perf_counter, process_time
from typing import Any

from concrete import fhe

from fhecast.frontends.scripts.concrete.runtime.calls import Follower
from fhecast.frontends.scripts.diversion.calls import Call
from fhecast.frontends.scripts.runtime.stacks import Place
from fhecast.frontends.scripts.runtime.stopwatch import Stopwatch


class Timer(Follower):
    def __init__(self, order: dict[str, Any]) -> None:
        super().__init__()
        self._stopwatch = Stopwatch(order, None)
        self._threads = int(os.environ["OMP_NUM_THREADS"])

    def perform(self, place: Place, method: Call, *args: Any, **options: Any) -> Any:
        self._stopwatch.start(place.phase)
        cpu_started, started = process_time(), perf_counter()
        result = method(*args, **options)
        seconds, cpu_seconds = perf_counter() - started, process_time() - cpu_started
        self._stopwatch.stop(place.phase, seconds)
        self.amounts[place].update({"seconds": seconds, "cpu_seconds": cpu_seconds})
        return result

    def report(self) -> dict[str, Any]:
        own = {
            "library": {"name": "concrete", "version": fhe.__version__},
            "threads": self._threads,
            "precision_bits": None,
        }
        return super().report() | own | self._stopwatch.report()
