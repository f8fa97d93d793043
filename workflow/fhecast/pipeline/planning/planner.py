"""Turns a preset, and what a run's folder holds so far, into the run's schedule and manifest."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Protocol

from fhecast.errors import InputError
from fhecast.pipeline.planning.batches import deal
from fhecast.pipeline.planning.comparisons import are_paired, notes_on_memory, pending_groups
from fhecast.pipeline.planning.downloads import collecting_downloads
from fhecast.pipeline.planning.fingerprint import planning_fingerprint
from fhecast.pipeline.planning.planned import PlannedRun
from fhecast.pipeline.planning.points import PointPlanner
from fhecast.pipeline.planning.presets import Preset, is_probe, read_preset
from fhecast.pipeline.planning.provenance import provenance_of
from fhecast.pipeline.planning.schedule import PLAN, Schedule, Slot, receipt, schedule_path
from fhecast.pipeline.running.visits import Visits
from fhecast.store.disk.paths import SOURCES, Workspace
from fhecast.store.formats import DamagedFileError
from fhecast.store.locating import is_import
from fhecast.store.machine import Machine
from fhecast.store.runs import MANIFEST, Manifest, finished_result

# A plan that has the stored one's jobs, and these too, need not be stored.
_IDENTITY = {"preset", "overrides", "primitives_only", "settings", "node", "fingerprint"}


class Study(Protocol):
    """A paper's experiments, which a preset may list beside its sweeps."""

    @property
    def slot(self) -> Slot: ...

    def jobs(self, machine: Machine) -> dict[str, str]: ...


StudyOf = Callable[[Preset], Study | None]


def plan_run(
    workspace: Workspace,
    name: str,
    wanted: Schedule,
    study_of: StudyOf,
    replace: bool = False,
    is_dry: bool = False,
) -> PlannedRun:
    """`wanted` holds the settings, and no jobs yet. A plan that `is_dry` must not be stored."""
    folder = workspace.run(name)
    # An import will be moved aside, so the run starts from nothing.
    past = Path(os.devnull) if is_import(folder / MANIFEST) else folder
    earlier, stored = stored_schedule(past), _stored_manifest(past)
    schedule, preset = wanted.model_copy(deep=True), wanted.load_preset()
    schedule.settings = _settings_of(preset.path)
    is_resumed = _resumes(schedule, earlier, stored)
    was_whole = earlier and (earlier.within_run or not earlier.primitives_only)
    if schedule.primitives_only and is_resumed and was_whole:
        schedule.within_run = True
        preset = schedule.load_preset()
    machine, limits = schedule.site(preset)
    schedule.fingerprint = planning_fingerprint(preset, machine, limits, workspace)
    is_alike = earlier and _identity(earlier) == _identity(schedule)

    # Tracing the workloads takes seconds, which a run with nothing to do is spared.
    if is_alike and earlier and stored and schedule.fingerprint and _is_done(earlier, stored, past):
        done = earlier.model_copy(update={"pending": [], "batches": {}, "pending_experiments": []})
        return PlannedRun(workspace, name, done, stored)

    with collecting_downloads(workspace) as downloads:
        manifest = Manifest(name=name, preset=preset.path.stem, machine=machine, jobs=[], notes=[])
        manifest.is_probe = is_probe(preset.path)
        planner = PointPlanner(preset, machine, limits, workspace, past, schedule.within_run)
        # A user's own sweep may hold a mistake, which a dry run should show.
        _add_sweeps(schedule, manifest, planner, is_dry and _is_built_in(preset.path))
        groups = pending_groups(schedule, limits, past)
        for group in groups if earlier else []:
            group.taken = Visits.of(group, workspace, name).taken
        deal(schedule, groups, preset.settle_seconds)
        if study := study_of(preset):
            _add_study(schedule, study, machine, past)
    manifest.jobs, manifest.notes = schedule.results, list(dict.fromkeys(manifest.notes))
    wants_forecasts = not schedule.primitives_only and not all(s.measure for s in preset.sweeps)
    if not (manifest.jobs or (wants_forecasts and manifest.unmeasured)):
        reasons = [*manifest.notes, *(each.reason for each in manifest.noisy)]
        raise InputError("\n".join([f"Nothing in {preset.path} can run here.", *reasons]))
    manifest.provenance = provenance_of(schedule, workspace, stored)
    schedule.attempt = next(n for n in count(1) if not receipt(past, n, PLAN).parent.exists())
    return PlannedRun(
        workspace,
        name,
        schedule,
        manifest,
        is_stored=bool(is_alike and stored == manifest.publishable() and not schedule.steps),
        is_resumed=is_resumed,
        replaces=replace or past != folder,
        downloads=downloads,
    )


def stored_schedule(folder: Path) -> Schedule | None:
    with suppress(DamagedFileError):
        return Schedule.load(schedule_path(folder))
    return None


def _stored_manifest(folder: Path) -> Manifest | None:
    with suppress(DamagedFileError):
        return Manifest.load(folder / MANIFEST)
    return None


def _add_sweeps(
    schedule: Schedule, manifest: Manifest, planner: PointPlanner, skips_forecasts: bool
) -> None:
    """Sweeps of forecasts are skipped only if jobs are left, after which every rule is due."""
    sweeps = planner.preset.sweeps
    places = [(n, point) for n, sweep in enumerate(sweeps) for point in range(len(sweep.points))]
    points = planner.plan([p for p in places if sweeps[p[0]].measure or not skips_forecasts])
    if not any(point.pending for point in points.values()):
        points |= planner.plan([place for place in places if place not in points])
    for point in (points[place] for place in places if place in points):
        manifest.notes += point.notes
        manifest.unmeasured += point.unmeasured
        manifest.noisy += point.noisy
        manifest.variants += [each for each in point.variants if each not in manifest.variants]
        new = {name: slot for name, slot in point.jobs.items() if name not in schedule.jobs}
        schedule.jobs |= new
        schedule.pending += [name for name in new if name in point.pending]
    manifest.notes += notes_on_memory(schedule, planner.limits)


def _add_study(schedule: Schedule, study: Study, machine: Machine, past: Path) -> None:
    schedule.study = study.slot
    for name, experiment in study.jobs(machine).items():
        if finished_result(past, name):
            schedule.experiments[name] = experiment
        elif not schedule.within_run:
            schedule.experiments[name] = experiment
            schedule.pending_experiments.append(name)


def _resumes(schedule: Schedule, earlier: Schedule | None, stored: Manifest | None) -> bool:
    """Whether the run was made with these settings."""
    preset = Path(schedule.preset)
    if earlier:
        is_alike = earlier.settings == schedule.settings or (
            earlier.settings is None and Path(earlier.preset).name == preset.name
        )
        return is_alike and earlier.overrides == schedule.overrides
    # A run that came through git has only its manifest.
    return stored is not None and stored.preset == preset.stem and not schedule.overrides


def _identity(schedule: Schedule) -> object:
    return schedule.model_dump(include=_IDENTITY)


def _is_done(schedule: Schedule, manifest: Manifest, folder: Path) -> bool:
    jobs = manifest.jobs
    are_finished = jobs == schedule.results and all(finished_result(folder, job) for job in jobs)
    return are_finished and are_paired(schedule, folder)


def _is_built_in(preset: Path) -> bool:
    return preset.parent == SOURCES / "workflow" / "config"


def _settings_of(preset: Path) -> str:
    """A built-in preset changes with an upgrade, which is no choice of the user's."""
    if _is_built_in(preset):
        return preset.stem
    measured = {key: value for key, value in read_preset(preset).items() if key != "notebooks"}
    text = json.dumps(measured, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
