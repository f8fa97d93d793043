"""T2's values against Python's own, with plain operands on either side and at the types' edges."""

import math
import operator
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fhecast.errors import InputError, UnsupportedError
from fhecast.frontends.finding import built_in
from support.t2 import calls, prepared, printed, run_in_clear

SHARED = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&&": lambda x, y: bool(x and y),
    "||": lambda x, y: bool(x or y),
}
ON_WORDS = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "/": operator.floordiv,
    "%": operator.mod,
    "<<": lambda x, y: x << min(y, 99),
    ">>": operator.rshift,
    ">>>": operator.rshift,
}
BOOTSTRAPPED = ["openfhe-gates", "concrete"]
# Which of the two operands are encrypted.
SIDES = st.sampled_from([(True, True), (True, False), (False, True)])


def near(*edges):
    return st.sampled_from([edge + step for edge in edges for step in (-1, 0, 1)])


def program_of(symbol, x, y, sides):
    left, right = (
        n if secret else f"({v})" for n, v, secret in zip("ab", (x, y), sides, strict=True)
    )
    return f"EncInt a, b; a = {x}; b = {y}; print({left} {symbol} {right});"


INTEGERS = near(0, 256, -256, 2**15, -(2**15), 65537, 2**30, -(2**30)) | st.integers(-300, 300)


@pytest.mark.parametrize("symbol", SHARED)
@settings(max_examples=15)
@given(INTEGERS, INTEGERS, SIDES, st.sampled_from(BOOTSTRAPPED))
def test_integers_never_wrap(symbol, x, y, sides, backend):
    body, right = program_of(symbol, x, y, sides), [str(int(SHARED[symbol](x, y)))]
    assert printed(body) == right
    assert run_in_clear(prepared(body, backend)) == right


@pytest.mark.parametrize("symbol", SHARED)
@settings(max_examples=15)
@given(st.data(), SIDES)
def test_the_chosen_prime_holds_the_values_or_the_line_is_named(symbol, data, sides):
    # Ordering takes a polynomial with half as many terms as the prime.
    values = near(0, 64, -64, 2**19) if symbol[0] in "<>" else INTEGERS
    x, y = data.draw(values), data.draw(values)
    body, right = program_of(symbol, x, y, sides), int(SHARED[symbol](x, y))
    if max(abs(x), abs(y), abs(right)) < (2**16 if symbol[0] in "<>" else 2**29):
        assert run_in_clear(prepared(body, "openfhe-bgv", security="none")) == [str(right)]
    elif abs(right) >= 2**31 or symbol[0] in "<>":
        with pytest.raises(UnsupportedError, match=r"test\.t2:2 on, its values need a prime"):
            prepared(body, "openfhe-bgv")


