"""Measures a preset on several builds of one library in alternation, and stores a run for each."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from fhecast import units
from fhecast.errors import InputError, RunError
from fhecast.ir.backend.recipe import Recipe
from fhecast.libraries.registry import backend_named
from fhecast.messages import tell
from fhecast.model.admission import Limits, add_forecast_inputs, peak_bytes
from fhecast.options import at_least_one
from fhecast.pipeline.planning.presets import Preset, load_preset, preset_path
from fhecast.pipeline.planning.sweep import Planned, plan_point
from fhecast.profiler import lock
from fhecast.profiler.alternation import Sitting, run_sittings
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job
from fhecast.store.disk.paths import Workspace, as_run_name, checked_run_name
from fhecast.store.environments.conda import Environment
from fhecast.store.environments.own_python import build_digest, find_python
from fhecast.store.environments.releases import require_release_for
from fhecast.store.job import JobResult
from fhecast.store.runs import MANIFEST, Manifest, result_path
from fhecast.store.storing import log_withheld

PRESET = "builds"


@dataclass(frozen=True)
class _Build:
    given: str  # may be a path, so it is never stored
    label: str  # ends its run's name
    recipe: Recipe

    def own(self, job: Job) -> Job:
        return replace(job, backend=replace(job.backend, recipe=self.recipe))


def run_builds(
    builds: Sequence[str | Path],
    workspace: Workspace,
    preset: str = PRESET,
    *,
    backend: str | None = None,
    name: str | None = None,
    repeats: int | None = None,
    cpus: str | None = None,
) -> list[Path]:
    """The folder of each build's run. All is measured anew, and no earlier run is replaced."""
    if len(builds) < 2:
        raise InputError("Give two builds or more: releases, or paths of Pythons.")
    given: dict[str, Any] = {
        "backends": backend and backend_named(backend).name,
        "repeats": None if repeats is None else at_least_one("--repeats", repeats),
        "cpus": cpus,
    }
    overrides = {key: value for key, value in given.items() if value is not None}
    loaded, host = load_preset(preset_path(preset), overrides), Host()
    stem = as_run_name(loaded.path.stem) if name is None else checked_run_name(name)
    limits, machine = Limits.of(host, loaded.cpus, loaded.max_memory), host.describe()
    with workspace.in_use():
        planned = _plan(loaded, limits)
    jobs = list({job.outline(machine): job for job in planned.jobs}.values())
    sides = _builds(builds, _recipe_of(jobs, loaded.path))
    for side in sides:
        for job in jobs:
            require_release_for(side.own(job).backend)
    _free_folders(workspace, stem, sides)  # a bad name is refused before the wait
    digests = _digests(sides)
    if len(set(digests)) < len(digests):
        tell("Two of these builds load the same files of the library.")
    for side in sides:
        if not (environment := Environment(side.recipe)).is_built:
            with lock.beside_no_measurement(tell):
                environment.build(tell)
    for note in planned.notes:
        tell(note)

    with lock.measuring(tell):
        measured = _measure(jobs, sides, limits)
        for side, before, after in zip(sides, digests, _digests(sides), strict=True):
            if before != after:
                raise RunError(f"{side.given} was rebuilt while it was measured. Measure again.")
        folders = _free_folders(workspace, stem, sides)
        for side, folder, results in zip(sides, folders, measured, strict=True):
            variants = [
                variant.model_copy(update={"job": job and side.own(job).name(machine)})
                for variant, job in planned.compared
            ]
            for result in results:
                result.save(result_path(folder, result.name))
                log_withheld(result, workspace, folder.name)
                if result.failure:
                    tell(f"Failed on {side.given}: {result.label}: {result.failure}")
            Manifest(
                name=folder.name,
                preset=loaded.path.stem,
                machine=machine,
                jobs=[result.name for result in results],
                notes=planned.notes,
                noisy=planned.noisy,
                variants=variants,
            ).save(folder / MANIFEST)
    tell(f"Stored as the runs {', '.join(folder.name for folder in folders)}.")
    return folders


