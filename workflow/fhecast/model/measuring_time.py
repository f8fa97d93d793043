"""Forecasts how long a job will take to measure."""

from collections import defaultdict
from functools import cache

from fhecast.errors import InputError
from fhecast.ir.usage import DECRYPT, ENCRYPT, EVALUATION, KEYGEN, Context, Row, Usage
from fhecast.model.pricing import price
from fhecast.model.tabulating import usage_of_plan
from fhecast.profiler.budget import VERY_LONG_SECONDS, Costs
from fhecast.profiler.job import Job
from fhecast.store.calibrations import Wanted, choose_calibration
from fhecast.store.case import suite_of
from fhecast.store.disk.paths import Workspace
from fhecast.store.papers import unpriced_suites

_SECONDS_TO_START_A_WORKER = 0.4
_SECONDS_AROUND_A_SAMPLE = 0.012  # the probe, and copies of the operands


def forecast_costs(job: Job, workspace: Workspace, fingerprint: str) -> Costs | None:
    """Roughly, from whatever calibration exists. None if that cannot price it."""
    try:
        return _costs(job, workspace, fingerprint)
    except InputError:
        return None


def _costs(job: Job, workspace: Workspace, fingerprint: str) -> Costs:
    wanted = Wanted(None, fingerprint, job.backend.name, job.parameters.log_n, job.threads)
    calibration = choose_calibration(workspace, wanted).calibration

    @cache  # a job's programs often encrypt and decrypt alike
    def seconds_of(phase: str, *rows: Row) -> float:
        return price([calibration], Usage(rows), job.threads, phase=phase).seconds

    visit, one_round, keygen = _SECONDS_TO_START_A_WORKER, 0.0, 0.0
    passes: dict[str, float] = defaultdict(float)
    for program in job.programs:
        if suite_of(program.name) in unpriced_suites():  # they take seconds
            continue
        usage = usage_of_plan(Context(job.backend.name, job.parameters), program.plan)
        is_primitive = program.label.is_primitive
        phases = EVALUATION, ENCRYPT, DECRYPT
        run, encrypt, decrypt = (seconds_of(each, *usage.during(each)) for each in phases)
        keys = 0.0
        if not is_primitive or job.parameters.bootstraps or job.backend.is_scheduled:
            keys = seconds_of(KEYGEN, *usage.during(KEYGEN))
        keygen = max(keygen, keys)  # the programs of a job share their keys
        sample = max(run, job.sampling.min_seconds) + _SECONDS_AROUND_A_SAMPLE
        one_round += sample + (0 if is_primitive else decrypt)
        visit += encrypt + (decrypt if is_primitive else 0)
        if is_primitive or run <= VERY_LONG_SECONDS:
            passes["operations"] += 0 if is_primitive else run + decrypt
            visit += run
        if job.is_profiled(program):
            passes["counters"] += sample
            passes["stacks"] += sample if program.name in job.sampling.stacks else 0
        if not is_primitive and len(job.programs) > 1:
            passes["memory"] += _SECONDS_TO_START_A_WORKER + keys + encrypt + run + decrypt
    return Costs(visit + keygen, one_round, dict(passes))
