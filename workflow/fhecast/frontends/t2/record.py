"""T2: a C-like language on encrypted integers and reals."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fhecast.frontends.front_end import FrontEnd
from fhecast.frontends.options import Size, WordBits

if TYPE_CHECKING:
    from fhecast.frontends.source import Source


@dataclass(frozen=True, kw_only=True)
class T2Options:
    size: Size = None
    word_bits: WordBits = None


def _read(path: Path) -> "Source":
    from fhecast.frontends.t2.source import T2Source

    return T2Source.read(path)


def _built_in(file: Path) -> Iterable["Source"]:
    from fhecast.frontends.t2.source import T2Source

    return [T2Source.read(file, file.parent.name)]


FRONT_END = FrontEnd("T2 programs", (".t2",), _read, T2Options, built_in=_built_in)
