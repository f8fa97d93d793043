"""Scripts written against an FHE library. They end in .py as kernels do, so --script names one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fhecast.errors import InputError
from fhecast.frontends.front_end import FrontEnd
from fhecast.options import PATH, SECONDS, TEXT, Kind, Option, Where

if TYPE_CHECKING:
    from fhecast.frontends.source import Source

_WITH_SCRIPT = Where.COSTING | Where.TUNE


def _as_words(_: str, arguments: Iterable[object]) -> tuple[str, ...]:
    if isinstance(arguments, str):
        raise InputError("args is one string. Give a list, with an item for each argument.")
    return tuple(map(str, arguments))


@dataclass(frozen=True, kw_only=True)
class ScriptOptions:
    args: Annotated[
        tuple[str, ...],
        Option(Kind(None, {}, _as_words), "The script's arguments.", _WITH_SCRIPT, "An argument"),
    ] = ()
    python: Annotated[
        str | None,
        # As text, since ./python is not python.
        Option(
            replace(PATH, typed_as=str, metavar="PATH"),
            "The Python to run the script with.",
            _WITH_SCRIPT,
        ),
    ] = None
    library: Annotated[
        str | None,
        Option(
            replace(TEXT, metavar="NAME"),
            "The library to follow, if a script's imports do not tell.",
            _WITH_SCRIPT,
        ),
    ] = None
    timeout: Annotated[
        float | None,
        Option(SECONDS, "Stop a script that takes more seconds than this.", _WITH_SCRIPT),
    ] = None


def _read(path: Path) -> "Source":
    from fhecast.frontends.scripts.source import Script

    return Script.read(path)


FRONT_END = FrontEnd("a script named with --script", (), _read, ScriptOptions)
