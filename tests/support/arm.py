"""Random ARM programs, each as text and as A32 machine code, and ways to run them."""

import struct

from hypothesis import strategies as st

from fhecast.compiler.emulator.program import final_state, run_in_clear
from fhecast.frontends.assembly.source import AssemblySource
from fhecast.frontends.options import with_options

CONDITIONS = ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls"]
CONDITIONS += ["ge", "lt", "gt", "le", "al"]
OPCODES = ["and", "eor", "sub", "rsb", "add", "adc", "sbc", "rsc"]
OPCODES += ["tst", "teq", "cmp", "cmn", "orr", "mov", "bic", "mvn"]
SHIFTS = ["lsl", "lsr", "asr"]
REGISTERS, BASE, SCRATCH = 5, 8, 12
FUEL, MOST_BACKWARD = 6, 3
# A path may enter a loop in its middle, and leave it in the middle too.
ENOUGH_TURNS = MOST_BACKWARD + 2
EDGES = [0, 1, 2, 31, 32, 33, 255, 256, 257, 2**31 - 1, 2**31, 2**32 - 1]

registers = st.integers(0, REGISTERS - 1)
words = st.sampled_from(EDGES) | st.integers(0, 2**32 - 1)


def source(text):
    return AssemblySource(name="test", file="test.s", text=text)


def settings_of(values):
    return tuple(f"r{number}={value}" for number, value in enumerate(values)) or None


def assembled(text, values=(), **options):
    program = source(text) if isinstance(text, str) else text
    return with_options(program, {"inputs": settings_of(values)} | options).assemble()


def emulated(text, values=(), **options):
    """The final state, by a cleartext run of the one path that the inputs take."""
    return final_state(run_in_clear(assembled(text, values, **options).without_server())[0])


def obliviously(text, values=(), **options):
    """The final state, by a cleartext run of every path."""
    return final_state(run_in_clear(assembled(text, values, **options))[0])


@st.composite
def operands(draw, bits):
    m, kind = draw(registers), draw(st.integers(0, 2))
    form = draw(st.sampled_from(["register", "number", "shifted", "by register"]))
    if form == "number":
        byte, turn = draw(st.integers(0, 255)), draw(st.integers(0, 15)) * (bits == 32)
        value = (byte >> 2 * turn | byte << 32 - 2 * turn) % 2**32
        # An assembler rotates only a number that needs it.
        return f"#{value}", 1 << 25 | (turn << 8 | byte if value > 255 else value)
    if form == "shifted":
        places = draw(st.integers(1, 31 + (kind > 0)))
        return f"r{m}, {SHIFTS[kind]} #{places}", places % 32 << 7 | kind << 5 | m
    if form == "by register":
        s = draw(registers)
        return f"r{m}, {SHIFTS[kind]} r{s}", s << 8 | kind << 5 | 1 << 4 | m
    return f"r{m}", m


@st.composite
def instructions(draw, bits):
    """A mnemonic, its operands, and its code without the condition."""
    d, n, m, a = (draw(registers) for _ in range(4))
    flags = draw(st.booleans())
    s, high = "s" * flags, (d + 1) % REGISTERS
    text, code = draw(operands(bits))
    if draw(st.integers(0, 2)):
        op = draw(st.sampled_from(OPCODES))
        code |= OPCODES.index(op) << 21
        if op in ("tst", "teq", "cmp", "cmn"):
            return op, f"r{n}, {text}", [code | 1 << 20 | n << 16]
        code |= flags << 20 | d << 12
        if op == "mov" and ", " in text:
            value, shift, amount = text.replace(",", "").split()
            return shift + s, f"r{d}, {value}, {amount}", [code]
        if op in ("mov", "mvn"):
            return op + s, f"r{d}, {text}", [code]
        return op + s, f"r{d}, r{n}, {text}", [code | n << 16]
    low = draw(st.integers(0, bits - 1))
    top, offset = draw(st.integers(low, bits - 1)), 4 * draw(st.integers(0, 2))
    field, product = top << 16 | d << 12 | low << 7, flags << 20 | m << 8 | 0x90 | n
    # A32 has no ORN, so Unicorn runs it as two instructions.
    orn = [0x01E00000 | SCRATCH << 12 | m, 0x01800000 | flags << 20 | n << 16 | d << 12 | SCRATCH]
    others = [
        ("orn" + s, f"r{d}, r{n}, r{m}", orn),
        ("mul" + s, f"r{d}, r{n}, r{m}", [product | d << 16]),
        ("mla" + s, f"r{d}, r{n}, r{m}, r{a}", [1 << 21 | product | d << 16 | a << 12]),
        ("mls", f"r{d}, r{n}, r{m}, r{a}", [0x600090 | d << 16 | a << 12 | m << 8 | n]),
        ("umull" + s, f"r{d}, r{high}, r{n}, r{m}", [4 << 21 | product | high << 16 | d << 12]),
        ("smull" + s, f"r{d}, r{high}, r{n}, r{m}", [6 << 21 | product | high << 16 | d << 12]),
        ("udiv", f"r{d}, r{n}, r{m}", [0x0730F010 | d << 16 | m << 8 | n]),
        ("bfc", f"r{d}, #{low}, #{top - low + 1}", [0x07C0001F | field]),
        ("bfi", f"r{d}, r{n}, #{low}, #{top - low + 1}", [0x07C00010 | field | n]),
        ("rbit", f"r{d}, r{m}", [0x06FF0F30 | d << 12 | m]),
        ("rev", f"r{d}, r{m}", [0x06BF0F30 | d << 12 | m]),
        ("str", f"r{d}, [r{BASE}, #{offset}]", [0x05800000 | BASE << 16 | d << 12 | offset]),
        ("ldr", f"r{d}, [r{BASE}, #{offset}]", [0x05900000 | BASE << 16 | d << 12 | offset]),
    ]
    return draw(st.sampled_from(others))


