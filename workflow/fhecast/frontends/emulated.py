"""An assembly file, with its inputs."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fhecast.circuit.emulator.listing import MEMORY_BYTES, WORD_SIZES, Listing
from fhecast.circuit.emulator.program import Assembled
from fhecast.circuit.errors import InputError
from fhecast.circuit.parameters import Request
from fhecast.frontends.assembly import REGISTER_NAMES, Assembler, fits, number_in, too_wide
from fhecast.frontends.python import KERNELS
from fhecast.frontends.text import read_source, summary_of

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
        own = " ".join(re.findall(r"^\s*//\s*@set\s+(.*)", self.text, re.MULTILINE)).split()
        inputs: dict[str | int, int] = {**assembler.data}  # type: ignore[dict-item]
        inputs |= dict(_input(setting, bits, f"{self.file}: @set") for setting in own)
        inputs |= dict(_input(setting, bits, "--set") for setting in request.inputs or ())
        registers = sorted(int(key[1:]) for key in inputs if isinstance(key, str))
        addresses = sorted(key for key in inputs if isinstance(key, int))
        listing = Listing(self.file, bits, assembler.instructions, registers, addresses)
        is_synthetic = self.is_built_in and not request.inputs
        return Assembled(name, self.summary, listing, inputs, is_synthetic)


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
