"""Assembles ARM source, in the standard spelling or CryptoEmu's."""

import re
from collections.abc import Iterator
from typing import Any, NoReturn

from fhecast.errors import InputError, suggestion
from fhecast.ir.listing import CONDITIONS, MEMORY_BYTES, REGISTERS, WORD_SIZES, Instruction, Operand

# The operands: r is a register, o a register or a number with any shift, s a shift's amount, n a
# number, a an address and l a label. Where there is a ?, the first register may stand for two.
_FORMS = {
    **dict.fromkeys(["add", "adc", "sub", "sbc", "rsb", "rsc"], "r?ro"),
    **dict.fromkeys(["and", "orr", "eor", "orn", "bic"], "r?ro"),
    **dict.fromkeys(["mov", "mvn", "cmp", "cmn", "tst", "teq"], "ro"),
    **dict.fromkeys(["lsl", "lsr", "asr"], "r?rs"),
    **dict.fromkeys(["mul", "udiv"], "r?rr"),
    **dict.fromkeys(["mla", "mls", "umull", "smull"], "rrrr"),
    **dict.fromkeys(["rbit", "rev", "neg"], "rr"),
    **dict.fromkeys(["ldr", "str"], "ra"),
    "bfc": "rnn",
    "bfi": "rrnn",
    "adr": "rn",
    "b": "l",
    "nop": "",
}
_PAPERS = {
    "load": "ldr",
    "store": "str",
    "lls": "lsl",
    "lrs": "lsr",
    "ars": "asr",
    "or": "orr",
    "xor": "eor",
    "not": "mvn",
    "div": "udiv",
}
_TESTS = ("cmp", "cmn", "tst", "teq")
_WITHOUT_FLAGS = ("mls", "udiv", "rbit", "rev", "ldr", "str", "bfc", "bfi", "adr", "b", "nop")
_SHIFTS = ("lsl", "lsr", "asr")
_SUFFIXES = {name: name for pair in CONDITIONS.items() for name in pair}
_SUFFIXES |= {"hs": "cs", "lo": "cc", "al": "", "": ""}
_MNEMONICS = {
    spelt + ending: (op, bool(s) or op in _TESTS, condition or None)
    for spelt, op in ({op: op for op in _FORMS} | _PAPERS).items()
    for s in ("", "s")[: 1 + (op not in (*_WITHOUT_FLAGS, *_TESTS))]
    for suffix, condition in _SUFFIXES.items()
    for ending in (s + suffix, suffix + s, f"{s}_{suffix}" if suffix else s)
}
REGISTER_NAMES = {f"r{number}": number for number in range(REGISTERS)}
REGISTER_NAMES |= {"sb": 9, "sl": 10, "fp": 11, "ip": 12, "sp": 13, "lr": 14}
_IGNORED = {".text", ".data", ".bss", ".section", ".global", ".globl", ".syntax", ".arm", ".arch"}
_IGNORED |= {".cpu", ".align", ".balign", ".p2align", ".type", ".size", ".file", ".ltorg", ".end"}
_COMMENT = re.compile(r"/\*.*?\*/|(?:@|;|//)[^\n]*|^[ \t]*#[^\n]*", re.DOTALL | re.MULTILINE)
_LABEL = re.compile(r"\s*([A-Za-z_.$][\w.$]*)\s*:")
_TOKEN = re.compile(r"[\[\]!=]|#?\s*[-+]?\s*(?:'.'|[\w.$]+)|[^\s,]")
_WORD_DIRECTIVES = (".word", ".long", ".int")


def number_in(text: str) -> int | None:
    """Decimal, 0x or 0b, with any sign."""
    found = re.fullmatch(r"([-+]?)(?:([0-9]{1,20})|(0x[0-9a-f]{1,20}|0b[01]{1,70}))", text.lower())
    if found is None:
        return None
    return (int(found[2]) if found[2] else int(found[3], 0)) * (-1 if found[1] == "-" else 1)


def fits(value: int, bits: int) -> bool:
    return -(1 << (bits - 1)) <= value < 1 << bits


def too_wide(value: int, bits: int) -> str:
    """The end of a sentence about a value that does not fit."""
    wider = next((size for size in WORD_SIZES if fits(value, size)), None)
    remedy = f"Pass --word-bits {wider}" if wider else "No word holds it, so use a smaller one"
    return f"does not fit {bits} bits. {remedy}."


