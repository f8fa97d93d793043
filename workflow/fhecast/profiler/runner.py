"""Runs one job from start to finish. Whatever happens to the worker, there is a result."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from statistics import median

import psutil

from fhecast import __version__, units
from fhecast.compiler.program import Program
from fhecast.errors import RunError
from fhecast.ir.schemes import CKKS
from fhecast.profiler.bandwidth import with_bandwidth
from fhecast.profiler.budget import Costs, planned
from fhecast.profiler.emulation import start_worker
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job
from fhecast.profiler.paging import paging_seconds
from fhecast.profiler.perf import Perf
from fhecast.profiler.probe import probe_for
from fhecast.profiler.process import WorkerError, own_cpu_seconds
from fhecast.profiler.sampler import Loaded, Sampler, check, new_case
from fhecast.profiler.settling import judge_settling, quiet_of
from fhecast.profiler.worker import Region, Worker
from fhecast.store.case import Case
from fhecast.store.environments.conda import Environment
from fhecast.store.job import JobResult, named_together
from fhecast.store.publishing import public_variant, publishable_case
from fhecast.store.readings import Visit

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
    quiet: float | None = None,
) -> JobResult:
    """The caller holds the host's lock, and has built the backend's environment."""
    measuring = Measuring(job, host or Host(), perf or Perf())
    measuring.known_quiet = quiet
    while measuring.wants_visit:
        measuring.take_visit(tell)
    return measuring.judged()


class Measuring:
    """A job under way. Between two visits, all of its state is in `result`."""

    def __init__(
        self,
        job: Job,
        host: Host,
        perf: Perf,
        began: float | None = None,
        result: JobResult | None = None,
    ) -> None:
        """`began` is the monotonic time that its samples count from, if not its first visit's."""
        self.job, self._host, self._perf, self._began = job, host, perf, began
        self.known_quiet: float | None = None  # the probe's quiet level, from beyond this job
        self._sampler: Sampler | None = None
        if result is None:
            result = new_result(
                job.name(host.describe()), job.backend.name, job.threads, job.cpus, host
            )
            result.machine, result.parameters = with_bandwidth(host), job.parameters.summary()
            result.planned_visits = job.sampling.planned_visits
            result.planned_rounds = job.sampling.repeats
        self.result = result

    @property
    def visits_left(self) -> int:
        """Of the planned ones. The first may cut the plan down to the budget."""
        result = self.result
        is_void = result.cases and all(case.correct is False for case in result.cases)
        if is_void or result.status == "failed":
            return 0
        return max(result.planned_visits - len(result.visits), 0)

    @property
    def wants_visit(self) -> bool:
        """A planned one, or one more in which to outvote a burst."""
        if self.visits_left or len(self.result.visits) > self.result.planned_visits:
            return bool(self.visits_left)
        return 0 < self.seconds_of_extra_visit() < self._patience()

    def unsettled(self) -> list[Case]:
        """The cases whose samples from bursts are not outvoted."""
        quiet = self._quiet()
        return [case for case in self.result.cases if quiet and case.seconds_to_settle(quiet)]

    def seconds_of_extra_visit(self) -> float:
        """Roughly, if the machine is quiet by then; 0 if no case needs one."""
        result, quiet, cases = self.result, self._quiet(), self.unsettled()
        if not (quiet and cases):
            return 0
        preparation = result.visits[0].preparation_seconds * len(cases) / len(result.cases)
        return preparation + sum(case.seconds_to_settle(quiet) for case in cases)

    def take_visit(
        self, tell: Callable[[str], None] = lambda _: None, patience: float | None = None
    ) -> None:
        """The next planned visit, or else an extra one for the unsettled cases.

        The last planned visit and an extra one may spend `patience` seconds on settling.
        """
        result, is_extra = self.result, not self.visits_left
        if patience is None:
            # Half is kept for a new process, which may be given another core.
            patience = self._patience() / (1 if is_extra else 2)
        with recording(result):
            started = time.monotonic()
            tell(f"Making keys and warming up, for visit {len(result.visits) + 1}")
            with self.visit(tell):
                for number in self.rounds():
                    tell(f"Round {number + 1} of {result.planned_rounds}")
                    self.sample_round(number)
                self.take_details()
                if not self.visits_left:
                    self._settle(started if is_extra else time.monotonic(), patience, tell)
            self.take_footprints()

    @contextmanager
    def visit(self, tell: Callable[[str], None] = lambda _: None) -> Iterator[Worker]:
        """A worker that has its keys, and is warm."""
        job, result, started = self.job, self.result, time.monotonic()
        if job.threads > (cores := self._host.usable_cores(job.cpus)):
            raise WorkerError(
                f"It needs {job.threads} threads, and this machine gives it "
                f"{units.counted(cores, 'core')}. Run it on nodes that are alike."
            )
        if not result.visits:
            result.started, result.load_average = _now(), [_load_average()]
            result.cases, self._began = list(map(new_case, job.programs)), self._began or started
        elif self._began is None:
            age = datetime.now(UTC) - datetime.fromisoformat(result.started)
            self._began = started - age.total_seconds()
        wanted = result.cases if self._has_rounds_left() else self.unsettled()
        visit = Visit(at=round(started - self._began, 2))
        with _start(job) as worker:
            self._open(worker, visit)
            self._sampler = sampler = Sampler(job, worker, result, self._host, self._perf)
            sampler.began, sampler.visit = self._began, len(result.visits)
            result.visits.append(visit)
            for program, case in zip(job.programs, result.cases, strict=True):
                if any(case is each for each in wanted):
                    self._warm_up(sampler, program, case)
            sampled = sum(each.seconds for each in sampler.loaded if each.is_very_long)
            visit.preparation_seconds = round(max(time.monotonic() - started - sampled, 0), 2)
            self._take_medians()
            if not sampler.visit:
                self._plan(sampler, visit, tell)
            yield worker

    def rounds(self) -> range:
        """Those of the visit under way: its share of the planned ones that are left."""
        assert self._sampler
        first = self._sampler.first_round
        left = max((self.result.planned_rounds or 0) - first, 0)
        return range(first, first + left // (self.visits_left + 1))

    def turns(self, number: int) -> list[Callable[[], None]]:
        """The steps of that round, in the same order for all jobs of the same programs."""
        assert self._sampler
        return self._sampler.turns(number)

    def sample_round(self, number: int) -> None:
        for turn in self.turns(number):
            turn()

    def take_details(self) -> None:
        """The passes that follow the first visit's rounds. In a later visit, nothing."""
        job, sampler = self.job, self._sampler
        assert sampler
        for loaded in [] if sampler.visit else sampler.loaded:
            if "operations" in sampler.sampling.passes and loaded.case.kind == "program":
                sampler.itemize(loaded)
            if loaded.program.name in sampler.sampling.stacks and job.is_profiled(loaded.program):
                sampler.record_stacks(loaded.case, loaded.region)

    def take_footprints(self) -> None:
        """Of programs that shared the first visit's worker, once it has ended."""
        sampler = self._sampler
        assert sampler
        if not sampler.visit and "memory" in sampler.sampling.passes and len(sampler.loaded) > 1:
            for loaded in sampler.loaded:
                if loaded.case.kind == "program":
                    _run_alone(self.job, loaded.program, loaded.case)

    def judged(self) -> JobResult:
        job, result = self.job, self.result
        judge_settling(result, self._quiet())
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

    def _has_rounds_left(self) -> bool:
        taken = {sample.round for case in self.result.cases for sample in case.samples}
        return len(taken) < (self.result.planned_rounds or 0)

    def _quiet(self) -> float | None:
        return quiet_of(self.result, self.known_quiet)

    def _patience(self) -> float:
        return self.job.sampling.settle_seconds - self.result.settling_seconds

    def _settle(self, started: float, patience: float, tell: Callable[[str], None]) -> None:
        assert self._sampler
        if (quiet := self._quiet()) and patience > 0 and self.unsettled():
            tell(
                f"The machine was slow for a while: taking more samples, for up to {patience:.0f} s"
            )
            self._sampler.settle(quiet, patience - (time.monotonic() - started))
            spent = self.result.settling_seconds + time.monotonic() - started
            self.result.settling_seconds = round(spent, 2)

    def _open(self, worker: Worker, visit: Visit) -> None:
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
        visit.first_use_seconds["context"] = opened["seconds"]
        probe = probe_for(job.backend, job.parameters, job.threads)
        worker.load_probe(probe.parameters, probe.plan)

    def _warm_up(self, sampler: Sampler, program: Program, case: Case) -> None:
        job, worker, visit = self.job, sampler.worker, self.result.visits[-1]
        loaded, reply = sampler.warm_up(program, case)
        if program.label.is_primitive and reply["keys"] == 1 and not job.parameters.bootstraps:
            visit.first_use_seconds["evaluation_key"] = reply["keygen_seconds"]
        if len(job.programs) == 1:
            context_seconds = visit.first_use_seconds["context"]
            visit.setup_seconds = _setup_seconds(worker, loaded, context_seconds, reply)
            if not sampler.visit:
                case.peak_bytes = worker.peak_bytes()
                # Only now, since serializing may add to the peak of memory.
                is_wanted = job.sizes_transfer and case.correct
                if is_wanted and (sizes := worker.transfer(loaded.region.case)):
                    case.transfer_bytes = sizes._asdict()
        elif loaded.is_very_long:
            check(worker, loaded)

    def _take_medians(self) -> None:
        job, result = self.job, self.result
        result.first_use_seconds = _medians([each.first_use_seconds for each in result.visits])
        if len(job.programs) == 1:
            result.cases[0].setup_seconds = _medians([each.setup_seconds for each in result.visits])
        has_primitives = any(each.label.is_primitive for each in job.programs)
        if has_primitives and job.backend.costs.counts_work and result.paging_seconds is None:
            result.paging_seconds = paging_seconds()

    def _plan(self, sampler: Sampler, visit: Visit, tell: Callable[[str], None]) -> None:
        """Now that the first runs have shown what all of it takes."""
        costs = _costs(sampler, visit.preparation_seconds)
        sampler.sampling = planned(self.job.sampling, costs, self.result, tell)


def _costs(sampler: Sampler, preparation_seconds: float) -> Costs:
    job, everything = sampler.job, sampler.loaded

    def seconds(some: list[Loaded]) -> float:
        return sum(max(each.seconds, each.region.min_seconds) for each in some)

    profiled = [each for each in everything if job.is_profiled(each.program)]
    programs = [each for each in everything if each.case.kind == "program"]
    passes = {name: runs * seconds(profiled) for name, runs in sampler.runs_of_passes().items()}
    passes["stacks"] = seconds([e for e in profiled if e.program.name in job.sampling.stacks])
    passes["operations"] = seconds([each for each in programs if not each.is_very_long])
    passes["memory"] = seconds(programs) if len(everything) > 1 else 0
    return Costs(preparation_seconds, seconds(everything), passes)


def _medians(readings: list[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for each in readings for name in each)
    return {name: median(each[name] for each in readings if name in each) for name in names}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _load_average() -> float:
    return round(os.getloadavg()[0], 2)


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
        started=_now(),
        load_average=[_load_average()],
    )


@contextmanager
def recording(result: JobResult, outside: Case | None = None) -> Iterator[None]:
    """Adds to the time and the others' load so far, and turns a failed run into a record."""
    started, others_before = time.monotonic(), _cpu_seconds_of_others()
    try:
        yield
    except RunError as error:
        record_failure(result, error)
        result.program = publishable_case(outside).program if outside else None
    cpus, elapsed = result.machine.logical_cpus, time.monotonic() - started
    others = max(0, _cpu_seconds_of_others() - others_before)
    others += (result.others_cpu_share or 0) * result.elapsed_seconds * cpus
    elapsed += result.elapsed_seconds
    result.elapsed_seconds = round(elapsed, 2)
    result.others_cpu_share = round(others / elapsed / cpus, 3)
    result.load_average = [*result.load_average[:1], _load_average()]


def record_failure(result: JobResult, error: RunError) -> None:
    result.status, result.failure, result.cases = "failed", str(error), []
    result.output = "".join(getattr(error, "__notes__", ()))


def _run_alone(job: Job, program: Program, case: Case) -> None:
    with _start(job) as worker:
        opened = worker.open(job.parameters)
        reply = worker.load(program.plan)
        region = Region(reply["case"])
        worker.sample(region)
        loaded = Loaded(program, case, region)
        case.setup_seconds = _setup_seconds(worker, loaded, opened["seconds"], reply)
        case.peak_bytes = worker.peak_bytes()


def _setup_seconds(
    worker: Worker, loaded: Loaded, context_seconds: float, reply: dict[str, float]
) -> dict[str, float]:
    """From a worker that has run this program once, and nothing else. It checks the answer."""
    seconds = {
        "keygen": context_seconds + reply["keygen_seconds"],
        "encrypt": reply["encrypt_seconds"],
        "decrypt": check(worker, loaded),
        "compile": reply["compile_seconds"] or None,
    }
    return {name: spent for name, spent in seconds.items() if spent is not None}


def _start(job: Job) -> Worker:
    return start_worker(job.backend, job.programs[0].plan, job.threads, job.cpus, job.timeout)


def _cpu_seconds_of_others() -> float:
    """All of the machine's busy time, stolen time too, less ours and our ended children's."""
    times = psutil.cpu_times()
    return float(times.user + times.nice + times.system + times.steal) - own_cpu_seconds()
