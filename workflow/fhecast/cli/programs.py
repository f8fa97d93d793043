"""The commands about one program: list, predict, measure, tune and exec."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from fhecast.api import programs as api
from fhecast.api.keywords import for_command_line
from fhecast.cli import options as o
from fhecast.cli.options import with_flags_of
from fhecast.cli.output import print_json, print_outcome, print_table
from fhecast.errors import RunError
from fhecast.frontends.front_end import front_ends
from fhecast.store.disk.paths import Workspace, as_run_name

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


def list_programs(json: o.Json = False) -> None:
    """List the built-in programs."""
    from fhecast.frontends.finding import built_in

    programs = [
        {"name": name, "backends": s.backends, "size": s.default_size, "summary": s.summary}
        for name, s in sorted(built_in().items())
    ]
    if json:
        print_json(programs)
    else:
        rows = [
            [str(entry[key] or "") for key in ("name", "size", "summary")] for entry in programs
        ]
        print_table([["Program", "Size", "What it is"], *rows])


@with_flags_of(_predict)
def predict(program: Words = None, *, json: o.Json = False, **options: Any) -> None:
    """Forecast a program's cost, without making any key."""
    _show(_predict, program, options, json)


@with_flags_of(_measure)
def measure(program: Words = None, *, json: o.Json = False, **options: Any) -> None:
    """Run a program under encryption, time it and check its answer."""
    measurement = _show(_measure, program, options, json)
    if any(each.correct is False for each in getattr(measurement, "ranking", [measurement])):
        raise RunError(f"{measurement.program} gave a wrong answer, so its timing is void.")


@with_flags_of(_tune)
def tune(program: Words = None, *, json: o.Json = False, **options: Any) -> None:
    """Find the fastest parameters, by forecast. Those that you give stay as they are."""
    if options["output"] is None:
        name = as_run_name(Path(options["script"] or (program or [""])[0]).name)
        options["output"] = Workspace.find(options["dir"]).runs / "tuned" / f"{name}.json"
    if _show(_tune, program, options, json).verified is False:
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
