"""Every backend's measured programs, each forecast by a fit that never saw its parameter set."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from fhecast.ir.parameter_sets import RingParameters
from fhecast.model import validation
from fhecast.store.calibration import Calibration
from fhecast.store.case import OWN_SUITE, Case
from fhecast.store.job import JobResult
from fhecast.store.runs import Run

# What a fit leaves out: the rings above one, a parameter set, or nothing.
type LeftOut = int | str | None
type FitWithout = Callable[[str, LeftOut], Calibration]

# Not random circuits, replayed counts or the emulator's instructions.
REAL_SUITES = ("micro", "t2", "vip", "workloads", "study", OWN_SUITE)
# Programs whose errors led to a change of the model, and so cannot test it.
SHAPED_THE_MODEL = ("workloads/chi-square", "emu/countdown")
LAST_SEED_THAT_SHAPED_IT = 30  # of the random circuits
# A larger ring is left out whole if it is the largest calibrated one, to test extrapolation.
_LARGEST_RING_KEPT = 14
_RANDOM_SUITE = "validation"
_SINGLE_CALLS = ("operations", "gates")


def parameter_set(job: JobResult) -> str | None:
    """Its ring and moduli, whatever the slots. Gates and lookups have a fit for each set."""
    parameters = job.parameter_set
    if not isinstance(parameters, RingParameters):
        return None
    moduli = (parameters.limbs, parameters.scale_bits, parameters.first_bits, parameters.digits)
    return "-".join(map(str, (parameters.log_n, *moduli)))


def omissions(run: Run, backend: str) -> list[LeftOut]:
    """What the fits for its programs leave out."""
    rings = _calibrated_rings(run, backend)
    needed = (_left_out(job, rings) for job, _ in _programs(run, backend))
    return list(dict.fromkeys([None, *needed]))


def without(run: Run, backend: str, left_out: LeftOut) -> tuple[Run, int | None]:
    """The arguments of `fit`: the run, and its largest ring."""
    if not isinstance(left_out, str):
        return run.on(backend), left_out
    jobs = run.on(backend).encrypted_jobs
    kept = [job for job in jobs if not (_has_primitives(job) and parameter_set(job) == left_out)]
    return replace(run, backend=backend, jobs=kept, narrowed_machine=run.machine), None


def forecasts(run: Run, fit_without: FitWithout) -> pd.DataFrame:
    """The rows of `validation.forecasts`, with `held_out`, `unseen_ring` and `secure_and_real`.

    A program that only its own set's primitives can price keeps that forecast, and is not held out.
    """
    rows = []
    for backend in run.backends:
        fits = {each: fit_without(backend, each) for each in omissions(run, backend)}
        rings = _calibrated_rings(run, backend)
        for job, case in _programs(run, backend):
            own = _left_out(job, rings)
            apart = validation.rows_of(job, case, fits[own])
            seen = [log_n for key, log_n in rings.items() if key != own or not own]
            marks = {
                "held_out": bool(apart) and not _shaped_the_model(case),
                "unseen_ring": isinstance(own, int) or job.parameters["log_n"] not in seen,
                "secure_and_real": case.suite in REAL_SUITES
                and bool(job.parameter_set.secure_bits),
            }
            rows += [row | marks for row in apart or validation.rows_of(job, case, fits[None])]
    marked = dict.fromkeys(("held_out", "unseen_ring", "secure_and_real"), bool)
    table = validation.table_of(rows)
    return table.reindex(columns=list(dict.fromkeys([*table, *marked]))).astype(marked)


def _programs(run: Run, backend: str) -> Iterator[tuple[JobResult, Case]]:
    for job in run.alike_jobs:
        for case in job.cases if job.backend == backend else ():
            if case.kind == "program" and case.correct and case.suite not in _SINGLE_CALLS:
                yield job, case


def _calibrated_rings(run: Run, backend: str) -> dict[str | None, int]:
    """By parameter set."""
    jobs = filter(_has_primitives, run.on(backend).encrypted_jobs)
    return {parameter_set(job): job.parameters["log_n"] for job in jobs}


def _left_out(job: JobResult, rings: dict[str | None, int]) -> LeftOut:
    own, log_n = parameter_set(job), int(job.parameters["log_n"])
    if own and _LARGEST_RING_KEPT < log_n == max(rings.values(), default=0) > min(rings.values()):
        return log_n - 1
    return own if own in rings else None


def _has_primitives(job: JobResult) -> bool:
    return any(case.kind == "primitive" for case in job.cases)


def _shaped_the_model(case: Case) -> bool:
    if case.suite == _RANDOM_SUITE:
        return (case.size or 0) <= LAST_SEED_THAT_SHAPED_IT
    return case.program in SHAPED_THE_MODEL
