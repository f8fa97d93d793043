"""Runs a T2 program once, for what it prints."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fhecast.assets.environments import Environment
from fhecast.circuit.errors import InputError, RunError
from fhecast.circuit.parameters import Request
from fhecast.circuit.program import Target
from fhecast.circuit.words import clear
from fhecast.circuit.words.graph import BINARY
from fhecast.frontends.t2.source import T2Source
from fhecast.measure.host import Host
from fhecast.measure.job import Job, Sampling
from fhecast.measure.lock import beside_no_measurement
from fhecast.measure.process import Region, Worker
from fhecast.measure.sampler import Loaded, check, new_case
from fhecast.studies.admission import Limits
from fhecast.studies.preparing import Source, prepare_source
from fhecast.studies.programs import describe


def execute(
    name: str,
    source: Source,
    request: Request,
    target: Target,
    as_bits: bool,
    tell: Callable[[str], None],
) -> dict[str, Any]:
    """`output` holds its lines, as they were decrypted."""
    if not isinstance(source, T2Source):
        raise InputError(f"{name} is no T2 program, so it prints nothing. Use `measure`.")
    compiled, backend = source.compile(name, source.with_defaults(request)), target.backend
    if as_bits and compiled.circuit.domain.kind != BINARY:
        raise InputError("--print-binary is for binary words. Pass --word-bits too.")
    if not backend.encrypts or not compiled.circuit.outputs:
        lines = clear.printed_lines(compiled.circuit, compiled.values, as_bits)
        return {"program": name, "backend": backend.name, "output": lines, "operations": {}}

    program = prepare_source(name, source, request, target, as_bits)
    limits = Limits.of(Host(), None)
    limits.require_threads(target.threads)
    limits.require_memory(Job(backend, [program], target.threads, Sampling()))
    if program.parameters.secure_bits is None:
        tell(f"These parameters are insecure: {program.parameters.describe()}.")
    assert backend.environment
    with beside_no_measurement(tell):
        Environment(backend.environment).build(tell)
        with Worker(backend, target.threads) as worker:
            worker.open(program.parameters)
            loaded = Loaded(program, new_case(program), Region(0))
            loaded = replace(loaded, region=Region(worker.load(program.plan)["case"]))
            seconds = worker.sample(loaded.region)["seconds"]
            check(worker, loaded)
    if not loaded.case.correct:
        raise RunError(
            f"{backend.name} gave a wrong answer: {loaded.case.fault}. Run it again with a larger "
            "--depth, or with more precision in --params."
        )
    return describe(program) | loaded.case.answer | {"backend": backend.name, "seconds": seconds}