def _plan(preset: Preset, limits: Limits) -> Planned:
    """Sweeps of forecasts, and experiments in machine learning, take no part."""
    whole = Planned()
    for sweep in (sweep for sweep in preset.sweeps if sweep.measure):
        for point in sweep.points:
            planned = plan_point(preset, sweep, point, limits)
            whole.jobs += map(_for_pairs, planned.jobs)
            whole.noisy += planned.noisy
            whole.compared += [(each, job and _for_pairs(job)) for each, job in planned.compared]
            whole.notes += [note for note in planned.notes if note not in whole.notes]
    if not whole.jobs:
        reasons = [*whole.notes, *(each.reason for each in whole.noisy)]
        raise InputError("\n".join([f"Nothing in {preset.path} can be measured here.", *reasons]))
    return whole


def _for_pairs(job: Job) -> Job:
    """Pairs need no probe, which takes longer than most primitives. Keys are made at one level."""
    programs = {(each.variant, each.label.size, each.level): each for each in job.programs}
    sampling = replace(job.sampling, probes_every_round=False)
    return replace(job, programs=list(programs.values()), sampling=sampling)


def _recipe_of(jobs: list[Job], preset: Path) -> Recipe:
    recipe, *others = {job.backend.recipe for job in jobs}
    names = ", ".join(sorted({job.backend.name for job in jobs}))
    if others:
        raise InputError(
            f"{preset} measures {names}, and a build is of one library. Choose a --backend."
        )
    if not (recipe and recipe.module):
        raise InputError(f"{names} has no Python library to build. Choose another --backend.")
    return recipe


def _builds(given: Sequence[str | Path], recipe: Recipe) -> list[_Build]:
    """A run is named for its release, or else for its place, since a path is private."""
    builds = []
    for place, each in enumerate(given, 1):
        build: str | Path = each
        if each not in recipe.releases:
            try:
                build = find_python(str(each), "--builds")
            except InputError:
                releases = f", or a release: {', '.join(recipe.releases)}"
                raise InputError(
                    f"There is no build '{each}'. Give the path of a Python that has "
                    f"{recipe.module}, or of its environment{releases if recipe.releases else ''}."
                ) from None
        is_named = isinstance(build, str) and list(given).count(each) == 1
        label = str(each if is_named else place)
        builds.append(_Build(str(each), label, replace(recipe, build=build)))
    return builds


def _digests(builds: list[_Build]) -> list[str]:
    """Of the files as they are now. A Python that cannot import its library is refused here."""
    build_digest.cache_clear()
    return [Environment(build.recipe).digest for build in builds]


def _measure(jobs: list[Job], builds: list[_Build], limits: Limits) -> list[list[JobResult]]:
    """Each build's results. A comparison's variants are one sitting, on all the builds."""
    groups: dict[object, list[Job]] = defaultdict(list)
    for place, job in enumerate(jobs):
        groups[job.comparison or place].append(job)
    sittings = []
    for group in groups.values():
        fits = len(builds) * sum(map(peak_bytes, group)) <= limits.memory
        if not fits:
            tell(f"{group[0].label} needs too much memory to alternate case by case.")
        sittings.append(Sitting([build.own(job) for job in group for build in builds], fits))
    cases = units.counted(sum(len(job.programs) for job in jobs), "case")
    tell(f"Measuring {cases} on {len(builds)} builds in alternation.")
    results = run_sittings(sittings, tell)
    for result, job in zip(results, (job for each in sittings for job in each.jobs), strict=True):
        add_forecast_inputs(result, job)
        result.settled = None  # too few samples were probed to tell
    return [results[place :: len(builds)] for place in range(len(builds))]


def _free_folders(workspace: Workspace, stem: str, builds: list[_Build]) -> list[Path]:
    for number in count():
        numbered = f"{stem}.{number}" if number else stem
        folders = [workspace.run(f"{numbered}-{build.label}") for build in builds]
        if not any(map(os.path.lexists, folders)):
            return folders
    raise AssertionError
