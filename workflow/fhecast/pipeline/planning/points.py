"""Plans the points of a preset's sweeps, side by side where they are many."""

import math
import signal
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from itertools import batched, groupby
from multiprocessing import get_context
from pathlib import Path

from fhecast.errors import RunError
from fhecast.ir.sharing import sharing
from fhecast.model.admission import Limits, as_unmeasured, peak_bytes
from fhecast.pipeline.planning.durations import forecast_seconds
from fhecast.pipeline.planning.presets import Preset
from fhecast.pipeline.planning.schedule import Slot
from fhecast.pipeline.planning.sweep import plan_point
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job
from fhecast.signals import stop_with_parent
from fhecast.store.disk.paths import Workspace
from fhecast.store.machine import Machine
from fhecast.store.runs import Noisy, Unmeasured, finished_result, no_garbage_collection
from fhecast.store.variants import Variant

type Place = tuple[int, int]  # of a sweep in its preset, and of a point in that

_FEWEST_POINTS_TO_SHARE = 48
_MOST_PROCESSES = 4
_BYTES_FOR_A_PROCESS = 2 * 10**9


@dataclass
class Point:
    """What a run keeps of it: not the plans, which are large."""

    notes: list[str]
    unmeasured: list[Unmeasured]
    noisy: list[Noisy]
    variants: list[Variant]
    jobs: dict[str, Slot] = field(default_factory=dict)
    pending: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class PointPlanner:
    preset: Preset
    machine: Machine
    limits: Limits
    workspace: Workspace
    past: Path  # the folder of the results so far
    within_run: bool  # as the schedule's

    def plan(self, places: list[Place]) -> dict[Place, Point]:
        """A user's own code stays in this process, since it may not bear a fork."""
        host = Host()
        fitting = host.usable_memory() // _BYTES_FOR_A_PROCESS
        processes = min(host.usable_cores(None), fitting, _MOST_PROCESSES)
        if processes < 2 or len(places) < _FEWEST_POINTS_TO_SHARE or self.preset.reads_own_files:
            return _joined(map(self._points, _batches(places, 1)))
        # A sweep of one point holds whole suites, and had better not come last.
        order = sorted(_batches(places, processes), key=lambda batch: (len(batch), -batch[0][0]))
        pool = ProcessPoolExecutor(processes, get_context("fork"), _adopt, (self,))
        try:
            return _joined(pool.map(_adopted_points, order))
        except BrokenProcessPool as error:
            raise RunError(
                "A process was killed while it planned the run, as for lack of memory. Free some, "
                "and run the command again."
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)

    def _points(self, places: Iterable[Place]) -> dict[Place, Point]:
        points = {}
        with sharing() as kept:
            for place in places:
                points[place] = self._point(place)
                kept.forget_unused()
        return points

    @no_garbage_collection()
    def _point(self, place: Place) -> Point:
        sweep, machine = self.preset.sweeps[place[0]], self.machine
        planned = plan_point(self.preset, sweep, sweep.points[place[1]], self.limits)
        unmeasured = list(map(as_unmeasured, planned.unmeasured))
        point = Point(planned.notes, unmeasured, planned.noisy, planned.variants(machine))
        for job, entries in zip(planned.jobs, planned.entries, strict=True):
            if (name := job.name(machine)) in point.jobs:
                continue
            slot = _slot(job, place, entries)
            # A finished variant is measured again if one that it is compared with must be.
            may_repeat = job.comparison and not self.within_run
            if finished_result(self.past, name) and not may_repeat:
                point.jobs[name] = slot
            elif slot.has_primitives or not self.within_run:
                slot.outline = job.outline(machine)
                slot.forecast_seconds = forecast_seconds(job, self.workspace, machine.fingerprint)
                slot.forecast_bytes = peak_bytes(job)
                point.jobs[name] = slot
                point.pending.add(name)
        return point


# In a forked process, its planner. Kernels cannot be pickled, so it is inherited.
_adopted: list[PointPlanner] = []


def _adopt(planner: PointPlanner) -> None:
    stop_with_parent(signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _adopted.append(planner)


def _adopted_points(places: Iterable[Place]) -> dict[Place, Point]:
    return _adopted[0]._points(places)


def _batches(places: list[Place], parts: int) -> Iterator[tuple[Place, ...]]:
    """Each sweep's places in so many parts at most, within which the points share their work."""
    for _, group in groupby(places, key=lambda place: place[0]):
        own = list(group)
        yield from batched(own, math.ceil(len(own) / parts))


def _joined(batches: Iterable[dict[Place, Point]]) -> dict[Place, Point]:
    return {place: point for batch in batches for place, point in batch.items()}


def _slot(job: Job, place: Place, entries: list[int]) -> Slot:
    return Slot(
        sweep=place[0],
        point=place[1],
        environment=job.backend.environment,
        backend=job.backend.name,
        entries=entries,
        threads=job.threads,
        visits=job.sampling.planned_visits,
        rounds=job.sampling.repeats,
        comparison=job.comparison,
        parameters=job.parameters.summary(),
        has_primitives=any(program.label.is_primitive for program in job.programs),
    )
