"""Makes a run the reference that the project ships."""

from collections.abc import Callable
from pathlib import Path

from fhecast import units
from fhecast.errors import InputError, RunError
from fhecast.ir.backend.defaults import DEFAULT_BACKEND
from fhecast.messages import tell
from fhecast.store.calibration import CALIBRATION, Calibration, calibration_name
from fhecast.store.case import Case
from fhecast.store.disk.ownership import Recogniser, is_own, is_stored_file, require_replaceable
from fhecast.store.disk.paths import (
    IS_INSTALLED,
    PUBLISHED_MACHINES,
    REFERENCE_RUN,
    RELEASE_RUNS,
    SECOND_MACHINE,
    SHIPPED_FIGURES,
)
from fhecast.store.figures import is_figure, save_figure
from fhecast.store.job import JobResult
from fhecast.store.runs import MANIFEST, RESULTS, Manifest, Run, result_path

_CRYPTORACLES_RING = 16


def ship(
    run: Run, figures: Path, fit_published: Callable[[Calibration], dict[str, Calibration]]
) -> None:
    """`fit_published` gives the published machines' calibrations, from the run's own."""
    if IS_INSTALLED:
        raise InputError("An installed fhecast cannot change its reference run. Use a checkout.")
    if run.problems:
        raise RunError(f"The run has failed jobs: {run.problems[0]} Finish it first.")
    require_idle(run)
    calibrations = {
        name: Calibration.load(run.folder / name) for name in map(calibration_name, run.backends)
    }
    machines = fit_published(calibrations[CALIBRATION])
    # The chapter on machines drew whichever other runs were at hand.
    drawn = [path for path in _own(figures, "*.svg", is_figure) if "machines_" not in path.name]
    for path in drawn:
        require_replaceable(SHIPPED_FIGURES / path.name, is_figure, "Move it away.")
    if (outgoing := Run.load()).machine.fingerprint != run.machine.fingerprint:
        _replace(SECOND_MACHINE, *excerpt(outgoing))
        tell("Kept part of the earlier reference as the second machine.")
    _replace(REFERENCE_RUN, run.manifest, run.jobs)
    for name, calibration in calibrations.items():
        calibration.save(REFERENCE_RUN / name)
    for path in _own(PUBLISHED_MACHINES, "*.json") + _own(SHIPPED_FIGURES, "*.svg", is_figure):
        path.unlink()
    for name, fitted in machines.items():
        fitted.save(PUBLISHED_MACHINES / f"{name}.json")
    for path in drawn:
        save_figure(SHIPPED_FIGURES / path.name, path.read_bytes())
    tell(f"Copied the run to {REFERENCE_RUN}, and its figures to {SHIPPED_FIGURES}.")


def ship_releases(runs: dict[str, Run]) -> None:
    """Their times alone. The chapter reports a release's failures, and any load on the machine."""
    for release, run in runs.items():
        jobs = [
            job.model_copy(update={"cases": list(map(_times_of, job.cases))}) for job in run.jobs
        ]
        _replace(RELEASE_RUNS / release, run.manifest.model_copy(update={"name": release}), jobs)
    tell(f"Copied the runs to {RELEASE_RUNS}.")
    if any(job.was_under_load for run in runs.values() for job in run.jobs):
        tell("Other programs loaded the machine, as the chapter will say. Measure when it is idle.")


def require_idle(run: Run) -> None:
    if loaded := [job for job in run.jobs if job.was_under_load]:
        lines = (
            f"{result_path(run.folder, job.name)} ({job.others_cpu_share:.0%} of the machine)"
            for job in loaded
        )
        raise InputError(
            f"Other programs loaded the machine during {units.counted(len(loaded), 'job')}. Delete "
            "these results, and run the command again on an idle machine:\n" + "\n".join(lines)
        )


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


def _own(folder: Path, pattern: str, recognise: Recogniser = is_stored_file) -> list[Path]:
    return [path for path in folder.glob(pattern) if is_own(path, recognise)]


def _is_kept(job: JobResult, case: Case) -> bool:
    if case.program.startswith("t2/"):
        return job.threads == 1
    return job.backend == DEFAULT_BACKEND and job.parameters["log_n"] == _CRYPTORACLES_RING


def _times_of(case: Case) -> Case:
    kept = {"samples": case.valid_samples("time"), "operations": [], "setup_operations": {}}
    return case.model_copy(update=kept | {"stacks": {}, "answer": {}, "exact_answer": {}})


def _replace(folder: Path, manifest: Manifest, jobs: list[JobResult]) -> None:
    for path in _own(folder / RESULTS, "*.json"):
        path.unlink()
    manifest.save(folder / MANIFEST)
    for job in jobs:
        job.save(result_path(folder, job.name), sparse=True)
