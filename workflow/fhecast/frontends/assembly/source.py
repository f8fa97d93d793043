"""An assembly file, with its inputs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fhecast.compiler.emulator.program import Assembled
from fhecast.errors import InputError, suggestion
from fhecast.frontends.assembly.assembler import (
    REGISTER_NAMES,
    Assembler,
    fits,
    number_in,
    too_wide,
)
from fhecast.frontends.python.finding import KERNELS
from fhecast.frontends.text import read_source, summary_of
from fhecast.ir.listing import HIDDEN, MEMORY_BYTES, MOST_STEPS, REVEALED, WORD_SIZES, Listing
from fhecast.ir.parameters import Request

SUFFIXES = (".s", ".asm")
_DEFAULT_BITS = 32


@dataclass(frozen=True)
class AssemblySource:
    file: str
    text: str
    is_built_in: bool = False

    @classmethod
    def read(cls, path: Path, is_built_in: bool = False) -> "AssemblySource":
        return cls(path.name, read_source(path), is_built_in)

    @property
    def summary(self) -> str:
        return summary_of(self.text)

    def assemble(self, name: str, request: Request) -> Assembled:
        for option in ("size", "data", "level", "plain_modulus"):
            if getattr(request, option) is not None:
                flag = option.replace("_", "-")
                raise InputError(f"--{flag} does not apply to assembly. Give its inputs by --set.")
        if (bits := request.word_bits or _DEFAULT_BITS) not in WORD_SIZES:
            raise InputError(
                f"--word-bits is {bits}, and the emulator has 8, 16 or 32. Choose one."
            )
        assembler = Assembler(self.file, self.text, bits)
        inputs: dict[str | int, int] = {**assembler.data}  # type: ignore[dict-item]
        inputs |= dict(
            _input(setting, bits, f"{self.file}: @set") for _, setting in self._settings("set")
        )
        inputs |= dict(_input(setting, bits, "--set") for setting in request.inputs or ())
        registers = sorted(int(key[1:]) for key in inputs if isinstance(key, str))
        addresses = sorted(key for key in inputs if isinstance(key, int))
        bounds = self._bounds(assembler.labels)
        general = bounds.pop(None, None)
        listing = Listing(
            self.file,
            bits,
            assembler.instructions,
            registers,
            addresses,
            branches=REVEALED if request.reveal_branches else HIDDEN,
            bound=request.loop_bound or general,
            labelled_bounds=() if request.loop_bound else tuple(bounds.items()),
        )
        is_synthetic = self.is_built_in and not request.inputs
        return Assembled(name, self.summary, listing, inputs, is_synthetic)

    def _settings(self, directive: str) -> Iterator[tuple[int, str]]:
        """The words of each comment `// @directive ...`, with their line."""
        for line, text in enumerate(self.text.split("\n"), 1):
            if found := re.match(rf"\s*//\s*@{directive}\s+(.*)", text):
                yield from ((line, setting) for setting in found[1].split())

    def _bounds(self, labels: dict[str, int]) -> dict[Any, int]:
        """By a labelled instruction, and under None for the other loops."""
        bounds = {}
        for line, setting in self._settings("bound"):
            label, _, text = setting.rpartition("=")
            origin, bound = f"{self.file}:{line}: @bound '{setting:.40}'", number_in(text)
            if bound is None or not 1 <= bound <= MOST_STEPS:
                raise InputError(
                    f"{origin} is not understood. Give from 1 to {MOST_STEPS:,} turns, as in "
                    "`// @bound 16`, or for the loop at one label `// @bound again=16`."
                )
            if label and label not in labels:
                raise InputError(f"{origin} names no label. {suggestion(label[:30], labels)}")
            bounds[labels.get(label)] = bound
        return bounds


@cache
def built_in() -> dict[str, AssemblySource]:
    paths = sorted(KERNELS.glob("*/*.s"))
    return {f"{p.parent.name}/{p.stem}": AssemblySource.read(p, True) for p in paths}


def _input(setting: str, bits: int, origin: str) -> tuple[str | int, int]:
    place, _, text = (part.strip().lower() for part in setting.partition("="))
    address, value = number_in(place.strip("[]")), number_in(text.removeprefix("#"))
    if value is None or (address is None and place not in REGISTER_NAMES):
        raise InputError(
            f"{origin} '{setting:.40}' is not understood. Give a register from r0 to r14 or an "
            "address, and a whole number, as in r0=5 or [8]=0xff."
        )
    if not fits(value, bits):
        raise InputError(f"{origin} {setting} {too_wide(value, bits)}")
    if address is not None and (not 0 <= address < MEMORY_BYTES or address % (bits // 8)):
        raise InputError(
            f"{origin} {setting} names an address out of range. Give a multiple of {bits // 8} "
            f"below {MEMORY_BYTES}."
        )
    return f"r{REGISTER_NAMES[place]}" if address is None else address, value
