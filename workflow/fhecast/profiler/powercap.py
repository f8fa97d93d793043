"""RAPL's counters in sysfs, read while a worker says that its region runs."""

import os
import re
import select
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from fhecast.profiler.host import Host
from fhecast.profiler.perf import ACK, ENABLE
from fhecast.profiler.worker import Worker

# No package draws this much, so polling at its pace sees every wrap of a counter.
_MOST_WATTS = 2000
_LONGEST_POLL_SECONDS = 1.0


class CounterError(Exception):
    """A counter that could be read at first has failed."""


def package_zones(host: Host) -> list[Path]:
    """psys contains the packages, their subzones lie within them, and mmio repeats them."""
    zones: dict[str, Path] = {}
    meters_whole_packages = host.meters_whole_packages()
    for zone in sorted((host.root / "sys/class/powercap").glob("intel-rapl:*")):
        name = re.fullmatch(r"(package-\d+)(-die-\d+)?", host.read(zone / "name") or "")
        if name and re.fullmatch(r"intel-rapl:\d+", zone.name):
            zones.setdefault(name[1] if meters_whole_packages else name[0], zone)
    return list(zones.values())


class Tally:
    """The joules of some zones, over the times that it is switched on."""

    def __init__(self, zones: list[Path]) -> None:
        self.joules = 0.0
        self._files = [zone / "energy_uj" for zone in zones]
        self._ranges = [int((zone / "max_energy_range_uj").read_text()) for zone in zones]
        self._interval = min(_LONGEST_POLL_SECONDS, min(self._ranges) / 1e6 / _MOST_WATTS)
        self._last, self._is_on = self._read(), False

    def switch(self, on: bool) -> None:
        readings = self._read()
        if self._is_on:
            for before, after, limit in zip(self._last, readings, self._ranges, strict=True):
                self.joules += (after - before + (limit if after < before else 0)) / 1e6
        self._last, self._is_on = readings, on

    def count_for(self, seconds: float) -> float:
        """Returns the seconds that it really took."""
        self.switch(True)
        started = time.monotonic()
        while (left := started + seconds - time.monotonic()) > 0:
            time.sleep(min(left, self._interval))
            self.switch(True)
        self.switch(False)
        return time.monotonic() - started

    @contextmanager
    def switched_by(self, worker: Worker) -> Iterator[None]:
        """Answers in perf's place. The library's calls hold the worker's GIL, so it cannot poll."""
        worker.clear_gate()
        done, tell_done = os.pipe()
        try:
            with ThreadPoolExecutor(1) as pool:
                answering = pool.submit(self._answer, worker, done)
                try:
                    yield
                finally:
                    os.write(tell_done, b".")
        finally:
            os.close(done)
            os.close(tell_done)
        answering.result()

    def _answer(self, worker: Worker, done: int) -> None:
        """A counter that fails is reported at the end, so that the worker never waits in vain."""
        commands, failure = worker.perf_commands, None
        while done not in (ready := select.select([commands, done], [], [], self._interval)[0]):
            try:
                self.switch(os.read(commands, 64) == ENABLE if ready else self._is_on)
            except CounterError as error:
                failure = error
            if ready:
                os.write(worker.perf_acks, ACK)
        if failure:
            raise failure

    def _read(self) -> list[int]:
        try:
            return [int(file.read_bytes()) for file in self._files]
        except (OSError, ValueError) as error:
            raise CounterError(error) from error
