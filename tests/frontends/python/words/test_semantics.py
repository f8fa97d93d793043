"""Words against plain Python, in the clear and through every lowering."""

import numpy as np
import pytest
from hypothesis import given, settings

import fhecast as fc
from fhecast.ir.typed.types import common_type
from fhecast.papers.vip.traits import traits_of
from support.typed import answer_in_clear, kernels, prepared

WIDE = [fc.Int(64), fc.Int(33), fc.UInt(32), fc.UInt(63)]


def check(drawn, backend, **options):
    kernel, expected = drawn
    program = prepared(kernel, backend, **options)
    assert kernel.traced(kernel.instance(None)).numbers == expected
    assert answer_in_clear(program) == program.check.exact_answer


@pytest.mark.slow
@settings(max_examples=150)
@given(kernels())
def test_words_compute_as_python_does(drawn):
    check(drawn, "clear")


@pytest.mark.slow
@settings(max_examples=100)
@given(kernels())
@pytest.mark.parametrize("backend", ["openfhe-gates", "concrete"])
def test_gates_and_lookups_compute_the_same(backend, drawn):
    check(drawn, backend)


@settings(max_examples=15)
@given(kernels(statements=2))
def test_bfv_computes_the_same(drawn):
    check(drawn, "openfhe-bfv", log_n=10)


@settings(max_examples=30)
@given(kernels(WIDE, statements=3))
def test_wide_words_lose_no_bits(drawn):
    check(drawn, "clear")


@pytest.mark.parametrize(
    ("x", "y", "both"),
    [
        (fc.Int(8), fc.Int(16), fc.Int(16)),
        (fc.Int(8), fc.UInt(8), fc.Int(9)),
        (fc.Bool, fc.Char, fc.UInt(8)),
        (fc.Fixed(16, 12), fc.Int(8), fc.Fixed(20, 12)),
    ],
)
def test_the_common_type_holds_both(x, y, both):
    assert common_type(x, y) == common_type(y, x) == both


def test_booleans_are_logical_and_promote_in_arithmetic():
    @fc.kernel(p=fc.Words(fc.Bool, 2))
    def logic(p):
        return [~p[0], p[0] ^ p[1], p[0] + p[1], -p[0], p[0] * 5, fc.Bool(p[0] + p[1] + 2)]

    assert logic([True, True]) == [0, 0, 2, -1, 5, 1]


def test_powers_are_products():
    @fc.kernel(x=fc.Words(fc.Int(16), 1), y=fc.Words(fc.Fixed(16, 8), 1))
    def powers(x, y):
        return [x[0] ** n for n in (1, 2, 7, 10)], y[0] ** 3

    assert powers([-3], [1.5]) == ([-3, 9, -2187, 3**10 - 2**16], 3.375)


def test_characters_take_and_print_text():
    @fc.kernel(text=fc.Words(fc.Char, low="a", high="z", values="banana"))
    def shout(text):
        return [fc.select(c == "a", c - 32, c) for c in text], sum(c == "n" for c in text)

    assert prepared(shout, "clear").check.exact_answer == {"output": ["'bAnAnA'", "2"]}


def test_a_choice_between_plain_characters_is_a_character():
    @fc.kernel(x=fc.Words(fc.Int(8), values=[4, -4]))
    def signs(x):
        return [[fc.select(word < 0, "-", "+") for word in x]]

    assert prepared(signs, "clear").check.exact_answer == {"output": ["'+-'"]}


def test_fixed_point_takes_whole_factors_beyond_its_range():
    @fc.kernel(x=fc.Words(fc.Fixed(12, 10), 1))
    def scaled(x):
        return x[0] * 100, x[0] / 10, fc.Int(8)(-x[0]), fc.Fixed(12, 10)(0.5) * 0.5

    assert scaled([1 / 64]) == (1.5625, 1 / 1024, -1, 0.25)


@pytest.mark.parametrize("index", [-1, 0, 2, 3])
def test_oblivious_indexing(index):
    @fc.kernel(words=fc.Words(fc.Int(8), 3), i=fc.Words(fc.Int(3), 1))
    def swap_in(words, i):
        return fc.read_at(words, i[0]), fc.write_at(words, i[0], 99)

    before = [5, -6, 7]
    after = [99 if place == index else word for place, word in enumerate(before)]
    assert swap_in(before, [index]) == (dict(enumerate(before)).get(index, 0), after)


def test_select_blends_reals():
    @fc.kernel(c=fc.Reals(3), x=fc.Reals(3))
    def blend(c, x):
        return fc.select(c, x, [10, 20, 30])

    assert blend([1, 0, 0.5], [1, 2, 4]) == pytest.approx([1, 20, 17])
    assert traits_of(blend) == (3, ("linear arithmetic", "conditional"), ("Real",))


def test_traits_count_only_what_reaches_a_result():
    @fc.kernel(x=fc.Words(fc.Int(8), 2))
    def larger(x):
        _ = x[0] // x[1] ^ 1
        return fc.Int(16)(fc.select(x[0] >= x[1], x[0], x[1])) + 1

    classes = ("linear arithmetic", "relational", "cast", "conditional")
    assert traits_of(larger) == (3, classes, ("Int(8)", "Int(16)"))


def test_drawn_inputs_fill_their_range_and_repeat():
    @fc.kernel(x=fc.Words(fc.Fixed(8, 1), 200, -1, 1), y=fc.Words(fc.UInt(64), 50))
    def same(x, y):
        return x, y

    first, second = (same.sample_inputs(same.instance(None), 1) for _ in range(2))
    assert set(first["x"]) == {-1, -0.5, 0, 0.5, 1}
    assert first["y"].max() >> 63
    assert np.array_equal(first["y"], second["y"])
