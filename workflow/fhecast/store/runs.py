"""A run: a folder with a manifest, and one result for each of its jobs."""

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import field_validator

from fhecast.errors import InputError
from fhecast.ir.arguments import Plain
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.ir.parameters import Parameters
from fhecast.libraries.registry import BACKENDS, parameters_from
from fhecast.store.arguments import publishable_arguments
from fhecast.store.case import Case
from fhecast.store.disk.paths import REFERENCE_RUN, SHIPPED_FIGURES
from fhecast.store.formats import DamagedFileError, Record, StoredFile
from fhecast.store.job import EXECUTABLE, JobResult
from fhecast.store.machine import Machine
from fhecast.store.pace import usual_probe_seconds
from fhecast.store.provenance import Provenance
from fhecast.store.publishing import (
    WITHHELD,
    is_private,
    publishable_case,
    publishable_note,
    publishable_parameters,
    without_digest,
)
from fhecast.store.variants import Variant

MANIFEST = "run.json"
RESULTS = "results"


class Unmeasured(Record):
    """A job that was planned and not run. Its cases have no samples, and can be forecast."""

    parameters: dict[str, Any]
    threads: int
    cases: list[Case]
    name: str = ""
    backend: str = DEFAULT_BACKEND

    @property
    def parameter_set(self) -> Parameters:
        return parameters_from(self.backend, self.parameters)

    @property
    def setting(self) -> str:
        return self.parameter_set.describe()

    def publishable(self) -> "Unmeasured":
        cases = list(map(publishable_case, self.cases))
        parameters = publishable_parameters(self.parameters, cases)
        return self.model_copy(update={"cases": cases, "parameters": parameters})


class Noisy(Record):
    """A program that no secure parameters of a backend can hold."""

    program: str
    size: int | None
    arguments: dict[str, Plain] = {}
    domain: str | None
    backend: str
    reason: str

    def without_reason(self) -> "Noisy":
        reason = f"{self.backend} cannot run {self.program}: it is too noisy. {WITHHELD}"
        arguments = publishable_arguments(self.arguments)
        return self.model_copy(update={"reason": reason, "arguments": arguments})


class Manifest(StoredFile):
    """Which results belong to the run. Those of earlier presets stay in the folder, unlisted."""

    FORMAT = "fhecast-run"
    VERSION = 4

    name: str
    preset: str
    machine: Machine
    jobs: list[str]
    notes: list[str]  # what was left out, and why
    unmeasured: list[Unmeasured] = []
    noisy: list[Noisy] = []
    variants: list[Variant] = []  # of every comparison, whatever became of them
    provenance: Provenance | None = None
    imported: bool = False  # from another machine, to stand beside this one's runs
    is_probe: bool = False  # too short for fits of its own, so it scales the shipped ones
    is_whole: bool = False  # its notes may quote the user's inputs, and its jobs' names hash them

    @field_validator("jobs")
    @classmethod
    def _are_file_names(cls, jobs: list[str]) -> list[str]:
        if any("/" in job or "\0" in job for job in jobs):
            raise ValueError("a job's name is a path")
        return jobs

    def publishable(self) -> "Manifest":
        notes = list(map(publishable_note, self.notes)) if self.is_whole else self.notes
        unmeasured = [job.publishable() for job in self.unmeasured]
        noisy = [
            each.without_reason() if is_private(each.program, None, True) else each
            for each in self.noisy
        ]
        changes = {"notes": notes, "unmeasured": unmeasured, "noisy": noisy}
        return self.model_copy(update=changes | {"is_whole": False})