@st.composite
def programs(draw, bits=32, most=10):
    """Some instructions are conditional, and some are skipped by a conditional branch."""
    lines, code = [], []
    for number in range(draw(st.integers(1, most))):
        mnemonic, text, encoded = draw(instructions(bits))
        way, condition = draw(st.integers(0, 3)), draw(st.sampled_from(CONDITIONS))
        own = condition if way == 2 else "al"
        if way == 3:
            lines.append(f"b{condition} after{number}")
            code.append(CONDITIONS.index(condition) << 28 | 0xA << 24 | len(encoded) - 1)
        lines += [f"{mnemonic}{own.removesuffix('al')} {text}", f"after{number}:"]
        code += [CONDITIONS.index(own) << 28 | word for word in encoded]
    values = [draw(words) % 2**bits for _ in range(REGISTERS)]
    return "\n".join(lines), struct.pack(f"<{len(code)}I", *code), values


@st.composite
def tangles(draw, bits=32, most=6):
    """Blocks that branch to any other. Each backward branch uses up fuel, so that it ends."""
    count, always = draw(st.integers(2, most)), CONDITIONS.index("al") << 28
    secret_fuel = f"and r{FUEL}, r0, #{MOST_BACKWARD}", 0x02000000
    fuel, encoded = draw(
        st.sampled_from([secret_fuel, (f"mov r{FUEL}, #{MOST_BACKWARD}", 0x03A00000)])
    )
    lines, code, starts, jumps = [fuel], [always | encoded | FUEL << 12 | MOST_BACKWARD], [], {}

    def branch(condition, target):
        lines.append(f"b{condition} block{target}")
        jumps[len(code)] = target
        code.append(CONDITIONS.index(condition) << 28 | 0xA << 24)

    for block in range(count):
        lines.append(f"block{block}:")
        starts.append(len(code))
        for mnemonic, text, encoded in draw(st.lists(instructions(bits), min_size=1, max_size=2)):
            condition = draw(st.sampled_from(CONDITIONS)) if draw(st.booleans()) else "al"
            lines.append(f"{mnemonic}{condition} {text}")
            code += [CONDITIONS.index(condition) << 28 | word for word in encoded]
        target, (n, m) = draw(st.integers(0, count)), (draw(registers), draw(registers))
        if target <= block:
            lines.append(f"subs r{FUEL}, #1")
            code.append(always | 0x02500001 | FUEL << 16 | FUEL << 12)
            branch("mi", count)
        if draw(st.integers(0, 3)):
            lines.append(f"cmp r{n}, r{m}")
            code.append(always | 0x01500000 | n << 16 | m)
        branch(draw(st.sampled_from([*CONDITIONS, "al", "al"])), target)
    starts.append(len(code))
    for place, target in jumps.items():
        code[place] |= (starts[target] - place - 2) % (1 << 24)
    values = [draw(words) % 2**bits for _ in range(REGISTERS)]
    return "\n".join([*lines, f"block{count}:"]), struct.pack(f"<{len(code)}I", *code), values
