"""What this machine can measure, what it cannot, and how to change that."""

from collections.abc import Iterator
from statistics import median
from typing import Literal, NamedTuple

from fhecast import units
from fhecast.api.staleness import newest_calibration, why_stale
from fhecast.frontends.python import finding as python
from fhecast.frontends.python.reals import prepare
from fhecast.ir.backend.record import Backend
from fhecast.ir.parameters import Request
from fhecast.libraries.registry import BACKENDS
from fhecast.profiler.bandwidth import with_bandwidth
from fhecast.profiler.counters import DEFAULT_EVENTS, EventCounter
from fhecast.profiler.energy import NoMeterError, find_meter
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job, Sampling
from fhecast.profiler.lock import BusyError, measuring_at_once
from fhecast.profiler.perf import Perf, PerfError
from fhecast.profiler.probe import probe_for
from fhecast.profiler.process import WorkerError
from fhecast.profiler.runner import run_job
from fhecast.profiler.worker import Worker
from fhecast.store.calibrations import stored_calibrations
from fhecast.store.disk.paths import Workspace
from fhecast.store.environments.conda import Environment
from fhecast.store.machine import Machine


class Finding(NamedTuple):
    topic: str
    status: Literal["ok", "limited", "broken"]
    detail: str


def examine(workspace: Workspace, host: Host, perf: Perf) -> Iterator[Finding]:
    machine = host.describe()
    cores, memory = units.counted(host.usable_cores(), "core"), units.size(host.usable_memory())
    yield Finding("Machine", "ok", f"{machine.cpu} ({machine.name}); {cores} and {memory} usable.")
    yield _speeds(host)
    yield _steadiness(host)
    for environment in dict.fromkeys(spec.environment for spec in BACKENDS.values()):
        if environment:
            served = [spec for spec in BACKENDS.values() if spec.environment == environment]
            yield _library(served, Environment(environment))
    yield from _events(perf)
    try:
        meter = find_meter(host, perf)
        idle = units.three_digits(meter.idle_watts())
        yield Finding("Energy", "ok", f"RAPL through {meter.name}; {idle} W now.")
    except (NoMeterError, PerfError) as error:
        yield Finding("Energy", "limited", f"{error} Until then, joules are modelled.")
    yield from _calibration(workspace, machine)


def _calibration(workspace: Workspace, machine: Machine) -> Iterator[Finding]:
    for note in stored_calibrations(workspace)[1]:
        yield Finding("Calibration", "limited", note)
    calibration = newest_calibration(workspace, machine, threads=1)
    if calibration is None:
        advice = (
            "None, so `predict` uses the shipped reference machine. Run `fhecast calibrate`, or "
            "for a quick one `fhecast calibrate --preset probe`."
        )
        yield Finding("Calibration", "limited", advice)
        return
    kernel = python.built_in()["primitives/add"]
    program = prepare(kernel, Request(log_n=10))
    job = Job(BACKENDS[calibration.backend], [program], 1, Sampling(20, passes=(), visits=1))
    try:
        with measuring_at_once():
            result = run_job(job)
    except BusyError:
        busy = (
            f"'{calibration.run}' was not checked, since other fhecast work runs on this machine."
        )
        yield Finding("Calibration", "limited", f"{busy} Run this again when it ends.")
        return
    if result.status != "ok":
        yield Finding("Calibration", "limited", f"'{calibration.run}' cannot be checked now.")
    elif stale := why_stale(calibration, result.library, 1, median(result.probe_times())):
        yield Finding("Calibration", "limited", stale)
    else:
        kind = ", which is probed," if calibration.probed_from else ""
        yield Finding("Calibration", "ok", f"'{calibration.run}'{kind} still fits this machine.")


def _speeds(host: Host) -> Finding:
    try:
        with measuring_at_once():
            machine = with_bandwidth(host, again=True)
    except BusyError:
        machine = host.describe()
    facts = (f"{name}: {value or 'unknown'}." for name, value in machine.speeds.items())
    return Finding("Hardware", "ok", " ".join(facts))


def _steadiness(host: Host) -> Finding:
    machine, advice = host.describe(), []
    if machine.governor not in (None, "performance"):
        advice.append(
            f"The governor is {machine.governor}; "
            "`sudo cpupower frequency-set -g performance` steadies the clock."
        )
    if machine.smt:
        advice.append("SMT is on; --cpus can keep workers on one thread of each core.")
    if machine.virtual:
        advice.append("This is a virtual machine, whose neighbours can slow it.")
    return Finding(
        "Steadiness", "limited" if advice else "ok", " ".join(advice) or "Nothing found."
    )


def _library(served: list[Backend], environment: Environment) -> Finding:
    backend = served[0]
    if not environment.is_built:
        if obstacle := environment.obstacle:
            return Finding(backend.name, "broken", obstacle)
        detail = f"Its environment is built at first use, or now by `{environment.setup_command}`."
        return Finding(backend.name, "limited", detail)
    try:
        with Worker(backend, threads=1) as worker:
            probe = probe_for(backend, None, 1)
            library = worker.open(probe.parameters)["library"]
    except WorkerError as error:
        advice = environment.rebuild_advice()
        return Finding(
            backend.name, "broken", f"{error}" if advice in f"{error}" else f"{error} {advice}"
        )
    also = f", for {', '.join(spec.name for spec in served[1:])} too" * (len(served) > 1)
    return Finding(backend.name, "ok", f"{library['name']} {library['version']} works{also}.")


def _events(perf: Perf) -> Iterator[Finding]:
    unavailable = EventCounter(perf).unavailable
    if counted := [event for event in DEFAULT_EVENTS if event not in unavailable]:
        yield Finding("Counters", "ok", f"{perf.path} counts {', '.join(counted)}.")
    for reason in dict.fromkeys(unavailable.values()):
        events = [event for event, why in unavailable.items() if why == reason]
        what = f"Not counted: {', '.join(events)}." if counted else "No counters or flame graphs."
        yield Finding("Counters", "limited", f"{what} {reason} Timing works without.")