@dataclass(frozen=True)
class Run:
    folder: Path
    manifest: Manifest
    jobs: list[JobResult]
    unreadable: list[str]
    backend: str | None = None  # that it is narrowed to
    narrowed_machine: Machine | None = None

    @classmethod
    def load(cls, folder: Path | str | None = None) -> "Run":
        """The run in the folder, or else the shipped reference run, as it may be published."""
        path = Path(folder) if folder else REFERENCE_RUN
        if not (path / MANIFEST).is_file():
            raise InputError(f"{path} holds no run. Make one with `fhecast run`.")
        stored = Manifest.load(path / MANIFEST)
        manifest = stored.publishable()
        jobs, unreadable = [], []
        with no_garbage_collection():
            for place, name in enumerate(manifest.jobs):
                file = result_path(path, name)
                try:
                    job = JobResult.load(file)
                except DamagedFileError:
                    state = "damaged" if file.exists() else "not measured yet"
                    shown = without_digest(name) if stored.is_whole else name
                    unreadable.append(f"{shown} is {state}. {JobResult.REMEDY}")
                    continue
                job.name = name
                jobs.append(job.publishable())
                manifest.jobs[place] = jobs[-1].name
        return cls(path, manifest, jobs, unreadable)

    @cached_property
    def name(self) -> str:
        """A copied run keeps the name in its manifest, so its folder's tells more."""
        return self.folder.resolve().name

    @property
    def is_reference(self) -> bool:
        return self.folder.resolve() == REFERENCE_RUN

    @cached_property
    def machines(self) -> list[Machine]:
        """Each kind that ran a job, the busiest first. A cluster's nodes may be unlike."""
        kinds = {job.machine.fingerprint: job.machine for job in self.jobs}
        counts = Counter(job.machine.fingerprint for job in self.jobs)
        return [kinds[kind] for kind, _ in counts.most_common()] or [self.manifest.machine]

    @property
    def machine(self) -> Machine:
        return self.narrowed_machine or self.machines[0]

    @cached_property
    def alike_jobs(self) -> list[JobResult]:
        """Those of its machine. No fit or table pools them with another's."""
        kind = self.machine.fingerprint
        return [job for job in self.jobs if job.machine.fingerprint == kind]

    def at(self, machine: Machine) -> "Run":
        return replace(self, narrowed_machine=machine)

    @property
    def backends(self) -> list[str]:
        """A cleartext time must never pass for the cost of FHE."""
        measured = {job.backend for job in self.alike_jobs}
        return [name for name, spec in BACKENDS.items() if spec.encrypts and name in measured]

    @property
    def libraries(self) -> list[str]:
        used = (job.library for job in self.alike_jobs if job.library)
        return sorted({f"{library['name']} {library['version']}" for library in used})

    def on(self, backend: str) -> "Run":
        return replace(self, backend=backend)

    @property
    def encrypted_jobs(self) -> list[JobResult]:
        """Those of its backend, less the held out. Without one, the default's on plain reals."""
        jobs = [job for job in self.alike_jobs if not job.is_held_out]
        # A script that failed has no parameters.
        jobs = [job for job in jobs if job.parameters or job.backend == EXECUTABLE]
        if self.backend not in (None, DEFAULT_BACKEND):
            return [job for job in jobs if job.backend == self.backend]
        return [
            job
            for job in jobs
            if job.backend in (DEFAULT_BACKEND, EXECUTABLE) and not any(c.domain for c in job.cases)
        ]

    @property
    def problems(self) -> list[str]:
        """Each failed job, wrong answer and unreadable result, as a sentence."""
        failed = [f"{job.label}: {job.failure}" for job in self.jobs if job.status != "ok"]
        return failed + self.unreadable

    @cached_property
    def probe_seconds(self) -> dict[int, float]:
        """The drift probe's usual time over the whole run, for each thread count."""
        alike: dict[int, list[Case]] = {}
        for job in self.encrypted_jobs:
            alike.setdefault(job.threads, []).extend(job.cases)
        return {n: usual for n, cases in alike.items() if (usual := usual_probe_seconds(cases))}

    def why_unavailable(self, what: str) -> str | None:
        """The machine's reason for lacking an event, `energy` or `stacks`."""
        return next((job.unavailable[what] for job in self.jobs if what in job.unavailable), None)


def shipped_figure(name: str) -> Path:
    return SHIPPED_FIGURES / f"{name}.svg"


def result_path(run_folder: Path, job: str) -> Path:
    return run_folder / RESULTS / f"{job}.json"


def finished_result(run_folder: Path, job: str) -> JobResult | None:
    """The job's result, unless it is missing, damaged or a failure, all of which are retried."""
    try:
        result = JobResult.load(result_path(run_folder, job))
    except DamagedFileError:
        return None
    return result if result.status == "ok" else None


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """For work that makes many objects and few cycles, which the collector would walk in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
