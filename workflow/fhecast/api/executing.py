"""Runs a word kernel, or a T2 or assembly program, once, for its results."""

from collections.abc import Callable
from typing import Any

from fhecast import units
from fhecast.compiler.ckks.noise import WIDEST_SCALE
from fhecast.compiler.emulator.program import EMULATING_BACKENDS, final_state, run_in_clear
from fhecast.compiler.program import Program, Target
from fhecast.compiler.words import clear
from fhecast.errors import InputError, RunError
from fhecast.frontends.assembly.source import AssemblySource
from fhecast.frontends.finding import describe
from fhecast.frontends.preparing import Source, prepare_source, refuse_assembly_options
from fhecast.frontends.python.words.kernel import WordKernel
from fhecast.frontends.python.words.program import checked, refuse_foreign_options, word_backends
from fhecast.frontends.t2.source import T2Source
from fhecast.ir.backend import CLEAR
from fhecast.ir.parameters import Request
from fhecast.ir.plan import ROUND_TRIP
from fhecast.ir.words import BINARY, REAL
from fhecast.model.admission import Limits
from fhecast.profiler.emulation import start_worker
from fhecast.profiler.host import Host
from fhecast.profiler.job import Job, Sampling
from fhecast.profiler.lock import beside_no_measurement
from fhecast.profiler.process import Region
from fhecast.profiler.sampler import Loaded, check, new_case
from fhecast.store.environments.conda import Environment


def execute(
    name: str,
    source: Source,
    request: Request,
    target: Target,
    as_bits: bool,
    tell: Callable[[str], None],
) -> dict[str, Any]:
    """`output` holds its lines, as they were decrypted."""
    if isinstance(source, AssemblySource):
        return _emulate(name, source, request, target, as_bits, tell)
    if not isinstance(source, T2Source | WordKernel):
        raise InputError(
            f"{name} is neither T2 nor assembly nor a kernel on words, so it prints nothing. "
            "Use `measure`."
        )
    refuse_assembly_options(name, request)
    if isinstance(source, WordKernel):
        if as_bits:
            raise InputError("--print-binary is for T2 and assembly. Leave it out.")
        return _execute_typed(name, source, request, target, tell)
    compiled, backend = source.compile(name, source.with_defaults(request)), target.backend
    if as_bits and compiled.circuit.domain.kind != BINARY:
        remedy = "Leave it out" if source.kind == REAL else "Pass --word-bits too"
        raise InputError(f"--print-binary is for binary words. {remedy}.")
    if backend.name == CLEAR or not compiled.circuit.outputs:
        lines = clear.printed_lines(compiled.circuit, compiled.values, as_bits)
        return {"program": name, "backend": backend.name, "output": lines, "operations": {}}

    return _run(prepare_source(name, source, request, target, as_bits), target, tell)


def _execute_typed(
    name: str, kernel: WordKernel, request: Request, target: Target, tell: Callable[[str], None]
) -> dict[str, Any]:
    backend = target.backend
    if backend.environment or backend.name not in word_backends(kernel):
        return _run(prepare_source(name, kernel, request, target), target, tell)
    refuse_foreign_options(name, request)
    instance, traced, _ = checked(kernel, request.size, request.data)
    numbers = traced.numbers if backend.name == CLEAR else kernel.native_numbers(traced, instance)
    answer = kernel.answer_of(traced, instance, numbers)
    return {"program": name, "backend": backend.name, "operations": {}} | answer


def _emulate(
    name: str,
    source: AssemblySource,
    request: Request,
    target: Target,
    as_bits: bool,
    tell: Callable[[str], None],
) -> dict[str, Any]:
    if target.backend.name not in EMULATING_BACKENDS:
        raise InputError(
            f"The emulator does not run on {target.backend.name}. "
            f"Use {', '.join(EMULATING_BACKENDS)}."
        )
    assembled = source.assemble(name, request)
    if not target.backend.encrypts:
        assembled = assembled.without_server()
    machine, trips = run_in_clear(assembled)
    if target.backend.encrypts:
        outcome = _run(prepare_source(name, source, request, target), target, tell)
        trips = outcome["operations"].get(ROUND_TRIP, 0)
    else:
        operations = {ROUND_TRIP: trips} if trips else {}
        outcome = {"program": name, "backend": "clear", "operations": operations}
        outcome |= final_state(machine)

    def line(place: str, value: int) -> str:
        return f"{place} = {value:0{assembled.listing.bits}b}" if as_bits else f"{place} = {value}"

    lines = [line(register, value) for register, value in outcome["registers"].items() if value]
    lines += [line(f"[{address}]", value) for address, value in outcome["memory"].items()]
    lines.append(f"NZCV = {''.join(map(str, outcome['flags'].values()))}")
    tell(f"{units.counted(machine.steps, 'instruction')}, {units.counted(trips, 'round trip')}.")
    return outcome | {"output": lines, "instructions": machine.steps, "round_trips": trips}


def _run(program: Program, target: Target, tell: Callable[[str], None]) -> dict[str, Any]:
    backend = target.backend
    limits = Limits.of(Host(), None)
    limits.require_threads(target.threads)
    limits.require_memory(Job(backend, [program], target.threads, Sampling()))
    tell(f"On {backend.name}: {program.parameters.describe()}.")
    for hazard in program.hazards:
        tell(f"HAZARD: {hazard}")
    assert backend.environment
    with beside_no_measurement(tell):
        Environment(backend.environment).build(tell)
        with start_worker(backend, program.plan, target.threads) as worker:
            worker.open(program.parameters)
            loaded = Loaded(program, new_case(program), Region(worker.load(program.plan)["case"]))
            worker.sample(loaded.region)
            check(worker, loaded)
    if not loaded.case.correct:
        if backend.is_scheduled:
            remedy = "Run it again, since a bootstrap fails by chance"
        elif backend.is_ckks:
            is_widest = program.parameters.scale_bits >= WIDEST_SCALE
            remedy = "Keep its values nearer to 1" if is_widest else "Raise scale_bits in --params"
        else:
            remedy = "Leave its noise more room with a larger --depth and --keep-levels"
        raise RunError(f"{backend.name} gave a wrong answer: {loaded.case.fault}. {remedy}.")
    return describe(program) | loaded.case.answer | {"backend": backend.name}
