"""Stored runs made from the reference run's real samples."""

from functools import cache

from fhecast.store.calibration import CALIBRATION, Calibration
from fhecast.store.disk.paths import REFERENCE_RUN
from fhecast.store.runs import MANIFEST, Manifest, Run, result_path


@cache
def reference():
    return Run.load()


def some_jobs(count=2):
    """Copies of CKKS jobs that have many primitives."""
    jobs = (job for job in reference().encrypted_jobs if len(job.cases) > 40)
    return [job.model_copy(deep=True) for job in sorted(jobs, key=lambda job: job.name)[:count]]


def samples_of(jobs, program=""):
    cases = (case for job in jobs for case in job.cases if case.program.endswith(program))
    return [sample for case in cases for sample in case.samples]


def on_another_machine(jobs, cpu="Another CPU"):
    for job in jobs:
        job.machine = job.machine.model_copy(update={"cpu": cpu})
    return jobs


def stored(folder, jobs):
    for job in jobs:
        job.save(result_path(folder, job.name))
    names, machine = [job.name for job in jobs], jobs[0].machine
    Manifest(name=folder.name, preset="", machine=machine, jobs=names, notes=[]).save(
        folder / MANIFEST
    )
    return folder


def with_calibration(folder):
    fields = {"run": folder.name, "machine": Run.load(folder).machine}
    Calibration.load(REFERENCE_RUN / CALIBRATION).model_copy(update=fields).save(
        folder / CALIBRATION
    )
    return folder
