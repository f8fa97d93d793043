"""Assembly for the emulated processor."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fhecast.frontends.front_end import FrontEnd
from fhecast.frontends.options import WordBits
from fhecast.ir.listing import BUFFER, FILE, MOST_STEPS, PREFIX, RIPPLE
from fhecast.options import SWITCH, Kind, Option, Where, one_of, whole

if TYPE_CHECKING:
    from fhecast.frontends.source import Source


def _as_settings(_: str, inputs: Mapping[str | int, int] | Iterable[str]) -> tuple[str, ...] | None:
    """Texts such as r0=5, from a mapping or from lists of them."""
    if isinstance(inputs, Mapping):
        return tuple(f"{place}={value}" for place, value in inputs.items()) or None
    texts = [inputs] if isinstance(inputs, str) else inputs
    return tuple(part for text in texts for part in str(text).split(",")) or None


_SETTINGS = Kind(
    list[str],
    {
        "type": "object",
        "additionalProperties": {"type": "integer", "description": "Give a whole number."},
        "description": "Give assembly's inputs, such as {r0: 5}.",
    },
    _as_settings,
    metavar="r0=5",
)


@dataclass(frozen=True, kw_only=True)
class AssemblyOptions:
    word_bits: WordBits = None
    inputs: Annotated[
        tuple[str, ...] | None,
        Option(
            _SETTINGS,
            "Assembly's encrypted input: a register, or [ADDRESS].",
            Where.RUNS | Where.ENTRY,
            flag="--set",
            is_private=True,
        ),
    ] = None
    adder: Annotated[
        str | None,
        Option(
            one_of(RIPPLE, PREFIX),
            "By default, the faster on these threads.",
            Where.RUNS | Where.ENTRY,
        ),
    ] = None
    memory: Annotated[
        str | None, Option(one_of(BUFFER, FILE), "Where assembly's memory lies.", Where.RUNS)
    ] = None
    loop_bound: Annotated[
        int | None,
        Option(
            whole(1, MOST_STEPS),
            "The most turns of each loop in assembly that depends on an input.",
            Where.RUNS | Where.AXIS,
        ),
    ] = None
    reveal_branches: Annotated[
        bool,
        Option(
            SWITCH, "Tell assembly's server which way each branch goes.", Where.RUNS | Where.AXIS
        ),
    ] = False


def _read(path: Path) -> "Source":
    from fhecast.frontends.assembly.source import AssemblySource

    return AssemblySource.read(path)


def _built_in(file: Path) -> Iterable["Source"]:
    from fhecast.frontends.assembly.source import AssemblySource

    return [AssemblySource.read(file, is_built_in=True)]


FRONT_END = FrontEnd("assembly", (".s", ".asm"), _read, AssemblyOptions, built_in=_built_in)
