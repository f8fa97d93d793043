"""The jobs of a run as the workflow sees them: in batches, each of which is one step."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from fhecast.errors import RunError
from fhecast.model.admission import Limits
from fhecast.pipeline.planning.node import Node
from fhecast.pipeline.planning.presets import Preset, load_preset
from fhecast.pipeline.planning.sweep import plan_point
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job
from fhecast.store.formats import Record, StoredFile
from fhecast.store.machine import Machine

STATE = ".state"
# The steps beside the batches: storing the plan, and all of a study's experiments.
PLAN, STUDY = "plan", "study"
BATCH = "batch"
# What a job with no forecast counts for, where time is shared out.
_NOMINAL_SECONDS = 60.0


class Slot(Record):
    """Where in the preset a job comes from, so that a step can plan it again."""

    sweep: int = 0
    point: int = 0
    environment: str | None
    backend: str | None = None
    entries: list[int] | None = None
    outline: str | None = None
    threads: int = 1
    parameters: dict[str, Any] = {}
    has_primitives: bool = False
    visits: int = 1
    rounds: int = 1
    forecast_seconds: float | None = None
    forecast_bytes: int = 0
    comparison: str | None = None  # that it is a variant in


class Group(Record):
    """What is visited at once: a job, or a comparison's variants in alternation."""

    jobs: list[str]
    fits_together: bool = True  # in memory
    visits: int
    taken: int = 0  # of the visits, by an earlier run that was stopped
    forecast_seconds: float | None  # of all the visits
    forecast_bytes: int

    @property
    def visit_seconds(self) -> float:
        return (self.forecast_seconds or _NOMINAL_SECONDS) / self.visits

    @property
    def visits_left(self) -> int:
        return max(self.visits - self.taken, 0)

    @property
    def seconds_left(self) -> float:
        return self.visit_seconds * self.visits_left


class Schedule(StoredFile):
    FORMAT = "fhecast-schedule"

    preset: str
    overrides: dict[str, Any]
    primitives_only: bool
    # A calibration in a whole run's folder plans that run's jobs, and leaves its programs be.
    within_run: bool = False
    settings: str | None = None  # the digest of a user's preset, or a built-in one's name
    jobs: dict[str, Slot] = {}
    pending: list[str] = []
    batches: dict[str, list[Group]] = {}  # of the pending jobs, by step
    settle_seconds: float = 0  # the most for visits after bursts, in all
    most_minutes: int | None = None  # that a cluster lets one step take
    study: Slot | None = None
    experiments: dict[str, str] = {}  # the study's jobs, which share one step
    pending_experiments: list[str] = []
    attempt: int = 1  # each stored plan has receipts of its own
    node: Node | None = None  # of a cluster; without one, the jobs run where they are planned
    fingerprint: str | None = None  # of all that the jobs were planned from

    @property
    def steps(self) -> dict[str, Slot]:
        """Those that are left to run."""
        steps = {
            name: _whole(groups, self.allowance(name)) for name, groups in self.batches.items()
        }
        return steps | {STUDY: self.study} if self.study and self.pending_experiments else steps

    @property
    def groups(self) -> list[Group]:
        return [group for groups in self.batches.values() for group in groups]

    def batch_of(self, job: str) -> str:
        return next(name for name in self.batches if job in self.results_of(name))

    def results_of(self, step: str) -> list[str]:
        if step == STUDY:
            return self.pending_experiments
        return [job for group in self.batches[step] for job in group.jobs]

    def allowance(self, batch: str) -> float:
        """Its share of the time for visits after bursts."""
        own, whole = (
            sum(group.visit_seconds for group in groups)
            for groups in (self.batches[batch], self.groups)
        )
        return self.settle_seconds * own / whole

    @property
    def results(self) -> list[str]:
        return [*self.jobs, *self.experiments]

    @property
    def pending_results(self) -> list[str]:
        return [*self.pending, *self.pending_experiments]

    def load_preset(self) -> Preset:
        preset = load_preset(Path(self.preset), self.overrides)
        return preset.primitives_only() if self.primitives_only and not self.within_run else preset

    def site(self, preset: Preset) -> tuple[Machine, Limits]:
        """What the jobs are planned for."""
        if node := self.node:
            cores = len(preset.cpus) if preset.cpus else node.cores
            return node.machine, Limits.within(cores, node.memory_bytes, preset.max_memory)
        return Host().describe(), Limits.of(Host(), preset.cpus, preset.max_memory)

    def job(self, name: str, preset: Preset, machine: Machine, limits: Limits) -> Job:
        slot = self.jobs[name]
        if slot.sweep < len(preset.sweeps) and slot.point < len(preset.sweeps[slot.sweep].points):
            sweep = preset.sweeps[slot.sweep]
            only = slot.entries and [
                number for number in slot.entries if number < len(sweep.entries)
            ]
            sweep = replace(sweep, backends=[slot.backend]) if slot.backend else sweep
            jobs = plan_point(preset, sweep, sweep.points[slot.point], limits, only).jobs
            same = (job for job in jobs if job.name(machine) == name)
            alike = (job for job in jobs if job.outline(machine) == slot.outline)
            if found := next(chain(same, alike), None):
                return found
        raise RunError(
            f"The preset or one of its kernels changed while {name} waited. Run the command "
            "again. A kernel that draws random numbers must seed them."
        )


def _whole(groups: list[Group], allowance: float) -> Slot:
    is_forecast = all(group.forecast_seconds for group in groups)
    seconds = sum(group.seconds_left for group in groups) + allowance
    return Slot(
        environment=None,
        forecast_seconds=seconds if is_forecast else None,
        forecast_bytes=max(group.forecast_bytes for group in groups),
    )


def schedule_path(folder: Path) -> Path:
    return folder / STATE / "schedule.json"


def receipt(folder: Path, attempt: int, step: str) -> Path:
    """Says that a step or job was tried, which a result cannot: a failed one is tried again."""
    return folder / STATE / f"attempt-{attempt}" / f"{step}.done"
