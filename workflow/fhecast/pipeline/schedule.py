"""The jobs of a run as the workflow sees them: what each rule needs, and the time left."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from fhecast import units
from fhecast.errors import InputError, RunError
from fhecast.model.admission import Limits, as_unmeasured, peak_bytes
from fhecast.model.forecast import price, price_setup
from fhecast.pipeline.cluster import Node
from fhecast.pipeline.fingerprint import planning_fingerprint
from fhecast.pipeline.presets import Preset, load_preset, read_preset
from fhecast.pipeline.superseding import Consent, make_way
from fhecast.pipeline.sweep import plan_point
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job
from fhecast.profiler.runner import new_result
from fhecast.profiler.sampler import VERY_LONG_SECONDS
from fhecast.store.calibrations import Wanted, choose_calibration
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.paths import SOURCES, Workspace
from fhecast.store.disk.privacy import private_folder
from fhecast.store.formats import DamagedFileError, Record, StoredFile
from fhecast.store.job import ML
from fhecast.store.machine import Machine
from fhecast.store.runs import MANIFEST, Manifest, Noisy, Unmeasured, finished_result, result_path

STATE = ".state"
# Starting the step and its worker, and the probe and the check around each sample.
_SECONDS_TO_START = 1.0
_SECONDS_AROUND_A_SAMPLE = 0.012
_LOST = (
    "Slurm ended it, as for its limit of time or memory. Its log is in .snakemake/slurm_logs. "
    "`--set-resources measure:runtime=MINUTES measure:mem_mb=MB` asks for more."
)


class Slot(Record):
    """Where in the preset a job comes from, so that its step can plan it alone."""

    sweep: int
    point: int
    environment: str | None
    backend: str | None = None
    entries: list[int] | None = None
    outline: str | None = None
    threads: int = 1
    parameters: dict[str, Any] = {}
    forecast_seconds: float | None = None
    forecast_bytes: int = 0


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
    experiments: dict[str, str] = {}  # the jobs of `ml`, which share one rule
    node: Node | None = None  # of a cluster; without one, the jobs run where they are planned
    fingerprint: str | None = None  # of all that the jobs were planned from

    @property
    def steps(self) -> list[str]:
        """Each has a receipt."""
        return [*self.jobs, *[ML] * bool(self.experiments)]

    def load_preset(self) -> Preset:
        preset = load_preset(Path(self.preset), self.overrides)
        return preset.primitives_only() if self.primitives_only and not self.within_run else preset

    def resumes(self, folder: Path) -> bool:
        """Whether the run in the folder was made with these settings."""
        if earlier := _stored_schedule(folder):
            is_alike = earlier.settings == self.settings or (
                earlier.settings is None and Path(earlier.preset).name == Path(self.preset).name
            )
            return is_alike and earlier.overrides == self.overrides
        # A run that came through git has only its manifest.
        with suppress(DamagedFileError):
            preset = Manifest.load(folder / MANIFEST).preset
            return preset == Path(self.preset).stem and not self.overrides
        return False

    def site(self, preset: Preset) -> tuple[Machine, Limits]:
        """What the jobs are planned for."""
        if node := self.node:
            cores = len(preset.cpus) if preset.cpus else node.cores
            return node.machine, Limits.within(cores, node.memory_bytes, preset.max_memory)
        return Host().describe(), Limits.of(Host(), preset.cpus, preset.max_memory)

    def job(self, name: str) -> Job:
        preset, slot = self.load_preset(), self.jobs[name]
        machine, limits = self.site(preset)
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

    def progress(self, folder: Path) -> str:
        """Such as '[3/12] about 2 min left', with forecasts scaled by the jobs done so far."""
        done = [name for name in self.pending if receipt(folder, name).exists()]
        counter = f"[{len(self.jobs) - len(self.pending) + len(done) + 1}/{len(self.jobs)}]"
        forecasts = {name: self.jobs[name].forecast_seconds or 1 for name in self.pending}
        timed = {name: float(receipt(folder, name).read_text() or 0) for name in done}
        if not timed and any(self.jobs[name].forecast_seconds is None for name in self.pending):
            return counter
        pace = sum(timed.values()) / sum(forecasts[name] for name in timed) if timed else 1
        left = pace * sum(seconds for name, seconds in forecasts.items() if name not in timed)
        return f"{counter} about {units.rough_duration(left)} left"


def schedule_path(folder: Path) -> Path:
    return folder / STATE / "schedule.json"


def receipt(folder: Path, job: str) -> Path:
    """A job's rule outputs this, not its result, which Snakemake would feel free to delete."""
    return folder / STATE / f"{job}.done"


