"""What a library's record says of its recorder, which observes the library inside any program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from fhecast.ir.recording import Calls

# The role and the name of each hooked function, by its number.
HookNames = Sequence[tuple[str, str]]


class Listing(NamedTuple):
    """What fits the recorder to one build."""

    include: str  # the text of build.inc
    hooks: HookNames


class RecorderRecipe(NamedTuple):
    files: Sequence[Path]  # all that the compiled recorder depends on; those in C are compiled
    gauge: Path  # the one of them that is a library of its own, and weighs what is alive
    compiler_options: Sequence[str]
    linker_options: Sequence[str]
    # Picks the library's shared objects from the files that a program loads.
    libraries_among: Callable[[Sequence[Path]], tuple[Path, ...]]
    # Takes those, and a function that runs one of binutils by name and returns what it prints.
    listing_for: Callable[[Sequence[Path], Callable[..., str]], Listing]
    # Takes one process's file, and whether it was timed.
    read_journal: Callable[[Path, HookNames, bool], list[Calls]]
