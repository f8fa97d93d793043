"""`fc.predict`, `fc.measure` and `fc.tune`. Their options are those of the commands."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from fhecast.api.outcomes import Forecast, Measurement
from fhecast.api.predicting import predict_program
from fhecast.api.ranking import Ranking, rank
from fhecast.compiler.program import Target
from fhecast.errors import InputError
from fhecast.frontends.finding import (
    ProgramReference,
    as_settings,
    at_least_one,
    find_source,
    make_request,
    positive,
    thread_count,
)
from fhecast.frontends.preparing import Source, backends_of, chosen_backend, prepare_source
from fhecast.frontends.scripts.source import Script
from fhecast.ir.backend import ALL_BACKENDS, DEFAULT_BACKEND, BackendSpec, backend_spec
from fhecast.ir.parameters import Request
from fhecast.messages import tell
from fhecast.store.disk.paths import Workspace

if TYPE_CHECKING:
    from fhecast.tuning.outcome import Tuning

PathLike = str | os.PathLike[str]


def predict(
    program: ProgramReference | None = None,
    *,
    script: PathLike | None = None,
    args: Sequence[object] = (),
    python: PathLike | None = None,
    backend: str | None = None,
    log_n: int | None = None,
    depth: int | None = None,
    slots: int | None = None,
    security: int | str | None = None,
    params: PathLike | None = None,
    size: int | None = None,
    data: PathLike | None = None,
    level: int | None = None,
    bootstrap: bool = False,
    keep_levels: bool = False,
    word_bits: int | None = None,
    plain_modulus: int | None = None,
    inputs: Mapping[str | int, int] | Iterable[str] | None = None,
    adder: str | None = None,
    memory: str | None = None,
    loop_bound: int | None = None,
    reveal_branches: bool = False,
    threads: int | None = None,
    model: str = "level-aware",
    machine: str | None = None,
    timeout: float | None = None,
    dir: PathLike | None = None,
) -> Forecast | Ranking:
    """Forecast a kernel, a built-in program, a file or a script, without making any key.

    With backend="all", the libraries are ranked.
    """
    request = make_request(
        params,
        log_n=log_n,
        depth=depth,
        slots=slots,
        security=security,
        size=size,
        data=None if data is None else os.fspath(data),
        level=level,
        bootstrap=bootstrap,
        keep_levels=keep_levels,
        word_bits=word_bits,
        plain_modulus=plain_modulus,
        inputs=as_settings(inputs),
        adder=adder,
        memory=memory,
        loop_bound=loop_bound,
        reveal_branches=reveal_branches,
    )
    if own := _script(program, script, args, python, request, backend, timeout):
        from fhecast.api.scripts import predict_script

        return predict_script(own, _threads(threads), model, machine, Workspace.find(dir))
    name, source = find_source(program)

    def forecast(spec: BackendSpec, count: int | None) -> Forecast:
        with Workspace.find(dir).in_use() as workspace:
            target = Target(spec, thread_count(count, source), to_run=False)
            prepared = prepare_source(name, source, request, target)
        return predict_program(prepared, source, spec, count, model, machine, workspace)

    return _on(backend, source, request, threads, forecast)


def measure(
    program: ProgramReference | None = None,
    *,
    script: PathLike | None = None,
    args: Sequence[object] = (),
    python: PathLike | None = None,
    backend: str | None = None,
    log_n: int | None = None,
    depth: int | None = None,
    slots: int | None = None,
    security: int | str | None = None,
    params: PathLike | None = None,
    size: int | None = None,
    data: PathLike | None = None,
    level: int | None = None,
    bootstrap: bool = False,
    keep_levels: bool = False,
    word_bits: int | None = None,
    plain_modulus: int | None = None,
    inputs: Mapping[str | int, int] | Iterable[str] | None = None,
    adder: str | None = None,
    memory: str | None = None,
    loop_bound: int | None = None,
    reveal_branches: bool = False,
    threads: int | None = None,
    repeats: int = 5,
    events: str | Iterable[str] | None = None,
    cpus: str | Iterable[int] | None = None,
    timeout: float | None = None,
    label: str | None = None,
    dir: PathLike | None = None,
) -> Measurement | Ranking:
    """Run a program under encryption and check its answer. After a wrong one, `seconds` is None."""
    # Imported here to keep `predict` quick to start.
    from fhecast.api.measuring import measure_program
    from fhecast.profiler.counters import DEFAULT_EVENTS, split_events
    from fhecast.profiler.host import parse_cpus
    from fhecast.profiler.job import Job, Sampling
    from fhecast.store.storing import checked_label

    label = checked_label(label)
    sampling = Sampling(
        repeats=at_least_one("--repeats", repeats),
        events=DEFAULT_EVENTS if events is None else split_events(_joined(events)),
    )
    pinned = None if cpus is None else parse_cpus(_joined(cpus))
    request = make_request(
        params,
        log_n=log_n,
        depth=depth,
        slots=slots,
        security=security,
        size=size,
        data=None if data is None else os.fspath(data),
        level=level,
        bootstrap=bootstrap,
        keep_levels=keep_levels,
        word_bits=word_bits,
        plain_modulus=plain_modulus,
        inputs=as_settings(inputs),
        adder=adder,
        memory=memory,
        loop_bound=loop_bound,
        reveal_branches=reveal_branches,
    )
    limit = None if timeout is None else positive("--timeout", timeout)
    if own := _script(program, script, args, python, request, backend, None):
        from fhecast.api.scripts import measure_script

        return measure_script(
            own, _threads(threads), sampling, pinned, limit, Workspace.find(dir), tell, label
        )
    name, source = find_source(program)

    def measurement(spec: BackendSpec, count: int | None) -> Measurement:
        target = Target(spec, thread_count(count, source))
        with Workspace.find(dir).in_use() as workspace:
            prepared = prepare_source(name, source, request, target)
        job = Job(spec, [prepared], target.threads, sampling, pinned, limit)
        return measure_program(job, workspace, tell, label)

    return _on(backend, source, request, threads, measurement)


def tune(
    program: ProgramReference | None = None,
    *,
    script: PathLike | None = None,
    args: Sequence[object] = (),
    python: PathLike | None = None,
    backend: str = DEFAULT_BACKEND,
    security: int | str = 128,
    precision_bits: float = 20,
    max_memory: int | str | None = None,
    log_n: int | None = None,
    depth: int | None = None,
    slots: int | None = None,
    params: PathLike | None = None,
    size: int | None = None,
    data: PathLike | None = None,
    bootstrap: bool = False,
    threads: int | None = None,
    machine: str | None = None,
    timeout: float | None = None,
    verify: bool = False,
    output: PathLike | None = None,
    dir: PathLike | None = None,
) -> "Tuning":
    """Find the fastest parameters that meet the demands. Those that are given stay as they are."""
    from fhecast.tuning.choosing import Demands, parse_size, tune_program
    from fhecast.tuning.tunables import TunableKernel, TunableScript

    request = make_request(
        params,
        log_n=log_n,
        depth=depth,
        slots=slots,
        security=security,
        size=size,
        data=None if data is None else os.fspath(data),
        bootstrap=bootstrap,
    )
    demands = Demands(
        request,
        positive("--precision-bits", precision_bits),
        None if max_memory is None else parse_size(max_memory),
        None if threads is None else _threads(threads),
    )
    if backend_spec(backend).name != DEFAULT_BACKEND:
        raise InputError(f"The {backend} backend has no parameters to tune. Leave out --backend.")
    own = _script(program, script, args, python, request, backend, timeout)
    with Workspace.find(dir).in_use() as workspace:
        tunable = TunableScript(own) if own else TunableKernel(*find_source(program), request)
        return tune_program(tunable, demands, machine, verify, output, workspace, tell)


def _on[One: (Forecast, Measurement)](
    backend: str | None,
    source: Source,
    request: Request,
    threads: int | None,
    outcome_on: Callable[[BackendSpec, int | None], One],
) -> One | Ranking:
    if backend != ALL_BACKENDS:
        return outcome_on(chosen_backend(backend, source, request), threads)
    return rank(backends_of(source), lambda b: outcome_on(b, threads if b.is_parallel else None))


def _script(
    program: ProgramReference | None,
    script: PathLike | None,
    args: Sequence[object],
    python: PathLike | None,
    request: Request,
    backend: str | None,
    timeout: float | None,
) -> Script | None:
    if (program is None) == (script is None):
        raise InputError("Name one program, or one openfhe-python script with --script.")
    if script is None:
        if args or python:
            raise InputError("Arguments and --python are for a script. Name it with --script.")
        if timeout is not None:
            raise InputError("Here --timeout limits a script, and none is named. Leave it out.")
        return None
    if backend not in (None, DEFAULT_BACKEND):
        raise InputError("A script chooses its own library. Leave out --backend.")
    limit = None if timeout is None else positive("--timeout", timeout)
    return Script.of(script, args, python, request, limit)


def _threads(threads: int | None) -> int:
    return 1 if threads is None else at_least_one("--threads", threads)


def _joined(values: object) -> str:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return ",".join(map(str, values))
    return str(values)
