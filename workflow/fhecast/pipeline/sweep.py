"""Turns a preset into the jobs that this machine can run, and notes on those it cannot."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from fhecast.compiler.program import Program, Target
from fhecast.compiler.words.program import backends_for
from fhecast.errors import InputError, NoisyError, TooDeepError
from fhecast.frontends.assembly.source import AssemblySource
from fhecast.frontends.preparing import backends_of, chosen_backend, is_primitive, prepare_source
from fhecast.frontends.python.kernel import Kernel
from fhecast.frontends.python.words.kernel import WordKernel
from fhecast.frontends.python.words.program import DOMAIN
from fhecast.frontends.t2.source import T2Source
from fhecast.ir.backend import BACKENDS, BackendSpec
from fhecast.ir.parameters import Parameters, Request
from fhecast.ir.words import BINARY
from fhecast.messages import tell
from fhecast.model.admission import Limits
from fhecast.papers.cryptoemu.gate_calls import GateCall
from fhecast.pipeline.presets import Entry, Preset, Sweep
from fhecast.profiler.job import Job
from fhecast.store.disk.privacy import without_folders
from fhecast.store.publishing import WITHHELD, without_modulus
from fhecast.store.runs import Noisy


@dataclass
class Planned:
    jobs: list[Job] = field(default_factory=list)
    entries: list[list[int]] = field(default_factory=list)  # of the sweep, for each job
    unmeasured: list[Job] = field(default_factory=list)
    noisy: list[Noisy] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class _Group:
    programs: dict[tuple[str, str, int | None], Program] = field(default_factory=dict)
    entries: list[int] = field(default_factory=list)


def plan_point(
    preset: Preset, sweep: Sweep, point: Request, limits: Limits, only: Iterable[int] | None = None
) -> Planned:
    """One job for each backend, thread count and parameter set that the programs resolve to.

    `only` names the entries to plan, where a job's own are known.
    """
    planned, counts = Planned(), []
    for threads in thread_counts(sweep.threads, limits.cores):
        try:
            if sweep.measure:
                limits.require_threads(threads)
            counts.append(threads)
        except InputError as error:
            planned.notes.append(f"Left out a thread count: {error}")
    groups: dict[tuple[int, BackendSpec, Parameters, bool], _Group] = defaultdict(_Group)
    refused: dict[str, list[str]] = defaultdict(list)
    for number in range(len(sweep.entries)) if only is None else only:
        entry = sweep.entries[number]
        for backend in _backends(entry, sweep, point):
            try:
                for threads, program in _programs(entry, sweep, point, backend, counts):
                    group = groups[threads, backend, program.parameters, bool(program.plan.listing)]
                    group.programs[program.name, program.plan.digest, program.size] = program
                    group.entries += [number] * (number not in group.entries)
            except NoisyError as error:
                planned.noisy.append(_noisy(entry, point, backend, error))
            except InputError as error:
                if entry.data:
                    raise InputError(f"{preset.path}, for {entry.name}: {error}") from error
                refused[_publishable(error, entry, point, preset)].append(entry.name)
    for reason, names in refused.items():
        what = names[0] if len(names) == 1 else f"{len(names)} programs"
        planned.notes.append(f"Left out {what} at {_describe(point)}: {reason}")

    for (threads, backend, *_), group in sorted(groups.items(), key=lambda item: item[0][0]):
        programs = list(group.programs.values())
        job = Job(backend, programs, threads, sweep.sampling, preset.cpus, preset.timeout)
        if not sweep.measure:
            planned.unmeasured.append(job)
            continue
        try:
            limits.require_memory(job)
            planned.jobs.append(job)
            planned.entries.append(group.entries)
        except InputError as error:
            what = f"{job.programs[0].name} at " * (len(job.programs) == 1)
            label = without_modulus(job.label) if job.is_private else job.label
            planned.notes.append(f"Left out {what}{label}: {error}")
            planned.unmeasured.append(job)
    return planned


def _publishable(error: InputError, entry: Entry, point: Request, preset: Preset) -> str:
    """Notes are stored. A refusal may quote the user's own, and then only the terminal has it."""
    if not (entry.is_own_file or entry.inputs or point.inputs or point.data):
        return without_folders(str(error))
    tell(f"{preset.path}, for {entry.name}: {error}")
    return f"it was refused. {WITHHELD}"


