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
from fhecast.profiler.bandwidth import with_bandwidth
from fhecast.profiler.emulation import start_worker
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job
from fhecast.profiler.paging import paging_seconds
from fhecast.profiler.perf import Perf
from fhecast.profiler.probe import probe_for
from fhecast.profiler.process import WorkerError, own_cpu_seconds
from fhecast.profiler.sampler import Loaded, Sampler, check
from fhecast.profiler.worker import Region, Worker
from fhecast.store.case import Case
from fhecast.store.environments.conda import Environment
from fhecast.store.job import JobResult, named_together
from fhecast.store.publishing import public_variant, publishable_case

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
    measuring = Measuring(job, host or Host(), perf or Perf())
    with recording(measuring.result):
        tell("Making keys and warming up")
        with measuring.visit(tell):
            for number in range(job.sampling.repeats):
                tell(f"Round {number + 1} of {job.sampling.repeats}")
                measuring.sample_round(number)
            measuring.take_details()
        measuring.take_footprints()
    return measuring.judged()


class Measuring:
    """A job under way. Its rounds may be spread over visits, each with a worker of its own."""

    def __init__(self, job: Job, host: Host, perf: Perf, began: float | None = None) -> None:
        """`began` is the monotonic time that its samples count from, if not from its own start."""
        self.job, self._host, self._perf, self._began = job, host, perf, began
        name = job.name(host.describe())
        self.result = new_result(name, job.backend.name, job.threads, job.cpus, host)
        self.result.machine = with_bandwidth(host)
        self.result.parameters = job.parameters.summary()
        self._sampler: Sampler | None = None

    @contextmanager
    def visit(self, tell: Callable[[str], None] = lambda _: None) -> Iterator[Worker]:
        """A worker that has its keys, and is warm."""
        job = self.job
        if job.threads > (cores := self._host.usable_cores(job.cpus)):
            raise WorkerError(
                f"It needs {job.threads} threads, and this machine gives it "
                f"{units.counted(cores, 'core')}. Run it on nodes that are alike."
            )
        with _start(job) as worker:
            context_seconds = self._open(worker)
            if self._sampler:
                self._sampler.move_to(worker)
            else:
                self._sampler = self._warmed_up(worker, context_seconds, tell)
            yield worker

    def sample_round(self, number: int) -> None:
        assert self._sampler
        self._sampler.sample_round(number)

    def take_details(self) -> None:
        """The passes that follow the rounds, within the last visit."""
        job, sampler = self.job, self._sampler
        assert sampler
        if "operations" in job.sampling.passes:
            for loaded in self._programs():
                sampler.itemize(loaded)
        for loaded in sampler.loaded:
            if loaded.program.name in job.sampling.stacks and job.is_profiled(loaded.program):
                sampler.record_stacks(loaded.case, loaded.region)

    def take_footprints(self) -> None:
        """Of programs that shared their worker, once it has ended."""
        if "memory" in self.job.sampling.passes and len(self.job.programs) > 1:
            for loaded in self._programs():
                _run_alone(self.job, loaded.program, loaded.case)

    def judged(self) -> JobResult:
        job, result = self.job, self.result
        if result.status == "failed" and len(job.programs) == 1:
            result.program = job.programs[0].name
            result.arguments = dict(job.programs[0].label.arguments)
        elif result.status == "failed":
            names = (public_variant(each.name, each.label.arguments) for each in job.programs)
            result.program = named_together(names)
        if wrong := [case for case in result.cases if case.correct is False]:
            faults = "; ".join(f"{case.program}: {case.fault}" for case in wrong[:3])
            result.status = "wrong"
            remedy = _MORE_PRECISION if job.parameters.scheme == CKKS else _RUN_AGAIN
            result.failure = f"Wrong answer, so the timing is void. {faults}. {remedy}"
        return result

    def _programs(self) -> list[Loaded]:
        assert self._sampler
        return [loaded for loaded in self._sampler.loaded if loaded.case.kind == "program"]

    def _open(self, worker: Worker) -> float:
        """Returns the time to make the context."""
        job, result = self.job, self.result
        opened = worker.open(job.parameters)
        result.library, result.threads_observed = opened["library"], opened["threads"]
        if job.backend.recipe:
            result.library["build"] = Environment(job.backend.recipe).digest
        if job.backend.encrypts and opened["threads"] != job.threads:
            raise WorkerError(
                f"The library uses {opened['threads']} threads where {job.threads} were set. "
                "Check that its build has OpenMP."
            )
        result.first_use_seconds.setdefault("context", opened["seconds"])
        probe = probe_for(job.backend, job.parameters, job.threads)
        worker.load_probe(probe.parameters, probe.plan)
        return float(opened["seconds"])

    def _warmed_up(
        self, worker: Worker, context_seconds: float, tell: Callable[[str], None]
    ) -> Sampler:
        job, result = self.job, self.result
        sampler = Sampler(job, worker, result, self._host, self._perf)
        sampler.began = self._began or sampler.began
        for program in job.programs:
            loaded, reply = sampler.warm_up(program)
            if program.label.is_primitive and reply["keys"] == 1 and not job.parameters.bootstraps:
                result.first_use_seconds["evaluation_key"] = reply["keygen_seconds"]
            if len(job.programs) == 1:
                _record_footprint(worker, loaded, context_seconds, reply)
                # Only now, since serializing may add to the peak of memory.
                is_wanted = job.sizes_transfer and loaded.case.correct
                if is_wanted and (sizes := worker.transfer(loaded.region.case)):
                    loaded.case.transfer_bytes = sizes._asdict()
            elif loaded.is_very_long:
                check(worker, loaded)
            if loaded.is_very_long:
                tell(f"One run takes {units.rough_duration(loaded.case.samples[0].seconds)}")
        if job.backend.costs.counts_work and any(each.label.is_primitive for each in job.programs):
            result.paging_seconds = paging_seconds()
        return sampler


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
        record_failure(result, error)
        result.program = publishable_case(outside).program if outside else None
    elapsed = time.monotonic() - started
    others = max(0, _cpu_seconds_of_others() - others_before)
    result.elapsed_seconds = round(elapsed, 2)
    result.others_cpu_share = round(others / elapsed / result.machine.logical_cpus, 3)
    result.load_average.append(round(os.getloadavg()[0], 2))


def record_failure(result: JobResult, error: RunError) -> None:
    result.status, result.failure, result.cases = "failed", str(error), []
    result.output = "".join(getattr(error, "__notes__", ()))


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
