"""Runs one job from start to finish. Whatever happens to the worker, there is a result."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

import psutil

from fhecast import __version__, units
from fhecast.compiler.program import Program
from fhecast.errors import RunError
from fhecast.ir.schemes import CKKS
from fhecast.profiler.emulation import start_worker
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job
from fhecast.profiler.perf import Perf
from fhecast.profiler.probe import probe_for
from fhecast.profiler.process import WorkerError, own_cpu_seconds
from fhecast.profiler.sampler import Loaded, Sampler, check
from fhecast.profiler.worker import Region, Worker
from fhecast.store.case import Case
from fhecast.store.environments.conda import Environment
from fhecast.store.job import JobResult, named_together
from fhecast.store.publishing import publishable_case

_MORE_PRECISION = (
    "More precision (scale_bits and first_bits) or smaller values may mend it; a kernel can also "
    "declare its tolerance."
)
_RUN_AGAIN = "Noise can overflow by chance. Run it again, on BFV or BGV with a larger --depth."


def run_job(
    job: Job,
    tell: Callable[[str], None] = lambda _: None,
    host: Host | None = None,
    perf: Perf | None = None,
) -> JobResult:
    """The caller holds the host's lock, and has built the backend's environment."""
    host = host or Host()
    result = new_result(job.name(host.describe()), job.backend.name, job.threads, job.cpus, host)
    result.parameters = job.parameters.summary()
    with recording(result):
        _measure(job, result, tell, host, perf or Perf())
    if result.status == "failed":
        result.program = named_together(program.name for program in job.programs)
    if wrong := [case for case in result.cases if case.correct is False]:
        faults = "; ".join(f"{case.program}: {case.fault}" for case in wrong[:3])
        result.status = "wrong"
        remedy = _MORE_PRECISION if job.parameters.scheme == CKKS else _RUN_AGAIN
        result.failure = f"Wrong answer, so the timing is void. {faults}. {remedy}"
    return result


def new_result(
    name: str, backend: str, threads: int, cpus: list[int] | None, host: Host
) -> JobResult:
    return JobResult(
        name=name,
        status="ok",
        backend=backend,
        parameters={},
        fhecast_version=__version__,
        threads=threads,
        cpus=cpus,
        machine=host.describe(),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        load_average=[round(os.getloadavg()[0], 2)],
    )


@contextmanager
def recording(result: JobResult, outside: Case | None = None) -> Iterator[None]:
    """Notes the time and the machine's other load, and turns a failed run into a failure record."""
    started, others_before = time.monotonic(), _cpu_seconds_of_others()
    try:
        yield
    except RunError as error:
        result.status, result.failure, result.cases = "failed", str(error), []
        result.output = "".join(getattr(error, "__notes__", ()))
        result.program = publishable_case(outside).program if outside else None
    elapsed = time.monotonic() - started
    others = max(0, _cpu_seconds_of_others() - others_before)
    result.elapsed_seconds = round(elapsed, 2)
    result.others_cpu_share = round(others / elapsed / result.machine.logical_cpus, 3)
    result.load_average.append(round(os.getloadavg()[0], 2))


def _measure(
    job: Job, result: JobResult, tell: Callable[[str], None], host: Host, perf: Perf
) -> None:
    passes, alone = job.sampling.passes, len(job.programs) == 1
    if job.threads > (cores := host.usable_cores(job.cpus)):
        raise WorkerError(
            f"It needs {job.threads} threads, and this machine gives it "
            f"{units.counted(cores, 'core')}. Run it on nodes that are alike."
        )
    tell("Making keys and warming up")
    with _start(job) as worker:
        opened = worker.open(job.parameters)
        result.library, result.threads_observed = opened["library"], opened["threads"]
        if job.backend.recipe:
            result.library["build"] = Environment(job.backend.recipe).digest
        if job.backend.encrypts and opened["threads"] != job.threads:
            raise WorkerError(
                f"The library uses {opened['threads']} threads where {job.threads} were set. "
                "Check that its build has OpenMP."
            )
        result.first_use_seconds["context"] = opened["seconds"]
        probe = probe_for(job.backend, job.parameters, job.threads)
        worker.load_probe(probe.parameters, probe.plan)
        sampler = Sampler(job, worker, result, host, perf)
        for program in job.programs:
            loaded, reply = sampler.warm_up(program)
            if program.label.is_primitive and reply["keys"] == 1 and not job.parameters.bootstraps:
                result.first_use_seconds["evaluation_key"] = reply["keygen_seconds"]
            if alone:
                _record_footprint(worker, loaded, opened["seconds"], reply)
            elif loaded.is_very_long:
                check(worker, loaded)
            if loaded.is_very_long:
                tell(f"One run takes {units.rough_duration(loaded.case.samples[0].seconds)}")
        for number in range(job.sampling.repeats):
            tell(f"Round {number + 1} of {job.sampling.repeats}")
            sampler.sample_round(number)
        programs = [loaded for loaded in sampler.loaded if loaded.case.kind == "program"]
        for loaded in programs:
            if "operations" in passes:
                sampler.itemize(loaded)
        for loaded in sampler.loaded:
            if loaded.program.name in job.sampling.stacks and job.is_profiled(loaded.program):
                sampler.record_stacks(loaded.case, loaded.region)
    if "memory" in passes and not alone:
        for loaded in programs:
            _run_alone(job, loaded.program, loaded.case)


def _run_alone(job: Job, program: Program, case: Case) -> None:
    with _start(job) as worker:
        opened = worker.open(job.parameters)
        reply = worker.load(program.plan)
        region = Region(reply["case"])
        worker.sample(region)
        _record_footprint(worker, Loaded(program, case, region), opened["seconds"], reply)


def _record_footprint(
    worker: Worker, loaded: Loaded, context_seconds: float, reply: dict[str, float]
) -> None:
    """Peak memory and set-up times, from a worker that has run nothing else."""
    decrypt_seconds = check(worker, loaded)
    loaded.case.peak_bytes = worker.peak_bytes()
    loaded.case.setup_seconds = {
        "keygen": context_seconds + reply["keygen_seconds"],
        "encrypt": reply["encrypt_seconds"],
    } | ({"decrypt": decrypt_seconds} if decrypt_seconds is not None else {})
    if reply["compile_seconds"]:
        loaded.case.setup_seconds["compile"] = reply["compile_seconds"]


def _start(job: Job) -> Worker:
    return start_worker(job.backend, job.programs[0].plan, job.threads, job.cpus, job.timeout)


def _cpu_seconds_of_others() -> float:
    """All of the machine's busy time, stolen time too, less ours and our ended children's."""
    times = psutil.cpu_times()
    return float(times.user + times.nice + times.system + times.steal) - own_cpu_seconds()
