"""Times the drift probe, to learn the machine's pace."""

from __future__ import annotations

from statistics import median
from time import perf_counter

from fhecast.worker.executor import Executor

_MOST_PROBES = 30
# Only Concrete's probe is slow enough to reach this.
_LONGEST_SECONDS = 0.2


def time_probe(probe: Executor, calls: int) -> float:
    probe.run_region()  # brings its operands back into the cache
    times = []
    for _ in range(calls):
        started = perf_counter()
        probe.run_region()
        times.append(perf_counter() - started)
        if sum(times) > _LONGEST_SECONDS:
            break
    return median(times)


class Pacer:
    """Probes between the stretches of work that outlasts the machine's changes of pace."""

    def __init__(self, probe: Executor, stretch_seconds: float) -> None:
        self._probe, self._stretch_seconds = probe, stretch_seconds
        self._before = self._pending = self._seconds = self._probe_calls_worth = 0.0

    def begin(self) -> None:
        self._before = self._before or time_probe(self._probe, 1)

    def spend(self, seconds: float) -> None:
        self._pending += seconds
        if self._pending >= self._stretch_seconds:
            self._close_stretch()

    def probe_seconds(self) -> float | None:
        """The probe's time, weighted by the work around it."""
        if self._pending:
            self._close_stretch()
        return self._seconds / self._probe_calls_worth if self._seconds else None

    def _close_stretch(self) -> None:
        calls = min(1 + int(self._pending / self._stretch_seconds / 2), _MOST_PROBES)
        after = time_probe(self._probe, calls)
        self._seconds += self._pending
        self._probe_calls_worth += self._pending / ((self._before + after) / 2)
        self._before, self._pending = after, 0.0
