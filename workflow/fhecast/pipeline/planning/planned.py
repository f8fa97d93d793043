"""A planned run: the files that its rules read and make, and the one place that stores it."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from fhecast import units
from fhecast.libraries.registry import BACKENDS
from fhecast.messages import tell
from fhecast.pipeline.planning.downloads import Downloads, store_downloads
from fhecast.pipeline.planning.fingerprint import planning_fingerprint
from fhecast.pipeline.planning.schedule import PLAN, STATE, STUDY, Schedule, receipt, schedule_path
from fhecast.pipeline.planning.superseding import keep_dropped, require_consent
from fhecast.pipeline.running.visits import drop_visits
from fhecast.store.calibration import calibration_name
from fhecast.store.disk.ownership import is_own, is_stored_file
from fhecast.store.disk.paths import Workspace
from fhecast.store.disk.privacy import private_folder
from fhecast.store.environments.conda import Environment
from fhecast.store.runs import MANIFEST, Manifest, result_path
from fhecast.store.transfer import move_import_aside


@dataclass(frozen=True)
class PlannedRun:
    workspace: Workspace
    name: str
    schedule: Schedule
    manifest: Manifest
    is_stored: bool = True  # the run's folder holds this plan already
    is_resumed: bool = True  # with the settings that the run was made with
    replaces: bool = False  # finished results may be dropped
    downloads: Downloads = field(default_factory=dict)

    @classmethod
    def load(cls, workspace: Workspace, name: str) -> "PlannedRun":
        folder = workspace.run(name)
        schedule, manifest = Schedule.load(schedule_path(folder)), Manifest.load(folder / MANIFEST)
        return cls(workspace, name, schedule, manifest)

    @property
    def folder(self) -> Path:
        return self.workspace.run(self.name)

    @property
    def results(self) -> list[str]:
        return [self.result(job) for job in self.manifest.jobs]

    @property
    def receipts(self) -> list[str]:
        steps = [*self.schedule.steps] if self.is_stored else [PLAN, *self.schedule.steps]
        return [self.receipt(step) for step in steps]

    @property
    def calibrations(self) -> dict[str, str]:
        """The file of each backend that has primitives to fit."""
        fitted = {slot.backend for slot in self.schedule.jobs.values() if slot.has_primitives}
        return {
            name: str(self.folder / calibration_name(name))
            for name, backend in BACKENDS.items()
            if backend.encrypts and name in fitted
        }

    @property
    def digest(self) -> str:
        """Of the manifest, which no rule can read before the plan is stored."""
        text = json.dumps(self.manifest.publishable().model_dump(mode="json"), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def result(self, job: str) -> str:
        return str(result_path(self.folder, job))

    def receipt(self, step: str) -> str:
        return str(receipt(self.folder, self.schedule.attempt, step))

    def environments(self, step: str) -> list[Environment]:
        """Those that must be built for the step."""
        schedule = self.schedule
        jobs = schedule.results_of(step)
        slots = [schedule.study] if step == STUDY else [schedule.jobs[job] for job in jobs]
        names = sorted({slot.environment for slot in slots if slot and slot.environment})
        return [each for each in map(Environment, names) if not each.own_python]

    def built(self, environment: Environment) -> str:
        """Its stamp, or a receipt: a build that fails must not hold back the other libraries."""
        stamp = environment.stamp
        return str(stamp) if stamp.exists() else self.receipt(f"build-{environment.name}")

    def require_consent(self) -> None:
        if not (self.is_resumed or self.replaces):
            require_consent(self.folder, self.manifest.jobs)

    def store(self) -> None:
        folder, schedule = self.folder, self.schedule
        if moved := move_import_aside(folder):
            tell(
                f"The imported run '{self.name}' is now '{moved.name}', since this run takes its "
                "name."
            )
        self.require_consent()
        if not self.replaces:
            keep_dropped(folder, self.manifest.jobs)
        self._remove_outdated_calibrations()
        if not schedule.within_run:
            # Those of a run that was deleted must not enter a new one of its name.
            resumed = schedule.groups if schedule_path(folder).exists() else []
            drop_visits(self.workspace, self.name, resumed)
        if self.downloads:
            store_downloads(self.downloads, self.workspace)
            preset = schedule.load_preset()
            site = schedule.site(preset)
            schedule.fingerprint = planning_fingerprint(preset, *site, self.workspace)
        private_folder(folder / STATE)
        self.manifest.save(folder / MANIFEST)
        schedule.save(schedule_path(folder))

    def _remove_outdated_calibrations(self) -> None:
        """No rule renews that of a backend which has left the plan, and `predict` would use it."""
        for backend in BACKENDS.keys() - self.calibrations.keys():
            path = self.folder / calibration_name(backend)
            if is_own(path, is_stored_file):
                path.unlink()

    def announce(self) -> None:
        for note in self.manifest.notes:
            tell(note)
        schedule = self.schedule
        if schedule.jobs:
            jobs, left = units.counted(len(schedule.jobs), "job"), len(schedule.pending) or "none"
            tell(f"Run '{self.name}' has {jobs}, with {left} left to measure{_outlook(schedule)}.")
        if not schedule.results:
            tell(f"Run '{self.name}' is all forecasts, so nothing is measured.")
        if experiments := len(schedule.pending_experiments):
            left = units.counted(experiments, "experiment")
            tell(f"Machine learning has {left} left, with no forecast.")


def _outlook(schedule: Schedule) -> str:
    if not (groups := schedule.groups):
        return ""
    visits = units.counted(sum(group.visits_left for group in groups), "visit")
    costs = [f"{units.size(max(group.forecast_bytes for group in groups))} of memory"]
    if known := [group.seconds_left for group in groups if group.forecast_seconds]:
        more = "" if len(known) == len(groups) else "more than "
        costs.insert(0, f"{more}{units.rough_duration(sum(known))}")
    text = f" in {visits}, forecast at {' and '.join(costs)}"
    if schedule.settle_seconds < 1:
        return text
    return f"{text}. Bursts may add up to {units.rough_duration(schedule.settle_seconds)}"
