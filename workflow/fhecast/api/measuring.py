"""The checked measurement of one program."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from fhecast import messages
from fhecast.api import lines
from fhecast.api.describing import describe, describe_calls, require_timed_work
from fhecast.api.outcomes import Measurement, ScriptMeasurement
from fhecast.api.staleness import newest_calibration, why_stale
from fhecast.compiler.program import Target
from fhecast.errors import InputError
from fhecast.frontends.source import RecordedSource, Source
from fhecast.ir.backend.record import Backend
from fhecast.libraries.registry import BACKENDS
from fhecast.model import energy
from fhecast.model.admission import Limits, add_forecast_inputs
from fhecast.model.measuring_time import forecast_costs
from fhecast.profiler.budget import announce, within_budget
from fhecast.profiler.counters import DEFAULT_EVENTS, UNKNOWN_EVENT, EventCounter
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job, Sampling
from fhecast.profiler.lock import measuring
from fhecast.profiler.perf import Perf
from fhecast.profiler.runner import run_job
from fhecast.store.case import Case
from fhecast.store.disk.paths import Workspace
from fhecast.store.environments.conda import Environment
from fhecast.store.job import JobResult
from fhecast.store.storing import store_measurement

UNSTEADY = (
    "The time is unstable: its interval reaches over 10% from the median. Close other programs"
)
UNSTABLE = f"{UNSTEADY}, or raise --repeats."
UNSETTLED = (
    "The machine never settled: the drift probe was slow around nearly every sample, so the time "
    "is likely too long. Measure again when nothing else runs."
)
UNDER_LOAD = (
    "Other programs used {:.0%} of the machine meanwhile, so the time may be too long. Close "
    "them, and measure again."
)
UNAVAILABLE = "Some counters or the energy meter are unavailable; `fhecast doctor` says why."


def measure_source(
    source: Source,
    backend: Backend,
    threads: int | None,
    sampling: Sampling,
    cpus: list[int] | None,
    timeout: float | None,
    workspace: Workspace,
    label: str | None,
) -> Measurement:
    count, tell = source.threads_for(threads), messages.tell
    if isinstance(source, RecordedSource):
        return measure_recorded(source, count, sampling, cpus, timeout, workspace, tell, label)
    program = source.prepare(Target(backend, count))
    job = Job(backend, [program], count, sampling, cpus, timeout, sizes_transfer=True)
    return measure_program(job, workspace, tell, label, source)


def measure_program(
    job: Job,
    workspace: Workspace,
    tell: Callable[[str], None],
    label: str | None = None,
    source: Source | None = None,
) -> Measurement:
    """With its source, it has `lines`."""
    (program,) = job.programs
    require_timed_work(program)
    _admit(job.threads, job.cpus, job.sampling).require_memory(job)
    for hazard in program.hazards:
        tell(f"HAZARD: {hazard}")
    machine = Host().describe()
    if costs := forecast_costs(job, workspace, machine.fingerprint):
        announce("Forecast", within_budget(job.sampling, costs), costs, tell)
    calibration = newest_calibration(workspace, machine, job.threads, job.backend.name)
    quiet = calibration.probe_seconds[job.threads] if calibration else None

    def run() -> JobResult:
        result = run_job(job, tell, quiet=quiet)
        add_forecast_inputs(result, job)
        return result

    case, measured = _measure(run, job.backend.environment, job.sampling, workspace, tell, label)
    is_void = case.correct is False
    described = describe(program)
    described["insecure"] |= not job.backend.encrypts
    # The budget may have left out the pass that times the steps.
    if source and not is_void and any(x.seconds is not None for x in case.operations):
        spent = (lines.Spent(x.operation, x.count, x.seconds or 0) for x in case.operations)
        described |= lines.of_plan(source, program, spent)
    return Measurement(
        **described,
        **measured,
        breakdown=[
            {
                "operation": entry.op,
                "level": entry.operation.shown_level,
                "count": entry.count,
                "seconds": None if is_void else entry.seconds,
            }
            for entry in case.operations
        ],
        setup_seconds={} if is_void else case.setup_seconds,
        tolerance=case.tolerance,
        answer={} if is_void else case.answer,
    )


def measure_recorded(
    source: RecordedSource,
    threads: int,
    sampling: Sampling,
    cpus: list[int] | None,
    timeout: float | None,
    workspace: Workspace,
    tell: Callable[[str], None],
    label: str | None = None,
    may_write: bool = True,
) -> ScriptMeasurement:
    """Its memory is not foreseen, since it may use calls that have no forecast."""
    _admit(threads, cpus, sampling)
    run = partial(source.run, threads, sampling, cpus, timeout, tell, may_write)
    case, measured = _measure(
        run, source.environment, sampling, workspace, tell, label, command=source.command
    )
    described = describe_calls(source.name, case.calls, case.contexts)
    return ScriptMeasurement(**described, **measured, **case.answer, tolerance=None, answer={})


def _admit(threads: int, cpus: list[int] | None, sampling: Sampling) -> Limits:
    limits = Limits.of(Host(), cpus)
    limits.require_threads(threads)
    require_known_events(sampling.events)
    return limits


def _measure(
    run: Callable[[], JobResult],
    environment: str | None,
    sampling: Sampling,
    workspace: Workspace,
    tell: Callable[[str], None],
    label: str | None,
    **logged: object,
) -> tuple[Case, dict[str, Any]]:
    """Runs alone on the machine, and stores the result. Gives the fields of any `Measurement`."""
    with measuring(tell), workspace.in_use():
        if environment:
            Environment(environment).build(tell)
        result = run()
        file, notes = store_measurement(result, workspace, label, tell, **logged)
    return result.cases[0], _fields(result, sampling.events, file, notes, workspace)


def require_known_events(events: tuple[str, ...]) -> None:
    own = [event for event in events if event not in DEFAULT_EVENTS]
    for event, reason in EventCounter(Perf(), own).unavailable.items():
        if reason == UNKNOWN_EVENT:
            raise InputError(f"--events names '{event}'. {reason}")


def _energy(result: JobResult) -> energy.Energy:
    seconds, joules = result.cases[0].seconds(), result.cases[0].joules()
    if joules is not None:
        return energy.Energy(joules, "measured", result.machine.name)
    if seconds is None or not BACKENDS[result.backend].encrypts:
        return energy.UNAVAILABLE
    return energy.modelled(seconds.median, result.threads, result.machine)


def counters_of(result: JobResult, case: Case, events: tuple[str, ...]) -> dict[str, float | None]:
    """With None for each event that the machine lacks."""
    missing: dict[str, float | None] = {e: None for e in events if e in result.unavailable}
    if "instructions" in missing:
        missing["ipc"] = None
    return missing | case.counters()


def _fields(
    result: JobResult,
    events: tuple[str, ...],
    file: Path | None,
    notes: list[str],
    workspace: Workspace,
) -> dict[str, Any]:
    (case,), threads = result.cases, result.threads
    seconds, used = case.seconds(), _energy(result)
    pace = steady = None
    calibration = newest_calibration(workspace, result.machine, threads, result.backend)
    if calibration and result.probe_times():
        probe_seconds = median(result.probe_times())
        pace = probe_seconds / calibration.probe_seconds[threads]
        steady = case.steady_seconds(calibration.probe_seconds[threads])
        notes += filter(None, [why_stale(calibration, result.library, threads, probe_seconds)])
    reasons = {c.event: c.reason for s in case.samples for c in s.counters if c.reason}
    if result.failure:
        notes.append(result.failure)
    if result.was_under_load:  # a steady load is no burst, and leaves the interval narrow
        notes.append(UNDER_LOAD.format(result.others_cpu_share))
    if not case.is_settled:
        notes.append(UNSETTLED)
    elif seconds and seconds.unstable:
        notes.append(UNSTABLE)
    if result.unavailable:
        notes.append(UNAVAILABLE)
    return {
        "backend": result.backend,
        "threads": threads,
        "threads_observed": result.threads_observed,
        "machine": result.machine.name,
        "seconds": seconds.median if seconds else None,
        "seconds_low": seconds.low if seconds else None,
        "seconds_high": seconds.high if seconds else None,
        "unstable": bool(seconds and seconds.unstable),
        "samples": [sample.seconds / sample.calls for sample in case.valid_samples("time")],
        "in_burst": [sample.in_burst for sample in case.valid_samples("time")],
        "visits": case.visits,
        "settled": result.settled,
        "cpu_seconds": case.cpu_seconds(),
        "pace": pace,
        "steady_seconds": steady.median if steady else None,
        "joules": used.joules,
        "watts": case.watts(),
        "energy_source": used.source,
        "energy_machine": used.machine,
        "peak_bytes": case.peak_bytes,
        "transfer_bytes": case.transfer_bytes,
        "counters": counters_of(result, case, events),
        "unavailable": result.unavailable | reasons,
        "correct": case.correct,
        "max_error": case.max_error,
        "precision_bits": -math.log2(case.max_error) if case.max_error else None,
        "exact_answer": case.exact_answer,
        "notes": notes + result.notes,
        "result_file": str(file) if file else None,
    }
