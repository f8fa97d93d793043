"""An assembled program, from which the server's plans are made. It holds no input's value."""

from __future__ import annotations

from typing import NamedTuple

from fhecast.errors import InputError

REGISTERS = 15
MEMORY_BYTES = 1 << 16
MOST_STEPS = 100_000
WORD_SIZES = (8, 16, 32)
RIPPLE, PREFIX = "ripple", "prefix"
BUFFER, FILE = "buffer", "file"
# What becomes of a branch on a secret. Only a run without encryption can simply follow it.
HIDDEN, REVEALED, FOLLOWED = "hidden", "revealed", "followed"
# Each with its opposite.
CONDITIONS = {"eq": "ne", "cs": "cc", "mi": "pl", "vs": "vc", "hi": "ls", "ge": "lt", "gt": "le"}


class Operand(NamedTuple):
    """A register or else a number, shifted by a register or else by so many places."""

    register: int | None = None
    number: int = 0
    shift: str | None = None  # lsl, lsr or asr
    by_register: int | None = None
    places: int = 0


class Instruction(NamedTuple):
    op: str
    line: int
    registers: tuple[int, ...] = ()  # in the order that they are written
    operand: Operand = Operand()  # the last operand, an address's offset, or a branch's target
    condition: str | None = None
    sets_flags: bool = False
    numbers: tuple[int, ...] = ()  # a bit field's place and width
    # Of an address: the sign of its offset, whether that applies first, and if the base is updated.
    sign: int = 1
    is_preindexed: bool = True
    writes_back: bool = False


class Listing(NamedTuple):
    file: str
    bits: int
    instructions: list[Instruction]
    secret_registers: list[int]
    data_addresses: list[int]  # the words of memory that the client fills
    adder: str = RIPPLE
    memory: str = BUFFER
    lanes: int = 1
    branches: str = HIDDEN
    bound: int | None = None  # on the turns of each loop that a secret can end
    labelled_bounds: tuple[tuple[int, int], ...] = ()  # an instruction, and its own loop's bound

    @property
    def hides_branches(self) -> bool:
        """False of code without a conditional branch, which runs alike in every mode."""
        return self.branches == HIDDEN and any(
            i.op == "b" and i.condition for i in self.instructions
        )

    def position(self, place: int) -> str:
        return f"{self.file}:{self.instructions[place].line}"

    def refusal(self, place: int, message: str) -> InputError:
        return InputError(f"{self.position(place)}: {message}")
