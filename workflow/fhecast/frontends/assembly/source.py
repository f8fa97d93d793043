"""An assembly file, with its inputs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fhecast.compiler.emulator.program import (
    Assembled,
    final_state,
    prepare_assembled,
    run_in_clear,
)
from fhecast.compiler.program import Program, Target
from fhecast.errors import InputError, suggestion
from fhecast.frontends.assembly.assembler import (
    REGISTER_NAMES,
    Assembler,
    fits,
    number_in,
    too_wide,
)
from fhecast.frontends.assembly.record import AssemblyOptions
from fhecast.frontends.source import Results, Run, Source
from fhecast.frontends.text import read_source, summary_of
from fhecast.ir.backend.defaults import USUAL
from fhecast.ir.listing import HIDDEN, MEMORY_BYTES, MOST_STEPS, REVEALED, WORD_SIZES, Listing
from fhecast.ir.operations import ROUND_TRIP
from fhecast.ir.schemes import GATES, LOOKUPS
from fhecast.ir.words import BINARY
from fhecast.libraries.registry import backends_for, having, in_the_clear
from fhecast.messages import tell
from fhecast.units import counted

_DEFAULT_BITS = 32


@dataclass(frozen=True, kw_only=True)
class AssemblySource(AssemblyOptions, Source):
    file: str
    text: str
    is_built_in: bool = False

    noun = "assembly"
    instead = "Leave it out, and give its inputs by --set."

    @classmethod
    def read(cls, path: Path, is_built_in: bool = False) -> "AssemblySource":
        name = f"{path.parent.name}/{path.stem}" if is_built_in else path.name
        text = path.read_text("utf-8") if is_built_in else read_source(path)
        return cls(name=name, file=path.name, text=text, is_built_in=is_built_in)

    def text_at(self, place: str) -> list[str]:
        return self.text.split("\n")

    @property
    def summary(self) -> str:
        return summary_of(self.text)

    @property
    def backends(self) -> list[str]:
        return [*having(ROUND_TRIP, GATES, LOOKUPS), in_the_clear().name]

    @property
    def usual_backend(self) -> str:
        return USUAL[GATES]

    @property
    def possible_backends(self) -> list[str]:
        """Code that does not branch runs on BFV and BGV too."""
        return backends_for(BINARY)

    def execute(self, target: Target, run: Run, as_bits: bool) -> Results:
        backend = target.backend
        if backend.name not in self.backends:
            raise InputError(
                f"The emulator does not run on {backend.name}. Use {', '.join(self.backends)}."
            )
        assembled = self.assemble() if backend.encrypts else self.assemble().without_server()
        machine, trips = run_in_clear(assembled)
        if backend.encrypts:
            results = run(self.prepare(target))
            trips = results["operations"].get(ROUND_TRIP, 0)
        else:
            results = {"operations": {ROUND_TRIP: trips} if trips else {}} | final_state(machine)
        tell(f"{counted(machine.steps, 'instruction')}, {counted(trips, 'round trip')}.")
        lines = _state_lines(results, f"0{assembled.listing.bits}b" if as_bits else "")
        return results | {"output": lines, "instructions": machine.steps, "round_trips": trips}

    def _prepare(self, target: Target) -> Program:
        return prepare_assembled(self.assemble(), self.request, target)

    def assemble(self) -> Assembled:
        if (bits := self.word_bits or _DEFAULT_BITS) not in WORD_SIZES:
            raise InputError(
                f"--word-bits is {bits}, and the emulator has 8, 16 or 32. Choose one."
            )
        assembler = Assembler(self.file, self.text, bits)
        inputs: dict[str | int, int] = {**assembler.data}  # type: ignore[dict-item]
        inputs |= dict(
            _input(setting, bits, f"{self.file}: @set") for _, setting in self._settings("set")
        )
        inputs |= dict(_input(setting, bits, "--set") for setting in self.inputs or ())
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
            branches=REVEALED if self.reveal_branches else HIDDEN,
            bound=self.loop_bound or general,
            labelled_bounds=() if self.loop_bound else tuple(bounds.items()),
        )
        is_synthetic = self.is_built_in and not self.inputs
        return Assembled(
            self.name, self.summary, listing, inputs, is_synthetic, self.adder, self.memory
        )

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


def _state_lines(state: Results, number_format: str) -> list[str]:
    places = {register: value for register, value in state["registers"].items() if value}
    places |= {f"[{address}]": value for address, value in state["memory"].items()}
    lines = [f"{place} = {value:{number_format}}" for place, value in places.items()]
    return [*lines, f"NZCV = {''.join(map(str, state['flags'].values()))}"]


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
