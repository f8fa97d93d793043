"""Each mistake in a word kernel names its cause and the way out."""

import numpy as np
import pytest

import fhecast as fc
from support.typed import prepared

PAIR = fc.Words(fc.Int(8), values=[100, 50])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x: x[0] if x[0] < x[1] else x[1], r"test_refusals.py:\d+: .*fc.select\(c, a, x\)"),
        (lambda x: min(x), r"fc.select\(a < b, a, b\)"),
        (lambda x: x[x[0]], r"fc.read_at\(words, i\)"),
        (lambda x: {1: 2}[x[0]], "fc.read_at"),
        (lambda x: np.arange(4)[x[0]], "fc.read_at"),
        (lambda x: list(range(x[0])), "or a count"),
        (lambda x: float(x[0]), "Cast it"),
        (lambda x: x[0] + 128, r"Int\(8\) cannot hold 128"),
        (lambda x: x[0] * 0.5, "Use fc.Fixed"),
        (lambda x: x[0] + None, "no value of Int"),
        (lambda x: x[0] / x[1], "Use //"),
        (lambda x: x[0] // 0, "divisor is zero"),
        (lambda x: fc.Fixed(16, 8)(0.001), r"would become 0 in Fixed\(16, 8\)"),
        (lambda x: 1000 >> x[0], r"Int\(8\) cannot hold 1000"),
        (lambda x: 2 ** x[0], "write 1 << x"),
        (lambda x: x[0] ** x[1], "plain, whole exponent"),
        (lambda x: fc.select(x[0] < 0, x, x[::-1]), "Loop over its items"),
        (lambda x: np.arange(2) * x[0], "batched=True"),
        (lambda x: x[0] << -1, "from 0 up"),
        (lambda x: fc.UInt(64)(x[0]) + x[1], "No word holds both"),
        (lambda x: fc.select(x, 1, 2), "Give a comparison"),
        (lambda x: fc.read_at([], x[0]), "empty"),
        (lambda x: fc.read_at(x, fc.Fixed(8, 2)(x[0])), "integer word"),
        (lambda x: [x[0], 3], "returned 3"),
        (lambda x: [], r"returned \[\]"),
    ],
)
def test_a_mistake_in_the_body(body, message):
    with pytest.raises(fc.InputError, match=message):
        prepared(fc.kernel(x=PAIR)(body), "clear")


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: fc.Int(65), "from 1 to 64"),
        (lambda: fc.Fixed(8, 8), "one for the sign"),
        (lambda: fc.Words(int, 4), "Give a type"),
        (lambda: fc.Words(fc.Bool), "no length"),
        (lambda: fc.Words(fc.Int(8), 4, 5, 1), "low <= high"),
        (lambda: fc.Words(fc.Int(8), low=0, values=[-1]), "outside its range"),
        (lambda: fc.kernel(x=PAIR, y=fc.Reals(2)), "both fc.Reals and fc.Words"),
        (lambda: fc.kernel(x=PAIR, bootstrap=True), "are for fc.Reals"),
    ],
)
def test_a_mistake_in_the_declaration(declare, message):
    with pytest.raises(fc.InputError, match=message):
        declare()


def test_a_real_is_no_index():
    with pytest.raises(fc.InputError, match=r"fc.read_at.*fc.Words"):
        fc.kernel(x=fc.Reals(2))(lambda x: [1, 2][x])([0, 1])


def test_batches_of_two_lengths_do_not_meet():
    x, y = (fc.Words(fc.Int(8), length, batched=True) for length in (2, 3))
    with pytest.raises(fc.InputError, match="2 and 3 lanes"):
        prepared(fc.kernel(x=x, y=y)(lambda x, y: x + y), "clear")


@pytest.mark.parametrize(
    ("exact", "message"),
    [
        (np.sum, "is -106, and exact= gives 150"),
        (lambda x: np.nan, "gives nan"),
        (np.sort, "gives 2 numbers"),
    ],
)
def test_a_kernel_must_agree_with_its_native_form(exact, message):
    with pytest.raises(fc.InputError, match=message):
        prepared(fc.kernel(x=PAIR, exact=exact)(lambda x: x[0] + x[1]), "openfhe-gates")


def test_what_words_do_not_run_on():
    kernel = fc.kernel(x=PAIR)(lambda x: x[0] - x[1])
    with pytest.raises(fc.InputError, match="CKKS only approximates"):
        prepared(kernel, "openfhe-ckks")
    with pytest.raises(fc.InputError, match="no exact="):
        prepared(kernel, "native")
    with pytest.raises(fc.InputError, match="--word-bits is for assembly and T2"):
        prepared(kernel, "openfhe-gates", word_bits=8)
    with pytest.raises(fc.InputError, match=r"not cover openfhe-gates.* Give openfhe-bfv or"):
        fc.tune(kernel)
    with pytest.raises(fc.InputError, match="file of its own"):
        prepared(fc.kernel(x=PAIR, exact=np.copy)(lambda x: x), "native")


@pytest.mark.parametrize("backend", ["aes", "native"])
@pytest.mark.parametrize("program", ["emu/gcd", "t2/crc8", "table3/matmul"])
def test_only_kernels_have_the_other_modes(program, backend):
    with pytest.raises(fc.InputError, match="not a Python kernel"):
        fc.measure(program, backend=backend)
