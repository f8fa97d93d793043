"""Makes a run the reference that the project ships."""

import shutil
from pathlib import Path

from fhecast.assets.paths import (
    IS_INSTALLED,
    PUBLISHED_MACHINES,
    REFERENCE_RUN,
    SECOND_MACHINE,
    SHIPPED_FIGURES,
    Workspace,
)
from fhecast.circuit.backends import DEFAULT_BACKEND
from fhecast.circuit.errors import InputError, RunError
from fhecast.model.published import fit_machines
from fhecast.results import published
from fhecast.results.calibration import CALIBRATION, Calibration, calibration_name
from fhecast.results.job import Case, JobResult
from fhecast.results.runs import MANIFEST, RESULTS, Manifest, Run, result_path
from fhecast.studies.messages import tell

_CRYPTORACLES_RING = 16


def ship(run: Run, figures: Path) -> None:
    if IS_INSTALLED:
        raise InputError("An installed fhecast cannot change its reference run. Use a checkout.")
    if run.problems:
        raise RunError(f"The run has failed jobs: {run.problems[0]} Finish it first.")
    calibrations = {
        name: Calibration.load(run.folder / name) for name in map(calibration_name, run.backends)
    }
    machines = fit_machines(published.all_files(Workspace(Path()).cache), calibrations[CALIBRATION])
    if (outgoing := Run.load()).machine.fingerprint != run.machine.fingerprint:
        _replace(SECOND_MACHINE, *excerpt(outgoing))
        tell("Kept part of the earlier reference as the second machine.")
    _replace(REFERENCE_RUN, run.manifest, run.jobs)
    for name, calibration in calibrations.items():
        calibration.save(REFERENCE_RUN / name)
    for folder in (PUBLISHED_MACHINES, SHIPPED_FIGURES):
        shutil.rmtree(folder, ignore_errors=True)
    for name, fitted in machines.items():
        fitted.save(PUBLISHED_MACHINES / f"{name}.json")
    # The chapter on machines drew whichever other runs were at hand.
    left_out = shutil.ignore_patterns("*.png", "machines_*")
    shutil.copytree(figures, SHIPPED_FIGURES, ignore=left_out)
    tell(f"Copied the run to {REFERENCE_RUN}, and its figures to {SHIPPED_FIGURES}.")


def excerpt(run: Run) -> tuple[Manifest, list[JobResult]]:
    """The times of CryptOracle's ring and of T2 on one thread. A whole run is too large to keep."""
    jobs = [
        job.model_copy(update={"cases": cases})
        for job in run.alike_jobs
        if (cases := [_times_of(case) for case in job.cases if _is_kept(job, case)])
    ]
    manifest = Manifest(
        name=SECOND_MACHINE.name,
        preset=run.manifest.preset,
        machine=run.machine,
        jobs=[job.name for job in jobs],
        notes=[],
    )
    return manifest, jobs


def _is_kept(job: JobResult, case: Case) -> bool:
    if case.program.startswith("t2/"):
        return job.threads == 1
    return job.backend == DEFAULT_BACKEND and job.parameters["log_n"] == _CRYPTORACLES_RING


def _times_of(case: Case) -> Case:
    kept = {"samples": case.valid_samples("time"), "operations": [], "setup_operations": {}}
    return case.model_copy(update=kept | {"stacks": {}, "answer": {}, "exact_answer": {}})


def _replace(folder: Path, manifest: Manifest, jobs: list[JobResult]) -> None:
    shutil.rmtree(folder / RESULTS, ignore_errors=True)
    manifest.save(folder / MANIFEST)
    for job in jobs:
        job.save(result_path(folder, job.name), sparse=True)
