"""What can be done with one program. Each function's options are those of its command.

The command line reads these signatures at every start, so the work is imported on use.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fhecast.api import options as o
from fhecast.api.bandwidth import BANDWIDTH, bytes_per_second
from fhecast.api.keywords import for_python
from fhecast.api.options import taking_program_options
from fhecast.api.speedups import SPEEDUP
from fhecast.errors import InputError
from fhecast.frontends.options import Values, checked, read_parameters, with_options
from fhecast.frontends.scripts import record as scripts
from fhecast.ir.backend.defaults import ALL_BACKENDS
from fhecast.ir.backend.record import Backend
from fhecast.ir.parameters import LOG_N, SECURITY
from fhecast.libraries.registry import backend_named
from fhecast.messages import tell
from fhecast.options import COUNT, PATH, SWITCH, TEXT, Option, Where, positive
from fhecast.store.disk.paths import Workspace
from fhecast.store.environments.releases import require_release_for, using_release

if TYPE_CHECKING:
    from fhecast.api.outcomes import Forecast, Measurement
    from fhecast.api.ranking import Ranking
    from fhecast.api.tuned import Tuning
    from fhecast.frontends.python.kernel import Kernel
    from fhecast.frontends.source import Results, Source
    from fhecast.store.calibration import Calibration

PathLike = str | os.PathLike[str]


@for_python
@taking_program_options(Where.COSTING)
def predict(
    program: "Kernel | PathLike | None" = None,
    *,
    script: Annotated[PathLike | None, o.SCRIPT] = None,
    backend: Annotated[str | None, o.BACKEND] = None,
    threads: Annotated[int | None, o.THREADS] = None,
    model: Annotated[str, Option(TEXT, "level-aware, or the paper's additive.")] = "level-aware",
    machine: Annotated["str | Calibration | None", o.MACHINE] = None,
    library_version: Annotated[str | None, o.LIBRARY_VERSION] = None,
    speedup: Annotated[Mapping[str, float] | None, SPEEDUP] = None,
    bandwidth: Annotated[str | None, BANDWIDTH] = None,
    trace: Annotated[
        PathLike | None, Option(PATH, "Write every step to this file, or to -, as JSON Lines.")
    ] = None,
    expand: Annotated[
        bool, Option(SWITCH, "In the trace, give each bootstrap and series as its steps.")
    ] = False,
    dir: Annotated[PathLike | None, o.DIR] = None,
    params: Annotated[PathLike | None, o.PARAMS] = None,
    **options: object,
) -> "Forecast | Ranking":
    """Forecast a kernel, a built-in program, a file or a script, without making any key.

    With backend="all", the libraries are ranked.
    """
    from fhecast.api.predicting import predict_source

    if expand and trace is None:
        raise InputError("--expand is for a trace. Name its file with --trace.")
    source, tracing = _source(program, script, params, options), None
    if trace is not None:
        from fhecast.api.tracing import Tracing, trace_path

        tracing = Tracing(trace_path(trace), expand)
        tracing.check(source, backend)

    def forecast(spec: Backend, count: int | None) -> "Forecast":
        made = predict_source(source, spec, count, model, machine, workspace, speedup, tracing)
        return made.over_link(bytes_per_second(bandwidth)) if bandwidth else made

    with using_release(library_version), Workspace.find(dir).in_use() as workspace:
        return _on(backend, source, threads, forecast)


@for_python
@taking_program_options(Where.COSTING)
def measure(
    program: "Kernel | PathLike | None" = None,
    *,
    script: Annotated[PathLike | None, o.SCRIPT] = None,
    backend: Annotated[str | None, o.BACKEND] = None,
    threads: Annotated[int | None, o.THREADS] = None,
    repeats: Annotated[int | None, o.REPEATS] = None,
    budget: Annotated[float | None, o.BUDGET] = None,
    events: Annotated[str | Iterable[str] | None, o.EVENTS] = None,
    cpus: Annotated[str | Iterable[int] | None, o.CPUS] = None,
    timeout: Annotated[float | None, o.TIMEOUT] = None,
    label: Annotated[str | None, o.LABEL] = None,
    bandwidth: Annotated[str | None, BANDWIDTH] = None,
    library_version: Annotated[str | None, o.LIBRARY_VERSION] = None,
    dir: Annotated[PathLike | None, o.DIR] = None,
    params: Annotated[PathLike | None, o.PARAMS] = None,
    **options: object,
) -> "Measurement | Ranking":
    """Run a program under encryption and check its answer. After a wrong one, `seconds` is None."""
    from fhecast.api.measuring import measure_source
    from fhecast.profiler.budget import by_default
    from fhecast.profiler.counters import DEFAULT_EVENTS, split_events
    from fhecast.profiler.host import parse_cpus
    from fhecast.store.storing import checked_label

    label = checked_label(label)
    counted = DEFAULT_EVENTS if events is None else split_events(_joined(events))
    sampling = by_default(repeats, budget, events=counted)
    pinned = None if cpus is None else parse_cpus(_joined(cpus))
    source = _source(program, script, params, options)

    def measurement(spec: Backend, count: int | None) -> "Measurement":
        if script is None:
            require_release_for(spec)
        made = measure_source(source, spec, count, sampling, pinned, timeout, workspace, label)
        return made.over_link(bytes_per_second(bandwidth)) if bandwidth else made

    with using_release(library_version), Workspace.find(dir).in_use() as workspace:
        return _on(backend, source, threads, measurement)


@for_python
@taking_program_options(Where.TUNE)
def tune(
    program: "Kernel | PathLike | None" = None,
    *,
    script: Annotated[PathLike | None, o.SCRIPT] = None,
    backend: Annotated[
        str | None, Option(TEXT, "One on CKKS, BFV or BGV. The default is the program's usual one.")
    ] = None,
    security: Annotated[int | str, SECURITY] = 128,
    precision_bits: Annotated[
        float, Option(positive(1e9), "No CKKS result may be off by more than 2^-BITS.")
    ] = 20,
    max_memory: Annotated[
        int | str | None, Option(TEXT, "Such as 8GB. The default is what this machine has.")
    ] = None,
    threads: Annotated[int | None, Option(COUNT, "OpenMP threads.")] = None,
    machine: Annotated["str | Calibration | None", o.MACHINE] = None,
    verify: Annotated[bool, Option(SWITCH, "Run the winner and check it.")] = False,
    output: Annotated[
        PathLike | None, Option(PATH, "Where to write the winner, for --params.")
    ] = None,
    dir: Annotated[PathLike | None, o.DIR] = None,
    params: Annotated[PathLike | None, o.PARAMS] = None,
    log_n: Annotated[int | None, Option(LOG_N, "log2 of the ring dimension.")] = None,
    **options: object,
) -> "Tuning":
    """Find the fastest parameters that meet the demands. Those that are given stay as they are."""
    from fhecast.api.tuning import parse_size, tune_program
    from fhecast.tuning.tunable import Demands
    from fhecast.tuning.tunables import require_tunable

    memory = None if max_memory is None else parse_size(max_memory)
    if script is not None:  # before its library refuses the demands as options
        require_tunable(_source(program, script, None, {"library": options.get("library")}))
    source = _source(program, script, params, options | {"security": security, "log_n": log_n})
    demands = Demands(source.request, precision_bits, memory, threads)
    with Workspace.find(dir).in_use() as workspace:
        return tune_program(source, backend, demands, machine, verify, output, workspace, tell)


@taking_program_options(Where.EXEC)
def execute(
    program: "Kernel | PathLike",
    *,
    backend: Annotated[str | None, o.ONE_BACKEND] = None,
    threads: Annotated[int | None, o.THREADS] = None,
    print_binary: Annotated[bool, Option(SWITCH, "Print encrypted words as their bits.")] = False,
    dir: Annotated[PathLike | None, o.DIR] = None,
    params: Annotated[PathLike | None, o.PARAMS] = None,
    **options: object,
) -> "Results":
    """Run a program once. `output` holds its lines, as they were decrypted."""
    from fhecast.api.executing import execute_source

    source = _source(program, None, params, options)
    with Workspace.find(dir).in_use():
        spec = backend_named(source.usual_backend if backend is None else backend)
        return execute_source(source, spec, threads, print_binary)


def _source(
    program: object, script: PathLike | None, params: PathLike | None, options: Values
) -> "Source":
    """Options beat the file of parameters, which beats the program's own."""
    from fhecast.frontends.finding import find_source

    values = (read_parameters(params) if params else {}) | checked(options)
    if (program is None) == (script is None):
        raise InputError("Name one program, or one script with --script.")
    found = find_source(program) if script is None else scripts.FRONT_END.read(Path(script))
    source = with_options(found, values)
    source.require_arguments()
    return source


def _on[One: ("Forecast", "Measurement")](
    backend: str | None,
    source: "Source",
    threads: int | None,
    outcome_on: Callable[[Backend, int | None], One],
) -> "One | Ranking":
    from fhecast.api.ranking import rank

    chosen = source.chosen_backends(backend)
    if backend != ALL_BACKENDS:
        return outcome_on(backend_named(chosen[0]), threads)
    return rank(list(chosen), lambda each: outcome_on(each, threads if each.is_parallel else None))


def _joined(values: object) -> str:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return ",".join(map(str, values))
    return str(values)