def _backends(entry: Entry, sweep: Sweep, point: Request) -> list[BackendSpec]:
    """A list of programs serves all the sweep's backends, so each takes those that it has."""
    if sweep.backends:
        # Assembly that does not branch runs on BFV and BGV too.
        own = (
            backends_for(BINARY)
            if isinstance(entry.source, AssemblySource)
            else backends_of(entry.source)
        )
        able = [name for name in sweep.backends if name in own]
        # A program that none can run is tried all the same, to give the reason.
        return [BACKENDS[name] for name in able or sweep.backends[: not entry.is_listed_by_pattern]]
    backend = chosen_backend(None, entry.source, _request(entry, point))
    is_aside = is_primitive(entry.source) and entry.is_listed_by_pattern and not backend.is_ckks
    return [] if is_aside else [backend]


def _request(entry: Entry, point: Request) -> Request:
    return replace(
        point,
        size=entry.size,
        keep_levels=entry.keep_levels,
        bootstrap=entry.bootstrap or point.bootstrap,
        data=entry.data,
        word_bits=entry.word_bits or point.word_bits,
        adder=entry.adder,
        inputs=entry.inputs,
    )


def _programs(
    entry: Entry, sweep: Sweep, point: Request, backend: BackendSpec, counts: list[int]
) -> Iterable[tuple[int, Program]]:
    programs: list[Program] = []
    is_single = isinstance(entry.source, GateCall) or not backend.is_parallel
    for threads in [1] if is_single else counts:
        if backend.is_scheduled or not programs:
            programs = _at_levels(entry, sweep, point, Target(backend, threads, sweep.measure))
        yield from ((threads, program) for program in programs)


def _at_levels(entry: Entry, sweep: Sweep, point: Request, target: Target) -> list[Program]:
    request = _request(entry, point)
    if not (is_primitive(entry.source) and isinstance(entry.source, Kernel)):
        return [prepare_source(entry.name, entry.source, request, target)]
    # One list of levels serves all primitives and depths, so each takes those that it can.
    programs, refusal = [], None
    for level in sweep.levels:
        try:
            programs.append(
                prepare_source(entry.name, entry.source, replace(request, level=level), target)
            )
        except TooDeepError as error:
            refusal = error
    if refusal and not programs:
        raise refusal
    return programs


def _noisy(entry: Entry, point: Request, backend: BackendSpec, error: NoisyError) -> Noisy:
    size, domain = entry.size, None
    if isinstance(entry.source, T2Source):
        compiled = entry.source.compile(
            entry.name, entry.source.with_defaults(_request(entry, point))
        )
        size, domain = compiled.size, compiled.circuit.domain.describe()
    elif isinstance(entry.source, WordKernel):
        size, domain = entry.source.checked_size(size), DOMAIN
    return Noisy(
        program=entry.name, size=size, domain=domain, backend=backend.name, reason=str(error)
    )


def thread_counts(listed: list[int | str], cores: int) -> list[int]:
    """`all` stands for the powers of two below the usable cores, and the cores themselves."""
    counts = {count for count in listed if isinstance(count, int)}
    if "all" in listed:
        counts |= {1 << bit for bit in range(cores.bit_length())} | {cores}
    return sorted(counts)


def _describe(point: Request) -> str:
    names = ("log_n", "depth", "slots", "security")
    given = [f"{name} {getattr(point, name)}" for name in names if getattr(point, name)]
    return ", ".join(given) or "its own parameters"
