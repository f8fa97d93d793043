"""The passes beside timing: counters, energy and call stacks."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from fhecast.profiler import stacks
from fhecast.profiler.budget import Costs, planned
from fhecast.profiler.counters import EventCounter
from fhecast.profiler.energy import Meter, NoMeterError, find_meter
from fhecast.profiler.host import Host
from fhecast.profiler.job import Sampling
from fhecast.profiler.perf import Perf, PerfError
from fhecast.profiler.worker import Region, Worker
from fhecast.store.case import Case
from fhecast.store.job import JobResult
from fhecast.store.readings import Purpose, Sample


class Instruments:
    """Fills in `result` as it goes."""

    def __init__(
        self, sampling: Sampling, worker: Worker, result: JobResult, host: Host, perf: Perf
    ) -> None:
        self.worker, self.result, self.perf = worker, result, perf
        self.began, self.visit = time.monotonic(), 0
        self._counter: EventCounter | None = None
        self._meter: Meter | None = None
        if "counters" in sampling.passes:
            self._counter = EventCounter(perf, sampling.events)
            result.unavailable.update(self._counter.unavailable)
        if "energy" in sampling.passes:
            with self._optional("energy"):
                meter = find_meter(host, perf)
                result.idle_watts = meter.idle_watts()
                self._meter, result.meter = meter, meter.name

    def runs_of_passes(self) -> dict[str, int]:
        """How often each runs a region, on this machine."""
        counting = len(self._counter.passes) if self._counter else 0
        return {"counters": counting, "energy": int(self._meter is not None), "stacks": 1}

    def plan_whole_runs(
        self, sampling: Sampling, seconds: float, tell: Callable[[str], None], **more: float
    ) -> Sampling:
        """For a script or command, whose round takes `seconds`. `more` are its other parts'."""
        passes = {name: runs * seconds for name, runs in self.runs_of_passes().items()}
        costs = Costs(0, seconds, passes | more, more.get("warm_up", 0))
        return planned(replace(sampling, visits=1), costs, self.result, tell)

    def count(self, case: Case, region: Region, number: int) -> None:
        if self._counter is None or not self._counter.passes:
            return
        with self._optional("counters"):
            for timing, counters in self._counter.sample(self.worker, region):
                self.keep(case, "counters", number, timing, counters=counters)

    def meter_energy(self, case: Case, region: Region, number: int) -> None:
        if self._meter is not None:
            with self._optional("energy"):
                timing, joules = self._meter.sample(self.worker, region)
                # Around each of a script's calls, the meter also runs while it is switched.
                share = timing["seconds"] / timing.get("metered_seconds", timing["seconds"])
                self.keep(case, "energy", number, timing, joules=joules * share)

    def record_stacks(self, case: Case, region: Region) -> None:
        with self._optional("stacks"):
            cpu_seconds, whole = case.cpu_seconds() or 0, case.kind == "command"
            case.stacks = stacks.record(self.perf, self.worker, region, cpu_seconds, whole)

    def keep(
        self, case: Case, purpose: Purpose, number: int, timing: dict[str, Any], **more: Any
    ) -> None:
        sample = Sample(
            purpose=purpose,
            round=number,
            visit=self.visit,
            at=round(time.monotonic() - self.began, 2),
            calls=timing["calls"],
            seconds=trimmed(timing["seconds"]),
            cpu_seconds=trimmed(timing["cpu_seconds"]),
            probe_seconds=trimmed(timing["probe_seconds"] or 0) or None,
            **more,
        )
        case.samples.append(sample)

    @contextmanager
    def _optional(self, what: str) -> Iterator[None]:
        """An instrument that fails leaves a reason, and the timing goes on."""
        try:
            yield
        except (PerfError, NoMeterError) as error:
            self.result.unavailable[what] = str(error)


def trimmed(seconds: float) -> float:
    """Six digits are far more than any machine repeats, and keep the files small."""
    return float(f"{seconds:.6g}")