@pytest.mark.parametrize("symbol", SHARED | ON_WORDS)
@settings(max_examples=25)
@given(st.sampled_from([1, 2, 5, 8, 64]), SIDES, st.sampled_from(BOOTSTRAPPED), st.data())
def test_a_word_meets_a_plain_operand_at_its_full_value(symbol, bits, sides, backend, data):
    top = 2**bits
    values = near(1, bits, top // 2, top, top + 5, 3 * top).map(lambda v: min(v, 2**64 - 1))
    x, y = (data.draw(values) % (top if secret else 2**64) for secret in sides)
    y = y or int(symbol in "/%")
    body = program_of(symbol, x, y, sides)
    if symbol == ">>" and sides[0] and x >= top // 2:
        x -= top
    right = [str((SHARED | ON_WORDS)[symbol](x, y) % top)]
    assert printed(body, word_bits=bits) == right
    if bits < 64:
        assert run_in_clear(prepared(body, backend, word_bits=bits)) == right


def test_a_negative_number_is_a_pattern_of_bits_and_has_no_order_among_words():
    body = "EncInt x; x = -3; print(x == -3); print(x == -19); print(x + -1); print(-8 >> x - 12);"
    body += "print(-100 >> x - 9);"
    assert printed(body, word_bits=4) == ["1", "0", "12", "12", "9"]
    for test in ("x > -1", "-1 <= x", "x / -2", "x % -2"):
        with pytest.raises(InputError, match=r"test\.t2:2:\d+: a word is unsigned"):
            printed(f"EncInt x; print({test});", word_bits=4)


@pytest.mark.parametrize("backend", ["tenseal-bfv", *BOOTSTRAPPED])
@pytest.mark.parametrize("modulus", [None, 23])
def test_any_integer_but_zero_is_a_true_condition(backend, modulus):
    body = """EncInt c; c = {0, 1, 4, -2}; tstart();
        print_batched((c) ? 7 : 9, 4); tstop(); print_batched(!c, 4); print_batched(!!c + 1, 4);"""
    program = prepared(body, backend, plain_modulus=modulus)
    assert run_in_clear(program) == ["9 7 7 7", "1 0 0 0", "1 2 2 2"]


def test_a_condition_of_zeros_and_ones_takes_no_test():
    body = "EncInt c, x, y; c = {0, 1}; x = 5; y = 6; print_batched((!c) ? x : y, 2);"
    program = prepared(body, "openfhe-bfv")
    assert (program.facts["depth"], calls(program, "mult"), run_in_clear(program)) == (
        1,
        1,
        ["5 6"],
    )


def test_an_even_word_as_a_condition_is_false_and_its_line_is_named_once(caplog):
    body = """EncInt c, d; int i; c = {1, 6}; d = {0, 1, 7};
        for (i = 0; i < 2; i++) print_batched((c + 2 * i) ? 4 : 5, 2);
        print_batched((d) ? 4 : 5, 3); print_batched((c & 1) ? 4 : 5, 2);
        print_batched((c != 0) ? 4 : 5, 2);"""
    assert printed(body, word_bits=8) == ["4 5", "4 5", "5 4 4", "4 5", "4 4"]
    (message,) = caplog.messages
    assert message.startswith("test.t2:3: this condition is 6 and counts as false")


@pytest.mark.parametrize("name", ["crc8", "crc32", "manhattan-binary"])
def test_the_benchmarks_conditions_draw_no_warning(name, caplog):
    prepared(built_in()[f"t2/{name}"], "openfhe-gates", size=3)
    assert not caplog.messages


ON_INTS = SHARED | ON_WORDS
ON_INTS["/"] = lambda x, y: math.trunc(Fraction(x, y))
ON_INTS["%"] = lambda x, y: x - y * math.trunc(Fraction(x, y))
ON_INTS[">>>"] = lambda x, y: x % 2**64 >> y if y else x
INTS = near(0, 64, 2**32, -(2**32), 2**63, 1 - 2**63, 2**64 - 2)


@pytest.mark.parametrize("symbol", ON_INTS)
@settings(max_examples=40)
@given(INTS, INTS)
def test_a_plain_int_is_exact_or_its_line_is_named(symbol, x, y):
    y = abs(y) if symbol in ("<<", ">>", ">>>") else y or int(symbol in "/%")
    body, right = f"int i; i = {x};\nprint(i {symbol} ({y}));", int(ON_INTS[symbol](x, y))
    if -(2**63) <= right < 2**64:
        assert printed(body) == [str(right)]
    else:
        with pytest.raises(InputError, match=r"test\.t2:3:\d+: this int outgrows 64 bits"):
            printed(body)


@pytest.mark.parametrize(
    "statement",
    ["print(a < 4294967296 * 4294967296)", "a *= 1 << 64", "i++", "i = -i", "i *= i", "i <<= 1"],
)
def test_no_statement_wraps_a_plain_int(statement):
    with pytest.raises(InputError, match=r"test\.t2:3:\d+: this int outgrows 64 bits"):
        printed(f"EncInt a; int i; a = 3; i = 0xFFFFFFFFFFFFFFFF;\n{statement};")


def test_a_plain_int_with_its_top_bit_set_meets_encrypted_values_as_itself():
    body = "EncInt a; int i; a = 3; i = 4000000000; i *= i; print(a * i); print(a < i);"
    assert printed(body, word_bits=64) == [str(48 * 10**18 % 2**64), "1"]
    assert printed(body, plain_modulus=101)[0] == str(48 * 10**18 % 101)
    with pytest.raises(InputError, match=r"test\.t2:2: the values here outgrow 64 bits"):
        printed(body)
    masked = "EncInt a; a = -1; print(a & ~0x8000000000000000);"
    assert printed(masked, word_bits=64) == [str(2**63 - 1)]


def test_a_real_condition_must_be_zero_or_one():
    body = "EncDouble c; c = {};\nprint((c) ? 2.5 : 4.5);"
    assert printed(body.format(1)) == ["2.5"]
    with pytest.raises(InputError, match=r"test\.t2:3: this condition is 0\.5"):
        printed(body.format(0.5))


def test_values_beyond_every_word_are_refused_unless_a_modulus_is_named():
    body = "EncInt x; int i; x = 3;\nfor (i = 0; i < 99; i++) x *= x; print(x);"
    with pytest.raises(InputError, match=r"test\.t2:3: the values here outgrow 64 bits"):
        printed(body)
    assert printed(body, plain_modulus=101) == [str(pow(3, 2**99, 101))]


@given(st.floats(1, 10), st.integers(-30, 30), st.sampled_from([1, -1]))
def test_a_real_has_six_significant_digits_at_any_size(digits, exponent, sign):
    value = sign * digits * 10.0**exponent
    (line,) = printed(f"EncDouble x; x = {value!r}; print(x);")
    assert float(line) == pytest.approx(value, rel=5.001e-6, abs=0)