def make_schedule(
    workspace: Workspace, name: str, schedule: Schedule, consent: Consent | None = None
) -> Manifest:
    """Fill in the schedule, store it and the manifest, and mark what must be measured."""
    folder, preset = workspace.run(name), schedule.load_preset()
    schedule.settings = _settings_of(preset.path)
    is_resumed, earlier = schedule.resumes(folder), _stored_schedule(folder)
    was_whole = earlier and (earlier.within_run or not earlier.primitives_only)
    if schedule.primitives_only and is_resumed and was_whole:
        schedule.within_run = True
        preset = schedule.load_preset()
    machine, limits = schedule.site(preset)
    if manifest := _finished_earlier(
        folder, schedule, planning_fingerprint(preset, machine, limits)
    ):
        return manifest
    notes: list[str] = []
    unmeasured: list[Unmeasured] = []
    noisy: list[Noisy] = []
    for sweep_number, sweep in enumerate(preset.sweeps):
        for point_number, point in enumerate(sweep.points):
            planned = plan_point(preset, sweep, point, limits)
            notes += planned.notes
            unmeasured += map(as_unmeasured, planned.unmeasured)
            noisy += planned.noisy
            for job, entries in zip(planned.jobs, planned.entries, strict=True):
                job_name = job.name(machine)
                if job_name in schedule.jobs:
                    continue
                is_needed = not schedule.within_run or any(p.is_primitive for p in job.programs)
                if not is_needed and not finished_result(folder, job_name):
                    continue
                slot = Slot(
                    sweep=sweep_number,
                    point=point_number,
                    environment=job.backend.environment,
                    backend=job.backend.name,
                    entries=entries,
                    threads=job.threads,
                    parameters=job.parameters.summary(),
                )
                schedule.jobs[job_name] = slot
                if not finished_result(folder, job_name):
                    slot.outline = job.outline(machine)
                    slot.forecast_seconds = _forecast(job, workspace, machine.fingerprint)
                    slot.forecast_bytes = peak_bytes(job)
                    schedule.pending.append(job_name)
    notes = list(dict.fromkeys(notes))
    schedule.experiments = preset.study.jobs(machine) if preset.study else {}
    unfinished = [job for job in schedule.experiments if not finished_result(folder, job)]
    if schedule.within_run:
        while unfinished:
            del schedule.experiments[unfinished.pop()]
    if not schedule.jobs and not schedule.experiments:
        raise InputError(
            "\n".join(
                [
                    f"Nothing in {preset.path} can run here.",
                    *notes,
                    *(each.reason for each in noisy),
                ]
            )
        )
    make_way(folder, [*schedule.jobs, *schedule.experiments], is_resumed, consent or Consent())
    private_folder(folder / STATE)
    for step in [*schedule.pending, ML] if unfinished else schedule.pending:
        receipt(folder, step).unlink(missing_ok=True)
    manifest = Manifest(
        name=name,
        preset=preset.path.stem,
        machine=machine,
        jobs=[*schedule.jobs, *schedule.experiments],
        notes=notes,
        unmeasured=unmeasured,
        noisy=noisy,
    )
    manifest.save(folder / MANIFEST)
    # Taken anew, since planning may have fetched data.
    schedule.fingerprint = planning_fingerprint(preset, machine, limits)
    schedule.save(schedule_path(folder))
    return manifest


