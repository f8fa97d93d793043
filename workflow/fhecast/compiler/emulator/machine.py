"""Runs instructions on words that it cannot read, by adding their work to a word circuit.

Every flag is written down, and nothing is computed yet: only what is read later becomes gates.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from fhecast.compiler.emulator.words import Words
from fhecast.ir.listing import (
    CONDITIONS,
    FOLLOWED,
    MEMORY_BYTES,
    MOST_STEPS,
    REGISTERS,
    Instruction,
    Listing,
    Operand,
)

_SHIFTS = {"lsl": "shift_left", "lsr": "shift_right", "asr": "shift_right_signed"}
# The operation, and whether the second operand is inverted first.
_LOGIC = {
    **dict.fromkeys(["and", "tst"], ("and", False)),
    **dict.fromkeys(["eor", "teq"], ("xor", False)),
    "orr": ("or", False),
    "orn": ("or", True),
    "bic": ("and", True),
}
# Whether it subtracts, whether its operands change places, and whether it takes the carry flag.
_SUMS = {
    **dict.fromkeys(["add", "cmn"], (False, False, False)),
    **dict.fromkeys(["sub", "cmp"], (True, False, False)),
    "adc": (False, False, True),
    "sbc": (True, False, True),
    "rsb": (True, True, False),
    "rsc": (True, True, True),
}
_TESTS = ("cmp", "cmn", "tst", "teq")
_OPPOSITES = {opposite: name for name, opposite in CONDITIONS.items()}


class Machine(Words):
    """It runs one path, and must be told the direction of each conditional branch.

    `inputs` are the client's values, by register name or address. The server has none.
    With `last_step` it ends early, after so many instructions.
    """

    def __init__(
        self,
        listing: Listing,
        inputs: Mapping[str | int, int] | None = None,
        last_step: int | None = None,
    ) -> None:
        super().__init__(listing.bits)
        self.listing = listing
        self._conditions: dict[tuple[object, ...], int] = {}  # by name, and the flags' words
        given = inputs or {}
        self.registers = [
            self._input(given.get(f"r{r}", 0), r not in listing.secret_registers)
            for r in range(REGISTERS)
        ]
        self.memory = {at: self._input(given.get(at, 0), False) for at in listing.data_addresses}
        self.stored = list(self.memory.values())  # every word that was ever in memory
        # Registers hold only ciphertexts, so even a public number moved to one is encrypted.
        self._moved = {
            place: self._input(each.operand.number, True)
            for place, each in enumerate(listing.instructions)
            if each.op in ("mov", "mvn") and each.operand.register is None
        }
        self.flags = dict.fromkeys("NZCV", self._constant(0))
        self.steps = self._counter = 0
        self._last_step = last_step
        self.asked: list[int] = []  # the word of each conditional branch so far

    def run_to_branch(self) -> int | None:
        """The word that the next conditional branch depends on, or None at the program's end."""
        while self._counter < len(self.listing.instructions) and self.steps != self._last_step:
            instruction = self._instruction
            self._count_step()
            if instruction.op == "b" and instruction.condition:
                word = self._condition(instruction.condition)[0]
                if self.listing.branches != FOLLOWED:
                    self.asked.append(word)
                    return word
                self.resolve(bool(self.values[word]))
            elif instruction.op == "b":
                self._counter = instruction.operand.number
            else:
                self._execute(instruction)
                self._counter += 1
        return None

    def resolve(self, is_set: bool) -> None:
        """Go on from the branch, given the value of the word that it depends on."""
        is_taken = is_set == (self._instruction.condition in CONDITIONS)
        self._counter = self._instruction.operand.number if is_taken else self._counter + 1

    def state(self) -> dict[str | int, int]:
        """The word in each register, each flag and each address that holds one."""
        registers = [(f"r{r}", word) for r, word in enumerate(self.registers)]
        return dict([*registers, *self.flags.items(), *sorted(self.memory.items())])

    def answer(self, held: Mapping[str | int, int]) -> dict[str, Any]:
        """What the values of `state()` mean."""
        return {
            "registers": {f"r{r}": held[f"r{r}"] for r in range(REGISTERS)},
            "flags": {name: held[name] for name in self.flags},
            "memory": {str(key): value for key, value in held.items() if isinstance(key, int)},
        }

    def _count_step(self) -> None:
        self.steps += 1
        self._source = self.listing.position(self._counter)
        if self.steps > MOST_STEPS:
            self._refuse_endless()

    @property
    def _instruction(self) -> Instruction:
        return self.listing.instructions[self._counter]

    def _execute(self, instruction: Instruction) -> None:
        op, sources = instruction.op, [self.registers[r] for r in instruction.registers]
        kind = "sum" if op in _SUMS else "logic" if op in (*_LOGIC, "mov", "mvn") else op
        execute: Callable[..., tuple[list[int], dict[str, int]]] = getattr(self, f"_do_{kind}")
        results, flags = execute(instruction, *sources)
        if instruction.sets_flags:
            flags = {"N": self._top(results[-1]), "Z": self._is_zero(*results)} | flags
        chosen = self._chooser(instruction)
        for register, word in (
            zip(instruction.registers, results, strict=False) if op not in _TESTS else ()
        ):
            self.registers[register] = chosen(word, self.registers[register])
        if instruction.sets_flags:
            self.flags |= {name: chosen(word, self.flags[name]) for name, word in flags.items()}

    def _chooser(self, instruction: Instruction) -> Callable[[int, int], int]:
        """A conditional instruction runs in any case, and its results are selected obliviously."""
        if instruction.condition is None:
            return lambda new, old: new
        word, is_plain = self._condition(instruction.condition)
        return lambda new, old: self._apply(
            "select", word, *((new, old) if is_plain else (old, new))
        )

    def _condition(self, name: str) -> tuple[int, bool]:
        """A word, and whether the condition holds when it is set or when it is clear."""
        base, (n, z, c, v), one = _OPPOSITES.get(name, name), self.flags.values(), self._constant(1)
        if (key := (base, n, z, c, v)) not in self._conditions:
            word = {"eq": z, "cs": c, "mi": n, "vs": v, "hi": c}.get(base)
            if word is None:
                word = self._apply("xor", self._apply("xor", n, v), one)
            if base in ("hi", "gt"):
                word = self._apply("and", word, self._apply("xor", z, one))
            self._conditions[key] = word
        return self._conditions[key], name == base

    def _do_sum(self, instruction: Instruction, *sources: int) -> tuple[list[int], dict[str, int]]:
        subtracts, is_reversed, takes_carry = _SUMS[instruction.op]
        x, y = (sources[-1], self._operand(instruction.operand))[:: -1 if is_reversed else 1]
        addend = self._inverted(y) if subtracts else y
        terms = x, addend, self.flags["C"] if takes_carry else self._constant(subtracts)
        total = self._apply("add_with_carry", *terms)
        if not instruction.sets_flags:
            return [total], {}
        signs = (self._apply("xor", total, term) for term in (x, addend))
        flags = {"C": self._apply("carry", *terms), "V": self._top(self._apply("and", *signs))}
        # Equality takes fewer gates than the difference, which a comparison does not keep.
        return [total], flags | (
            {"Z": self._apply("equal", x, y)} if instruction.op == "cmp" else {}
        )

    def _do_logic(
        self, instruction: Instruction, *sources: int
    ) -> tuple[list[int], dict[str, int]]:
        value = self._moved.get(self._counter)
        value = self._operand(instruction.operand) if value is None else value
        op, inverts = _LOGIC.get(instruction.op, ("", instruction.op == "mvn"))
        value = self._inverted(value) if inverts else value
        carry = self._shifted_out(instruction.operand) if instruction.sets_flags else {}
        return [self._apply(op, sources[-1], value) if op else value], carry

    def _do_mul(self, _: Instruction, *sources: int) -> tuple[list[int], dict[str, int]]:
        return [self._apply("mult", *sources[1:3])], {}

    def _do_mla(self, instruction: Instruction, *sources: int) -> tuple[list[int], dict[str, int]]:
        op = "add" if instruction.op == "mla" else "sub"
        return [self._apply(op, sources[3], self._apply("mult", *sources[1:3]))], {}

    def _do_umull(
        self, instruction: Instruction, *sources: int
    ) -> tuple[list[int], dict[str, int]]:
        kind = "_signed" * (instruction.op == "smull")
        return [self._apply(f"mult_{half}{kind}", *sources[2:]) for half in ("low", "high")], {}

    _do_mls, _do_smull = _do_mla, _do_umull

    def _do_udiv(self, _: Instruction, *sources: int) -> tuple[list[int], dict[str, int]]:
        quotient = self._apply("divide", *sources[1:])
        return [self._apply("select", self._is_zero(sources[2]), self._constant(0), quotient)], {}

    def _do_bfi(self, instruction: Instruction, *sources: int) -> tuple[list[int], dict[str, int]]:
        lowest, width = instruction.numbers
        field = ((1 << width) - 1) << lowest
        result = self._apply("and", sources[0], self._constant(~field))
        for source in sources[1:]:
            moved = self._apply("shift_left", source, self._constant(lowest))
            result = self._apply("or", result, self._apply("and", moved, self._constant(field)))
        return [result], {}

    _do_bfc = _do_bfi

    def _do_rbit(self, instruction: Instruction, *sources: int) -> tuple[list[int], dict[str, int]]:
        return [
            self._apply("reverse_bits" if instruction.op == "rbit" else "reverse_bytes", sources[1])
        ], {}

    _do_rev = _do_rbit

    def _do_nop(self, _: Instruction) -> tuple[list[int], dict[str, int]]:
        return [], {}

    def _do_ldr(self, instruction: Instruction, *sources: int) -> tuple[list[int], dict[str, int]]:
        address = self._address(instruction, sources[1:])
        return [self.memory.get(address, self._constant(0))], {}

    def _do_str(self, instruction: Instruction, *sources: int) -> tuple[list[int], dict[str, int]]:
        address = self._address(instruction, sources[1:])
        old = self.memory.get(address, self._constant(0))
        self._store(address, self._chooser(instruction)(sources[0], old))
        return [], {}

    def _store(self, address: int, word: int) -> None:
        self.memory[address] = word
        self.stored.append(word)

    def _address(self, instruction: Instruction, base: tuple[int, ...]) -> int:
        """It also updates the base, where the instruction says so."""
        address: int | None = instruction.operand.number
        if base:
            offset = self._operand(instruction.operand)
            moved = self._apply("add" if instruction.sign > 0 else "sub", base[0], offset)
            address = self._public[moved if instruction.is_preindexed else base[0]]
            if instruction.writes_back:
                self.registers[instruction.registers[1]] = self._chooser(instruction)(
                    moved, base[0]
                )
        if address is None:
            self._refuse(
                "this address depends on an encrypted input, or on the path that one chose, so the "
                "server cannot follow it. Visit every address, and choose with conditional "
                "instructions."
            )
        size = self.listing.bits // 8
        if not 0 <= address < MEMORY_BYTES or address % size:
            self._refuse(
                f"the address {address} is out of range. Give a multiple of {size} from 0 to "
                f"{MEMORY_BYTES - size}."
            )
        return address

    def _operand(self, operand: Operand) -> int:
        if operand.register is None:
            return self._constant(operand.number)
        word = self.registers[operand.register]
        return (
            self._apply(_SHIFTS[operand.shift], word, self._places(operand))
            if operand.shift
            else word
        )

    def _places(self, operand: Operand) -> int:
        if operand.by_register is None:
            return self._constant(operand.places)
        return self._apply("and", self.registers[operand.by_register], self._constant(255))

    def _shifted_out(self, operand: Operand) -> dict[str, int]:
        """The carry flag of a move or a bitwise operation, where it changes."""
        if operand.register is None:
            # ARM encodes a number above 255 by rotating it, and the carry is the last bit rotated.
            is_rotated = operand.number & self._mask > 255
            return {"C": self._top(self._constant(operand.number))} if is_rotated else {}
        if operand.shift is None:
            return {}
        places, one = self._places(operand), self._constant(1)
        word = self.registers[operand.register]
        nearly = self._apply(_SHIFTS[operand.shift], word, self._apply("sub", places, one))
        last = self._top(nearly) if operand.shift == "lsl" else self._apply("and", nearly, one)
        return {"C": self._apply("select", self._is_zero(places), self.flags["C"], last)}

    def _refuse_endless(self) -> NoReturn:
        self._refuse(
            f"the program is still running at the limit of {MOST_STEPS:,} instructions. "
            "Check that its loops end, and lower any large bound."
        )

    def _refuse(self, message: str) -> NoReturn:
        raise self.listing.refusal(self._counter, message)
