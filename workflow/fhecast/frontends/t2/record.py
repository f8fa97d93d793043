"""T2: a C-like language on encrypted integers and reals."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fhecast.frontends.front_end import BuiltIn, FrontEnd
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


def _built_in() -> Iterable["Source"]:
    from fhecast.frontends.t2.source import built_in

    return built_in().values()


FRONT_END = FrontEnd("T2 programs", (".t2",), _read, T2Options)
BUILT_IN = BuiltIn(_built_in)