def record_losses(schedule: Schedule, folder: Path) -> int:
    """Stores a failure for each job of a cluster that left no receipt, and counts those."""
    assert schedule.node
    lost = [step for step in schedule.steps if not receipt(folder, step).exists()]
    for step in lost:
        for name in schedule.experiments if step == ML else [step]:
            if not finished_result(folder, name):
                result = new_result(name, ML, 1, None, Host())
                if slot := schedule.jobs.get(name):
                    result.backend, result.threads = str(slot.backend), slot.threads
                    result.parameters = slot.parameters
                result.machine = schedule.node.machine
                result.status, result.failure = "failed", _LOST
                result.save(result_path(folder, name))
        write_atomically(receipt(folder, step), "")
    return len(lost)


def _stored_schedule(folder: Path) -> Schedule | None:
    with suppress(DamagedFileError):
        return Schedule.load(schedule_path(folder))
    return None


def _settings_of(preset: Path) -> str:
    """A built-in preset changes with an upgrade, which is no choice of the user's."""
    if preset.parent == SOURCES / "workflow" / "config":
        return preset.stem
    text = json.dumps(read_preset(preset), sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _finished_earlier(folder: Path, schedule: Schedule, fingerprint: str | None) -> Manifest | None:
    """Tracing the workloads takes seconds, which a run with nothing to do is spared."""
    try:
        earlier, manifest = Schedule.load(schedule_path(folder)), Manifest.load(folder / MANIFEST)
    except DamagedFileError:
        return None
    settings = {"preset", "overrides", "primitives_only", "node"}
    if (
        fingerprint is None
        or earlier.fingerprint != fingerprint
        or earlier.model_dump(include=settings) != schedule.model_dump(include=settings)
        or manifest.jobs != [*earlier.jobs, *earlier.experiments]
        or not all(finished_result(folder, job) for job in manifest.jobs)
    ):
        return None
    schedule.jobs, schedule.experiments = earlier.jobs, earlier.experiments
    return manifest


def _forecast(job: Job, workspace: Workspace, fingerprint: str) -> float | None:
    """Roughly how long the job takes, from whatever calibration exists."""
    sampling, total, keygen = job.sampling, _SECONDS_TO_START, 0.0
    try:
        wanted = Wanted(None, fingerprint, job.backend.name, job.parameters.log_n, job.threads)
        calibration = choose_calibration(workspace, wanted).calibration
        threads = min(calibration.thread_counts, key=lambda count: abs(count - job.threads))
        for program in job.programs:
            if program.name.startswith(
                ("tensors/", "gates/")
            ):  # they have no price, and take seconds
                continue
            seconds = price(calibration, program.plan.tally, job.parameters, threads).seconds
            is_very_long = seconds > VERY_LONG_SECONDS and not program.is_primitive
            samples = sampling.repeats + (not is_very_long) + (program.name in sampling.stacks)
            if "counters" in sampling.passes and job.is_profiled(program):
                samples += min(sampling.profile_repeats, sampling.repeats)
            setup = price_setup(calibration, program.plan, job.parameters, threads)
            total += setup.get("decrypt", 0)
            if not program.is_primitive or job.parameters.level_budget or job.backend.is_scheduled:
                own_worker = "memory" in sampling.passes and len(job.programs) > 1
                samples += ("operations" in sampling.passes and not is_very_long) + own_worker
                # The programs of a job share their keys.
                total += setup.get("encrypt", 0) + own_worker * sum(setup.values())
                keygen = max(keygen, setup["keygen"])
            total += samples * (max(seconds, sampling.min_seconds) + _SECONDS_AROUND_A_SAMPLE)
    except InputError:
        return None
    return total + keygen
