"""The API's options as flags, and the options that only the command line has."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Optional

import typer

from fhecast.api import options as shared
from fhecast.options import Option

Command = Callable[..., None]


def as_flag(option: Option, *spellings: str) -> object:
    return typer.Option(*spellings, help=option.help, metavar=option.kind.metavar)


def with_flags_of(function: Callable[..., object]) -> Callable[[Command], Command]:
    """Gives a command `(program, json, **options)` a flag for each option of an API function."""

    def decorate(command: Command) -> Command:
        options = shared.OPTIONS_OF[function].values()
        program, json, _ = inspect.signature(command).parameters.values()
        flags = [_parameter(option) for option in options if option.kind.typed_as]
        vars(command)["__signature__"] = inspect.Signature([program, *flags, json])
        return command

    return decorate


def _parameter(option: Option) -> inspect.Parameter:
    typed_as = option.kind.typed_as
    if typed_as is str and option.default is not None:
        option = replace(option, default=str(option.default))
    annotation = Annotated[Optional[typed_as], as_flag(option, option.spelling)]  # type: ignore[valid-type]  # noqa: UP045
    return shared.keyword(option, annotation)


Events = Annotated[str | None, as_flag(shared.EVENTS)]
Cpus = Annotated[str | None, as_flag(shared.CPUS)]
LibraryVersion = Annotated[str | None, as_flag(shared.LIBRARY_VERSION)]
Timeout = Annotated[float | None, as_flag(shared.TIMEOUT)]
Rounds = Annotated[int | None, as_flag(shared.REPEATS)]
Budget = Annotated[float | None, as_flag(shared.BUDGET)]
Label = Annotated[str | None, as_flag(shared.LABEL)]
Dir = Annotated[Path | None, as_flag(shared.DIR, "--dir")]

Repeats = Annotated[int | None, typer.Option(help="Timed rounds, in place of the preset's.")]
Preset = Annotated[
    str, typer.Option(help="probe, smoke, quick, paper, reference, or your own YAML file.")
]
Name = Annotated[str | None, typer.Option(help="The run's folder in data/runs.")]
Replace = Annotated[
    bool, typer.Option("--replace", help="Replace results of this name that had other settings.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
SnakemakeArguments = Annotated[
    list[str] | None, typer.Argument(metavar="[-- SNAKEMAKE ARGS]", help="Passed on to Snakemake.")
]
