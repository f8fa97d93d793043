"""The commands about one program: list, predict, measure, tune and exec."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fhecast.api import programs as api
from fhecast.api.keywords import for_command_line
from fhecast.cli import options as o
from fhecast.cli.options import with_flags_of
from fhecast.cli.output import print_json, print_outcome, print_table
from fhecast.errors import RunError
from fhecast.frontends.front_end import front_ends
from fhecast.store.disk.paths import Workspace, as_run_name

if TYPE_CHECKING:
    from fhecast.frontends.source import Source

_predict = for_command_line(api.predict)
_measure = for_command_line(api.measure)
_tune = for_command_line(api.tune)
_FILES = ", ".join(f"{each.noun} ({each.suffixes[0]})" for each in front_ends() if each.suffixes)
Words = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PROGRAM | --script FILE.py [-- ARGS]",
        help=f"A name from `list`, FILE.py:NAME, a script's arguments, or a file of {_FILES}.",
    ),
]


def list_programs(
    program: Annotated[
        str | None, typer.Argument(help="A file or a name, in place of all that are built in.")
    ] = None,
    json: o.Json = False,
) -> None:
    """List the built-in programs, or the kernels of a file with their arguments."""
    from fhecast.frontends.finding import built_in, find_sources

    with redirect_stdout(sys.stderr):
        sources = find_sources(program) if program else [s for _, s in sorted(built_in().items())]
    if json:
        print_json([_listed(source) for source in sources])
        return
    rows = [["Program", "Size", "Arguments", "What it is"]]
    for source in sources:
        arguments = "\n".join(each.describe() for each in source.declared_arguments.values())
        rows.append([source.name, str(source.default_size or ""), arguments, source.summary])
    has_arguments = any(source.declared_arguments for source in sources)
    print_table(rows if has_arguments else [row[:2] + row[3:] for row in rows])


def _listed(source: "Source") -> dict[str, Any]:
    return {
        "name": source.name,
        "backends": source.backends,
        "size": source.default_size,
        "arguments": [argument.summary() for argument in source.declared_arguments.values()],
        "summary": source.summary,
    }


@with_flags_of(_predict)
def predict(program: Words = None, *, json: o.Json = False, **options: Any) -> None:
    """Forecast a program's cost, without making any key."""
    if options["trace"] and _traces_to_standard_output(options["trace"]):
        with redirect_stdout(sys.stderr):
            _show(_predict, program, options, json)
    else:
        _show(_predict, program, options, json)


def _traces_to_standard_output(trace: Path) -> bool:
    from fhecast.api.tracing import trace_path
    from fhecast.store.disk.files import is_standard_output

    return is_standard_output(trace_path(trace))


@with_flags_of(_measure)
def measure(program: Words = None, *, json: o.Json = False, **options: Any) -> None:
    """Run a program under encryption, time it and check its answer."""
    measurement = _show(_measure, program, options, json)
    if any(each.correct is False for each in getattr(measurement, "ranking", [measurement])):
        raise RunError(f"{measurement.program} gave a wrong answer, so its timing is void.")


@with_flags_of(_tune)
def tune(program: Words = None, *, json: o.Json = False, **options: Any) -> None:
    """Find the fastest parameters, and rehearse them. Those that you give stay as they are."""
    if options["output"] is None:
        name = as_run_name(Path(options["script"] or (program or [""])[0]).name)
        options["output"] = Workspace.find(options["dir"]).runs / "tuned" / f"{name}.json"
    tuned = _show(_tune, program, options, json)
    if tuned.verified is False and tuned.precision_bits is None:
        raise RunError("The winner gave a wrong answer. Give a larger --depth.")
    if tuned.verified is False:
        raise RunError("The winner missed its precision. Ask for a few more --precision-bits.")


@with_flags_of(api.execute)
def exec_(
    program: Annotated[
        str, typer.Argument(help="A kernel on words, a .t2 or .s file, or such a built-in.")
    ],
    *,
    json: o.Json = False,
    **options: Any,
) -> None:
    """Run a word kernel, T2 or assembly once under encryption, and print its results."""
    results = api.execute(program, **options)
    if json:
        print_json(results)
    else:
        sys.stdout.writelines(f"{line}\n" for line in results["output"])


def _show(
    function: Callable[..., Any], words: list[str] | None, options: dict[str, Any], json: bool
) -> Any:
    program, *args = [None, *(words or [])] if options["script"] or not words else words
    # What a user's kernel prints is no part of the answer.
    with redirect_stdout(sys.stderr):
        outcome = function(program, **options, args=args)
    print_outcome(outcome, json)
    return outcome
