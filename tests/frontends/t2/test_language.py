"""What T2 programs mean, and how the compiler refuses those that mean nothing."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fhecast.errors import InputError, NoisyError, UnsupportedError
from fhecast.frontends.finding import built_in
from fhecast.frontends.t2 import operators, tracing
from fhecast.frontends.t2.source import T2Source
from support.t2 import calls, file, prepared, printed, run_in_clear, source

DECLARED = "int i, j; int[] v; double d; boolean b; EncInt x, y; EncInt[] w;\n"


@pytest.mark.parametrize(
    ("body", "output"),
    [
        (
            "print(1 + 2 * 3 << 1); print(-7 / 2); print(-7 % 2); print(1 < 2 == true);",
            "14,-3,-1,1",
        ),
        (
            "print(6 & 3 | 8 ^ 1); print(!0 && (0 || 2)); print(~6); print(0x1F + 010);",
            "11,1,-7,41",
        ),
        (
            "d = 1; d /= 8; print(d); print(1 / 3.0); print(1e3); b = 5; print(b);",
            "0.125,0.333333,1000,1",
        ),
        (
            "i = 9223372036854775807; i++; print(i < 0); print(-1 >>> 60); print(-8 >> 1);",
            "0,15,-4",
        ),
        ("i = 7; i += 3; i *= 2; i %= 7; i <<= 2; i >>>= 1; i |= 1; i ^= 4; --i; print(i);", "8"),
        ("if (1) if (0) print(1); else print(2); while (i < 3) i++; print(i);", "2,3"),
        ("print(j && 1 / j); print((j) ? 1 / j : 0 ? 4 : 5);", "0,5"),
        ("v = {1, 2}; w = v; v[0] = 9; v = {v[0], 0, 0}; print(w[0]); print(v.size);", "1,3"),
        (
            "x = 4; w = {x, x + 1, 7}; y = w[1]; w[1]++; print(y); print(w[1]); print(w[2]);",
            "5,6,7",
        ),
        ("w = new EncInt[2]; w[1] += 3; print(w[0]); print(w[1]); print(x);", "0,3,0"),
        ("x = 3; print(x - 5); print(~x); x = -1; print(x * x);", "-2,-4,1"),
        ("x = 7; print_batched(x, 3); x = {1, 2}; print_batched(x * 2, 5);", "7 7 7,2 4 2 4 2"),
        (
            "x = {1, 2, 3, 4, 5}; y = x; rotate_left(x, 3); print_batched(x, 5); print(y);",
            "4 5 1 2 3,1",
        ),
        ("w = {0}; w[0] = {1, 2, 3}; rotate_right(w[0], 1); print_batched(w[0], 3);", "3 1 2"),
        ("x = {1, 2}; y = {10, 20, 30}; print_batched(x + y, 6);", "11 22 31 12 21 32"),
        ("x = 10; y = 150; print(x < y); print(y <= x); print(x != 10); print(y);", "1,0,0,150"),
        (
            "x = 12; print((x == 12) ? 15 : x); print((i) ? x : 14); print(x > 3 && !(x > 20));",
            "15,14,1",
        ),
        ("x = 2; reduce_noise(x); match_params(x, y); /* é ∑ */ print(x); // €", "2"),
    ],
)
def test_integers(body, output):
    assert printed(DECLARED + body) == output.split(",")


@pytest.mark.parametrize(
    ("body", "output"),
    [
        (
            "x = 40; print(x + x); print(x - 41); print(x * x); print(~x); print(-x);",
            "16,63,0,23,24",
        ),
        ("x = 40; print(x >> 3); print(x >>> 3); print(x << 1); print(x >> 64);", "61,5,16,63"),
        ("x = 40; y = 2; print(x >> y); print(1 << y); print(x << x);", "58,4,0"),
        (
            "x = 40; y = 6; print(x / y); print(x % y); y = 0; print(x / y); print(x % y);",
            "6,4,63,40",
        ),
        ("x = 63; print(x > 1); print(x < 64); print((x - 1) ? 1 : 2); print(!x);", "1,1,2,0"),
    ],
)
def test_words(body, output):
    assert printed(DECLARED + body, word_bits=6) == output.split(",")


def test_words_print_as_bits_and_plain_values_do_not():
    assert printed("EncInt x; x = {5, 2}; print_batched(x, 2); print(5);", True, word_bits=4) == [
        "0101 0010",
        "5",
    ]


def test_a_residue_is_less_when_the_difference_is_in_the_negative_half():
    body = "EncInt x, y; x = 1; y = 12; print(x < y); print(y < x); print(x - y);"
    assert printed(body, plain_modulus=17) == ["0", "1", "6"]
    with pytest.raises(UnsupportedError, match="rests on arithmetic modulo 17"):
        prepared(body, "concrete", plain_modulus=17)


def test_reals():
    body = """EncDouble x; EncInt n; double[] v; v = {1, 2.5}; x = v; n = 3;
        x++; print_batched(x / 2 * n, 2); print(x - x); print(n * n);"""
    assert printed(body) == ["3 5.25", "0", "9"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("x = 1\ny = 2;", "4:1: 'y' stands where .*';'"),
        ("x = ;", "3:5: ';' stands where a value belongs"),
        ("x = 1 @ 2;", "3:7: '@' has no meaning"),
        ("x = 1; /* open", "3:8: this comment never ends"),
        ("for (;;) { int k; }", "3:12: 'int' stands where a statement belongs"),
        ("xx = 1;", "3:1: 'xx' is not declared. Did you mean 'x'"),
        ("int x;", "3:5: 'x' is declared twice"),
        ("prnt(x);", "3:1: T2 has no function 'prnt'. Did you mean 'print'"),
        ("print(x, 2);", "3:1: print has 2 arguments here. Give it 1"),
        ("if (0) { if (x == 1) x++; }", r"3:16: this condition is encrypted.* \? a : b"),
        ("while (x) x--;", "3:8: this condition is encrypted"),
        ("for (; x < 2;) {}", "3:10: this condition is encrypted"),
        ("w[x] = 1;", r"3:3: this index is encrypted.* \? a : b"),
        ("rotate_left(x, y);", "3:16: the last argument of rotate_left is encrypted"),
        ("rotate_left(x + 1, 1);", "acts in place"),
        ("i = x;", "3:5: an encrypted value cannot go into the int 'i'"),
        ("x = 0.5;", "3:5: a double would lose its fraction"),
        ("x = x * 0.5;", "3:7: a double cannot meet an EncInt"),
        ("i = {1, 2};", "a list cannot go into one int"),
        ("v[0] = {1, 2};", "a list cannot go into one int"),
        ("x = {y, 2};", "a list cannot go into one EncInt"),
        ("x += {1, 2};", "braces can only be assigned"),
        ("v = 3;", "'v' is an array"),
        ("print(v);", "a whole int\\[\\]"),
        ("i[0] = 1;", "'i' is one int"),
        ("x = x & 1;", "3:7: an encrypted & exists only on binary words. Pass --word-bits"),
        ("EncDouble r; r = r < 1;", "CKKS, which has no encrypted <"),
        ("d = d % 2;", "% is for whole numbers"),
        ("v = {1}; v[1] = 0;", "3:10: the index 1 lies outside 'v', which has 1 elements"),
        ("print(w[-1]);", "the index -1 lies outside"),
        ("i = 1 / j;", "3:7: this divides by zero"),
        ("i = 1 << -1;", "this shifts by -1"),
        ("x = v;", "this array is empty"),
        ("i = 99999999999999999999;", "does not fit 64 bits"),
        ("d = 1e300; d *= d;", "this double overflows"),
        ("v = new int[1 << 40];", "3:5: this array has 1,099,511,627,776 elements"),
        ("v = new int[127]; x = v; v = new int[131]; y = v; x += y;", "cycle over 16,637 slots"),
        ("i = " + "(" * 10_000 + "1" + ")" * 10_000 + ";", "nests deeper than the limit of 200"),
        ("i = 1" + " + 1" * 10_000 + ";", "nests deeper"),
        ("{" * 10_000 + "}" * 10_000, "nests deeper"),
    ],
    ids=lambda text: text[:24],
)
def test_a_fault_is_refused_with_its_place(body, message):
    with pytest.raises(InputError, match=rf"^test\.t2:(?=\d+:\d+: ).*{message}"):
        printed(DECLARED + body)


def test_a_program_nested_to_the_limit_runs():
    assert printed("print(" + "1 + (" * 95 + "1" + ")" * 95 + ");") == ["96"]
    assert printed("EncInt x; print(x" + " + 1" * 195 + ");") == ["195"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("while (true) {}", "limit of 20,000 steps"),
        ("for (;;) print(1);", "limit of 20,000 steps"),
        ("for (;;) v = new int[9000];", "limit of 20,000 steps"),
        ("for (;;) x++;", "limit of 2,000 encrypted values"),
    ],
)
def test_an_endless_program_stops_at_a_limit(body, message, monkeypatch):
    monkeypatch.setattr(tracing, "MOST_STEPS", 20_000)
    monkeypatch.setattr(operators, "MOST_OPERATIONS", 2_000)
    with pytest.raises(InputError, match=message):
        printed(DECLARED + body)


def test_reals_are_refused_with_words():
    with pytest.raises(InputError, match=r"test\.t2:2:11: an EncDouble is a real, and --word-bits"):
        printed("EncDouble r;", word_bits=8)


TOKEN = re.compile(r"//[^\n]*|\w+|\s+|.")


@settings(max_examples=400)
@given(st.sampled_from(["t2/batcher-sort", "t2/batched-pir-real", "t2/crc8"]), st.data())
def test_a_mangled_program_compiles_or_is_refused_in_words(name, data):
    tokens = TOKEN.findall(built_in()[name].text)
    new = st.sampled_from(tokens) | st.text(max_size=2) | st.sampled_from(["-1", "0.5", "?", ""])
    for _ in range(data.draw(st.integers(1, 3))):
        tokens[data.draw(st.integers(0, len(tokens) - 1))] = data.draw(new)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tracing, "MOST_STEPS", 5_000)
        try:
            outcome = printed(file("mangled.t2", "".join(tokens)))
        except InputError as error:
            outcome = [str(error)[: len("mangled.t2")]]
            assert outcome == ["mangled.t2"]
    assert all(isinstance(line, str) for line in outcome)


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("latin-1"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").replace(" ", "\t").encode(),
    ],
)
def test_a_file_is_read_as_people_save_it(tmp_path, encode):
    text = "// café\n// @word-bits 3\n" + source("EncInt x; // é\nx = 9; print(x);").text
    (tmp_path / "p.t2").write_bytes(encode(text))
    assert printed(T2Source.read(tmp_path / "p.t2")) == ["1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "1:1: the file ends where the program should begin"),
        ("int main(void) { }", "before the program's `return`"),
        ("// @word_bits 3\n", "1:1: '@word_bits 3' is not understood"),
        ("// @size n\nint main() { return 0; }", "never sets 'n'"),
    ],
)
def test_a_file_that_is_no_program(text, message):
    with pytest.raises(InputError, match=message):
        printed(file("p.t2", text))


def test_size_replaces_the_first_number_given_to_its_variable():
    program = file("p.t2", "// @size n\n// n = 1;\n" + source("int n; n = 3; print(n);").text)
    assert (program.default_size, printed(program, size=40)) == (3, ["40"])
    with pytest.raises(InputError, match="only one size"):
        printed("", size=2)


@pytest.mark.parametrize(
    ("backend", "op", "each"),
    [
        ("openfhe-bgv", "mult", 1),
        ("tenseal-ckks", "mult", 1),
        ("openfhe-gates", "gate_bootstrap", 4),
        ("concrete", "lookup", 1),
    ],
)
def test_only_the_timed_work_counts_and_none_of_it_is_folded_away(backend, op, each):
    kind = "EncDouble" if "ckks" in backend else "EncInt"
    body = f"""{kind} x, y, z; int i; x = 1; y = 1; x = x * y;
        tstart(); for (i = 0; i < 5; i++) z = x * y; tstop(); print(x * y);"""
    program = prepared(body, backend, word_bits=2 if op != "mult" else None)
    assert calls(program, op) == 5 * each
    assert run_in_clear(program) == ["1"]


def test_a_batch_is_one_ciphertext_with_slots_and_simulated_without():
    body = "EncInt x; x = {1, 2, 3}; rotate_left(x, 1); print_batched(x * x, 3);"
    assert calls(prepared(body, "tenseal-bfv"), "square") == 1
    small = prepared(body, "tenseal-bfv", plain_modulus=17)
    assert (calls(small, "square"), calls(small, "rotate")) == (3, 0)
    assert run_in_clear(small) == ["4 9 1"]


@pytest.mark.parametrize(
    "backend", ["openfhe-bfv", "openfhe-bgv", "tenseal-bfv", "tenseal-ckks", "openfhe-ckks"]
)
def test_a_program_too_deep_for_a_library_is_refused_as_noisy(backend):
    kind = "EncDouble" if "ckks" in backend else "EncInt"
    body = f"{kind} x; int i; x = 1; for (i = 0; i < 200; i++) x *= x; print(x);"
    with pytest.raises(NoisyError, match=f"^{backend} cannot run test: it is too noisy"):
        prepared(body, backend)


@pytest.mark.parametrize("backend", ["openfhe-bgv", "tenseal-ckks"])
def test_a_sum_of_products_is_relinearized_once_and_equal_inputs_stay_apart(backend):
    kind = "EncDouble" if "ckks" in backend else "EncInt"
    body = (
        f"{kind} x, y, s; int i; for (i = 0; i < 9; i++) {{ x = 1; y = 1; s += x * y; }} print(s);"
    )
    program = prepared(body, backend)
    assert (calls(program, "mult_no_relin"), calls(program, "relinearize")) == (9, 1)
    assert len({program.plan.recipes[position] for position in program.plan.inputs}) == 19
    assert run_in_clear(program) == ["9"]
