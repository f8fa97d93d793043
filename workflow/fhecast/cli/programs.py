"""The commands about one program: list, predict, measure and tune."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

import fhecast
from fhecast.cli import options as o
from fhecast.cli.output import print_json, print_outcome, print_table
from fhecast.ir.backend import DEFAULT_BACKEND
from fhecast.store.disk.paths import Workspace, as_run_name


def list_programs(json: o.Json = False) -> None:
    """List the built-in programs."""
    from fhecast.frontends.finding import built_in
    from fhecast.frontends.preparing import backends_of

    programs = [
        {
            "name": name,
            "backends": backends_of(source),
            "size": getattr(source, "size", None),
            "summary": source.summary,
        }
        for name, source in sorted(built_in().items())
    ]
    if json:
        print_json(programs)
    else:
        rows = [
            [str(entry[key] or "") for key in ("name", "size", "summary")] for entry in programs
        ]
        print_table([["Program", "Size", "What it is"], *rows])


def predict(
    program: o.Program = None,
    script: o.Script = None,
    python: o.Python = None,
    backend: o.Backend = None,
    log_n: o.LogN = None,
    depth: o.Depth = None,
    slots: o.Slots = None,
    security: o.Security = None,
    params: o.Params = None,
    size: o.Size = None,
    data: o.Data = None,
    level: o.Level = None,
    bootstrap: o.Bootstrap = False,
    keep_levels: o.KeepLevels = False,
    word_bits: o.WordBits = None,
    plain_modulus: o.PlainModulus = None,
    inputs: o.Inputs = None,
    adder: o.Adder = None,
    memory: o.Memory = None,
    loop_bound: o.LoopBound = None,
    reveal_branches: o.RevealBranches = False,
    threads: o.Threads = None,
    model: Annotated[
        str, typer.Option(help="level-aware, or the paper's additive.")
    ] = "level-aware",
    machine: o.Machine = None,
    timeout: o.ScriptTimeout = None,
    dir: o.Dir = None,
    json: o.Json = False,
) -> None:
    """Forecast a program's cost, without making any key."""
    options = {name: value for name, value in locals().items() if name != "json"}
    _show(fhecast.predict, options, json)


def measure(
    program: o.Program = None,
    script: o.Script = None,
    python: o.Python = None,
    backend: o.Backend = None,
    log_n: o.LogN = None,
    depth: o.Depth = None,
    slots: o.Slots = None,
    security: o.Security = None,
    params: o.Params = None,
    size: o.Size = None,
    data: o.Data = None,
    level: o.Level = None,
    bootstrap: o.Bootstrap = False,
    keep_levels: o.KeepLevels = False,
    word_bits: o.WordBits = None,
    plain_modulus: o.PlainModulus = None,
    inputs: o.Inputs = None,
    adder: o.Adder = None,
    memory: o.Memory = None,
    loop_bound: o.LoopBound = None,
    reveal_branches: o.RevealBranches = False,
    threads: o.Threads = None,
    repeats: Annotated[int, typer.Option(help="Timed rounds.")] = 5,
    events: o.Events = None,
    cpus: o.Cpus = None,
    timeout: o.Timeout = None,
    label: Annotated[str | None, typer.Option(help="The name to store it under.")] = None,
    dir: o.Dir = None,
    json: o.Json = False,
) -> None:
    """Run a program under encryption, time it and check its answer."""
    options = {name: value for name, value in locals().items() if name != "json"}
    measurement = _show(fhecast.measure, options, json)
    if any(each.correct is False for each in getattr(measurement, "ranking", [measurement])):
        raise fhecast.RunError(f"{measurement.program} gave a wrong answer, so its timing is void.")


def tune(
    program: o.Program = None,
    script: o.Script = None,
    python: o.Python = None,
    backend: Annotated[str, typer.Option(help="Only openfhe-ckks is tuned.")] = DEFAULT_BACKEND,
    security: o.Security = "128",
    precision_bits: Annotated[
        float, typer.Option(help="No result may be off by more than 2^-BITS.")
    ] = 20,
    max_memory: Annotated[
        str | None, typer.Option(help="Such as 8GB. The default is what this machine has.")
    ] = None,
    log_n: Annotated[int | None, typer.Option(help="log2 of the ring dimension.")] = None,
    depth: o.Depth = None,
    slots: o.Slots = None,
    params: o.Params = None,
    size: o.Size = None,
    data: o.Data = None,
    bootstrap: o.Bootstrap = False,
    threads: Annotated[int | None, typer.Option(help="OpenMP threads.")] = None,
    machine: o.Machine = None,
    timeout: o.ScriptTimeout = None,
    verify: Annotated[bool, typer.Option("--verify", help="Run the winner and check it.")] = False,
    output: Annotated[
        Path | None, typer.Option(help="Where to write the winner, for --params.")
    ] = None,
    dir: o.Dir = None,
    json: o.Json = False,
) -> None:
    """Find the fastest parameters, by forecast. Those that you give stay as they are."""
    options = {name: value for name, value in locals().items() if name != "json"}
    options["output"] = (
        output
        or Workspace.find(dir).runs
        / "tuned"
        / f"{as_run_name(Path(script or (program or [''])[0]).name)}.json"
    )
    if _show(fhecast.tune, options, json).verified is False:
        raise fhecast.RunError(
            "The winner missed its precision. Ask for a few more --precision-bits."
        )


def _show(function: Callable[..., Any], options: dict[str, Any], json: bool) -> Any:
    words = options.pop("program") or []
    if words and not options["script"]:
        options["program"], *words = words
    # What a user's kernel prints is no part of the answer.
    with redirect_stdout(sys.stderr):
        outcome = function(**options, args=words)
    print_outcome(outcome, json)
    return outcome