class Assembler:
    """Data lies in a memory of its own, from address 0, in the order of the file."""

    def __init__(self, file: str, text: str, bits: int) -> None:
        self._file, self._bits, self._line = file, bits, 0
        self.labels: dict[str, int] = {}  # of instructions
        self._symbols: dict[str, int] = {}  # addresses of data, and named numbers
        self._tokens: list[str] = []
        self._form = ""
        words: dict[int, tuple[int, str]] = {}
        statements = list(self._statements(text, words))
        self.data = {}
        for address, (self._line, word) in words.items():
            self.data[address] = self._word(word)
        self.instructions = []
        for self._line, mnemonic, self._tokens in statements:
            self.instructions.append(self._instruction(mnemonic))

    def _statements(
        self, text: str, words: dict[int, tuple[int, str]]
    ) -> Iterator[tuple[int, str, list[str]]]:
        """The first pass, which also finds the labels and the data."""
        count = address = 0
        waiting: list[str] = []
        code = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
        for self._line, line in enumerate(code.split("\n"), 1):
            place = 0
            while label := _LABEL.match(line, place):
                self._require_new(label[1], waiting)
                waiting.append(label[1])
                place = label.end()
            head, *rest = [re.sub(r"\s", "", t) for t in _TOKEN.findall(line[place:])] or [""]
            head = head.lower()
            if head in (".equ", ".set") and len(rest) == 2:
                self._require_new(rest[0], waiting)
                self._symbols[rest[0]] = self._number(rest[1])
            elif head in (*_WORD_DIRECTIVES, ".space", ".skip") and rest:
                self._symbols |= dict.fromkeys(waiting, address)
                address, waiting = self._reserve(head, rest, address, words), []
            elif head.startswith("."):
                if head not in _IGNORED:
                    self._refuse(
                        f"the directive {head:.30} is not understood. Use `.word VALUES`, "
                        "`.space BYTES` or `.equ NAME, NUMBER`."
                    )
                if head in (".data", ".bss", ".section"):
                    self.labels |= dict.fromkeys(waiting, count)
                    waiting = []
            elif head:
                self.labels |= dict.fromkeys(waiting, count)
                count, waiting = count + 1, []
                yield self._line, head, rest
        self.labels |= dict.fromkeys(waiting, count)

    def _reserve(
        self, head: str, rest: list[str], address: int, words: dict[int, tuple[int, str]]
    ) -> int:
        size, is_words = self._bits // 8, head in _WORD_DIRECTIVES
        end = address + size * (len(rest) if is_words else -(-self._number(rest[0]) // size))
        if not address <= end <= MEMORY_BYTES:
            self._refuse(f"this data does not fit the memory's {MEMORY_BYTES:,} bytes. Use less.")
        if is_words:
            words |= {address + size * i: (self._line, word) for i, word in enumerate(rest)}
        return end

    def _instruction(self, mnemonic: str) -> Instruction:
        if mnemonic not in _MNEMONICS:
            hint = suggestion(mnemonic[:30], [*_FORMS, *(f"b{name}" for name in _SUFFIXES)])
            hint = hint if hint.startswith("Did") else f"It has {', '.join(sorted(_FORMS))}."
            self._refuse(f"the emulator has no instruction '{mnemonic:.30}'. {hint}")
        op, sets_flags, condition = _MNEMONICS[mnemonic]
        self._form, tokens = f"{mnemonic} {_spelt(_FORMS[op])}", self._tokens
        written = [token for token in tokens if token.lower() not in _SHIFTS]
        count = len(tokens) - 2 * (len(tokens) - len(written))
        if op in ("mov", "mvn") and count == 3:
            # The paper's MOV R0 R0 42.
            self._register(tokens.pop(1))
        if "?" in _FORMS[op] and count == 2:
            tokens.insert(0, tokens[0])
        registers: list[int] = []
        numbers: list[int] = []
        fields: dict[str, Any] = {}
        for letter in _FORMS[op].replace("?", ""):
            if letter == "r":
                registers.append(self._register(self._next()))
            elif letter == "n":
                numbers.append(self._number(self._next()))
            elif letter == "s":
                op, fields["operand"] = "mov", self._shifted(registers.pop(), op)
            elif letter == "a" and self._takes("="):
                op, fields["operand"] = (
                    "mov" if op == "ldr" else self._misplaced("="),
                    self._operand(),
                )
            elif letter == "a":
                fields = self._address(registers)
            else:
                fields["operand"] = self._operand() if letter == "o" else self._target()
        if self._tokens:
            self._misplaced(self._tokens[0])
        if op == "adr":
            op, fields["operand"] = "mov", Operand(number=self._word(str(numbers.pop())))
        if op == "neg":
            op, fields["operand"] = "rsb", Operand()
        if numbers and not 0 <= numbers[0] < sum(numbers) <= self._bits:
            self._refuse(f"this bit field does not lie in a word of {self._bits} bits. Narrow it.")
        return Instruction(
            op,
            self._line,
            tuple(registers),
            condition=condition,
            sets_flags=sets_flags,
            numbers=tuple(numbers),
            **fields,
        )

    def _operand(self) -> Operand:
        token = self._next()
        if not self._is_register(token):
            return Operand(number=self._word(token))
        if self._tokens and self._tokens[0].lower() in _SHIFTS:
            return self._shifted(self._register(token), self._next().lower())
        return Operand(self._register(token))

    def _shifted(self, register: int, shift: str) -> Operand:
        token = self._next()
        if self._is_register(token):
            return Operand(register, shift=shift, by_register=self._register(token))
        if (places := self._number(token)) < 0:
            self._refuse(f"this shifts by {places}. Give a count of zero or more.")
        return Operand(register, shift=shift, places=min(places, 255))

    def _address(self, registers: list[int]) -> dict[str, Any]:
        is_bracketed = self._takes("[")
        if not self._is_register(token := self._next()):
            if is_bracketed and not self._takes("]"):
                self._misplaced(self._next())
            return {"operand": Operand(number=self._number(token))}
        registers.append(self._register(token))
        is_after = not is_bracketed or self._takes("]")
        sign, offset = 1, Operand()
        if has_offset := bool(self._tokens) and self._tokens[0] not in "]!":
            sign = (
                -1
                if self._tokens[0].startswith("-") and self._is_register(self._tokens[0][1:])
                else 1
            )
            self._tokens[0] = self._tokens[0][sign < 0 :]
            offset = self._operand()
        if not is_after and not self._takes("]"):
            self._misplaced(self._next())
        writes_back = self._takes("!") or (is_bracketed and is_after and has_offset)
        is_preindexed = not (is_bracketed and is_after)
        return {
            "operand": offset,
            "sign": sign,
            "is_preindexed": is_preindexed,
            "writes_back": writes_back,
        }

    def _target(self) -> Operand:
        name = self._next()
        return Operand(number=self._named(name, self.labels, "label of an instruction"))

    def _is_register(self, token: str) -> bool:
        """Or meant as one."""
        name = token.lower().removeprefix("+")
        return name in (*REGISTER_NAMES, "pc") or bool(re.fullmatch(r"r[0-9]+", name))

    def _register(self, token: str) -> int:
        name = token.lower().removeprefix("+")
        if name in ("pc", "r15"):
            self._refuse("the program counter is no encrypted register. Use a branch.")
        if name not in REGISTER_NAMES:
            self._refuse(f"'{token:.30}' is no register. Use r0 to r14, as in `{self._form}`.")
        return REGISTER_NAMES[name]

    def _word(self, token: str) -> int:
        if not fits(value := self._number(token), self._bits):
            self._refuse(f"{value} {too_wide(value, self._bits)}")
        return value

    def _number(self, token: str) -> int:
        text = token.removeprefix("#")
        if re.fullmatch("'.'", text):
            return ord(text[1])
        if (value := number_in(text)) is not None:
            return value
        sign = -1 if text.startswith("-") else 1
        return sign * self._named(text.lstrip("+-"), self._symbols, "number or label of data")

    def _named(self, name: str, known: dict[str, int], what: str) -> int:
        alike = [key for key in known if key == name] or [
            k for k in known if k.lower() == name.lower()
        ]
        if len(alike) != 1:
            hint = suggestion(name[:30], known)
            hint = hint if hint.startswith("Did") else "Check it, or define it."
            self._refuse(f"'{name:.30}' is no {what}. {hint}")
        return known[alike[0]]

    def _require_new(self, name: str, waiting: list[str]) -> None:
        if name in self.labels or name in self._symbols or name in waiting:
            self._refuse(f"'{name:.30}' is defined twice. Rename one of them.")

    def _next(self) -> str:
        if not self._tokens:
            self._refuse(f"an operand or a bracket is missing. Write `{self._form}`.")
        return self._tokens.pop(0)

    def _takes(self, token: str) -> bool:
        return self._tokens[:1] == [token] and bool(self._tokens.pop(0))

    def _misplaced(self, token: str) -> NoReturn:
        self._refuse(f"'{token:.30}' does not belong here. Write `{self._form}`.")

    def _refuse(self, message: str) -> NoReturn:
        raise InputError(f"{self._file}:{self._line}: {message}")


def _spelt(form: str) -> str:
    names = iter(["r0", "r1", "r2", "r3"])
    examples = {"o": "#1", "s": "#1", "n": "#4", "a": "[r1]", "l": "label"}
    return ", ".join(examples.get(letter) or next(names) for letter in form.replace("?", ""))
