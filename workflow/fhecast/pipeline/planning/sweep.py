"""Turns a preset into the jobs that this machine can run, and notes on those it cannot."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from fhecast.compiler.program import Program, Target
from fhecast.errors import InputError, NoisyError, TooDeepError
from fhecast.frontends.options import Values, program_options, with_options
from fhecast.frontends.source import Source
from fhecast.ir.backend.record import Backend
from fhecast.ir.parameters import Parameters
from fhecast.ir.schemes import CKKS
from fhecast.libraries.registry import BACKENDS
from fhecast.messages import tell
from fhecast.model.admission import Limits
from fhecast.pipeline.planning.presets import Entry, Preset, Sweep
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
    preset: Preset, sweep: Sweep, point: Values, limits: Limits, only: Iterable[int] | None = None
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
    groups: dict[tuple[int, Backend, Parameters, bool], _Group] = defaultdict(_Group)
    refused: dict[str, list[str]] = defaultdict(list)
    for number in range(len(sweep.entries)) if only is None else only:
        entry = sweep.entries[number]
        try:
            source = with_options(entry.source, {**point, **entry.options})
            backends = _backends(source, sweep, entry.is_listed_by_pattern)
        except InputError as error:
            refused[_publishable(error, entry, point, preset)].append(entry.source.name)
            continue
        for backend in backends:
            try:
                for threads, program in _programs(source, sweep, backend, counts):
                    group = groups[threads, backend, program.parameters, program.plan.is_emulated]
                    group.programs[program.name, program.plan.digest, program.label.size] = program
                    if number not in group.entries:
                        group.entries.append(number)
            except NoisyError as error:
                planned.noisy.append(_noisy(source, backend, error))
            except InputError as error:
                refused[_publishable(error, entry, point, preset)].append(source.name)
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
            what = f"{job.programs[0].name} at " if len(job.programs) == 1 else ""
            label = without_modulus(job.label) if job.is_private else job.label
            planned.notes.append(f"Left out {what}{label}: {error}")
            planned.unmeasured.append(job)
    return planned


def _publishable(error: InputError, entry: Entry, point: Values, preset: Preset) -> str:
    """Notes are stored. A refusal may quote the user's own, and then only the terminal has it."""
    placed = f"{preset.path}, for {entry.source.name}: {error}"
    if entry.reads_data:  # which the user would not want left out
        raise InputError(placed) from error
    is_private = any(program_options()[name].is_private for name in (*entry.options, *point))
    if not (entry.is_own_file or is_private):
        return without_folders(str(error))
    tell(placed)
    return f"it was refused. {WITHHELD}"


def _backends(source: Source, sweep: Sweep, is_listed_by_pattern: bool) -> list[Backend]:
    """A list of programs serves all the sweep's backends, so each takes those that it has."""
    if sweep.backends:
        able = [name for name in sweep.backends if name in source.possible_backends]
        # A program that none can run is tried all the same, to give the reason.
        tried = [] if is_listed_by_pattern else sweep.backends[:1]
        return [BACKENDS[name] for name in able or tried]
    backend = BACKENDS[source.usual_backend]
    is_aside = source.is_primitive and is_listed_by_pattern and backend.scheme != CKKS
    return [] if is_aside else [backend]


def _programs(
    source: Source, sweep: Sweep, backend: Backend, counts: list[int]
) -> Iterable[tuple[int, Program]]:
    programs: list[Program] = []
    for threads in counts if source.is_parallel and backend.is_parallel else [1]:
        if backend.is_scheduled or not programs:
            programs = _at_levels(source, sweep.levels, Target(backend, threads, sweep.measure))
        yield from ((threads, program) for program in programs)


def _at_levels(source: Source, levels: list[int | None], target: Target) -> list[Program]:
    if "level" in source.inapplicable:
        return [source.prepare(target)]
    # One list of levels serves all primitives and depths, so each takes those that it can.
    programs, refusal = [], None
    for level in levels:
        try:
            programs.append(with_options(source, {"level": level}).prepare(target))
        except TooDeepError as error:
            refusal = error
    if refusal and not programs:
        raise refusal
    return programs


def _noisy(source: Source, backend: Backend, error: NoisyError) -> Noisy:
    size, domain = source.size_and_domain()
    return Noisy(
        program=source.name, size=size, domain=domain, backend=backend.name, reason=str(error)
    )


def thread_counts(listed: list[int | str], cores: int) -> list[int]:
    """`all` stands for the powers of two below the usable cores, and the cores themselves."""
    counts = {count for count in listed if isinstance(count, int)}
    if "all" in listed:
        counts |= {1 << bit for bit in range(cores.bit_length())} | {cores}
    return sorted(counts)


def _describe(point: Values) -> str:
    names = ("log_n", "depth", "slots", "security")
    given = [f"{name} {point[name]}" for name in names if name in point]
    return ", ".join(given) or "its own parameters"
