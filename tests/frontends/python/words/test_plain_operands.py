"""A plain number on either side of every operator, at the edges of each type."""

import operator
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fhecast as fc
from support.typed import (
    ARITHMETIC,
    BITWISE,
    COMPARISONS,
    DIVISIONS,
    SHIFTS,
    answer_in_clear,
    meaning,
    prepared,
    stored,
)

WHOLE = [
    fc.Int(1),
    fc.UInt(1),
    fc.Char,
    fc.Int(8),
    fc.UInt(32),
    fc.Int(33),
    fc.Int(64),
    fc.UInt(64),
]
FIXED = [fc.Fixed(2, 1), fc.Fixed(8, 7), fc.Fixed(16, 8), fc.Fixed(48, 20)]
BACKENDS = st.sampled_from(["clear", "openfhe-gates", "concrete"])


def edges(kind):
    raws = [kind.low, kind.low + 1, -1, 0, 1, 2, kind.bits - 1, kind.bits, kind.high - 1, kind.high]
    return [kind.decoded(raw) for raw in dict.fromkeys(raws) if kind.low <= raw <= kind.high]


def results(function, kind, values, number, is_left, backend="clear"):
    """Checked against the plan of the backend, where a narrow type makes that quick."""

    @fc.kernel(x=fc.Words(kind, values=values))
    def kernel(x):
        return [function(number, word) if is_left else function(word, number) for word in x]

    program = prepared(kernel, backend if kind.bits <= 12 else "clear")
    assert answer_in_clear(program) == program.check.exact_answer
    return kernel(values)


@pytest.mark.slow
@pytest.mark.parametrize("function", ARITHMETIC + DIVISIONS + BITWISE + SHIFTS + COMPARISONS)
@settings(max_examples=20)
@given(st.booleans(), BACKENDS, st.data())
def test_a_plain_number_takes_the_words_type(function, is_left, backend, data):
    kinds = FIXED if function is operator.truediv else WHOLE + FIXED * (function not in SHIFTS)
    kind = data.draw(st.sampled_from(kinds))
    numbers = edges(kind)
    if not is_left and function in DIVISIONS + SHIFTS:
        numbers = [n for n in numbers if (n >= 0 if function in SHIFTS else n)]
    number = data.draw(st.sampled_from(numbers))

    def right(value):
        x, y = map(Fraction, (number, value) if is_left else (value, number))
        exact = meaning(function, x, min(y, 99) if function in SHIFTS else y, kind)
        return exact if function in COMPARISONS else stored(exact, kind)

    found = results(function, kind, edges(kind), number, is_left, backend)
    assert found == list(map(right, edges(kind)))


@pytest.mark.slow
@pytest.mark.parametrize("function", [operator.mul, operator.truediv])
@settings(max_examples=40)
@given(st.sampled_from(FIXED), st.floats(1, 10), st.integers(-9, 4), st.booleans(), BACKENDS)
def test_a_real_factor_keeps_its_precision(function, kind, digits, exponent, is_left, backend):
    number, step = digits * 10.0**exponent * (-1) ** exponent, kind.decoded(1)
    values = [value for value in edges(kind) if value]
    found = results(function, kind, values, number, is_left, backend)
    for value, own in zip(values, found, strict=True):
        exact = function(number, value) if is_left else function(value, number)
        if kind.low + 2 < exact / step < kind.high - 1:
            assert abs(own - exact) <= 1.5 * step


@pytest.mark.parametrize("backend", ["openfhe-gates", "concrete"])
def test_a_divisor_below_the_types_step_keeps_its_value(backend):
    kind, values = fc.Fixed(12, 4), [1.0, -2.5]
    assert results(operator.floordiv, kind, values, 0.03, False, backend) == [33, -84]
    assert results(operator.mod, kind, [100.0], 3.03, False, backend) == [0]


@pytest.mark.parametrize("function", COMPARISONS)
@settings(max_examples=40)
@given(st.sampled_from(FIXED), st.booleans(), BACKENDS, st.data())
def test_a_comparison_with_a_real_is_exact(function, kind, is_left, backend, data):
    steps = data.draw(st.sampled_from([-1e30, -1, -0.75, -0.25, 0.25, 0.5, 1, 1e30]))
    values = edges(kind)
    number = data.draw(st.sampled_from(values)) + steps * kind.decoded(1)
    right = [function(number, value) if is_left else function(value, number) for value in values]
    assert results(function, kind, values, number, is_left, backend) == right


def test_a_comparison_that_no_value_can_change_keeps_the_lanes():
    @fc.kernel(x=fc.Words(fc.Fixed(16, 8), values=[0.5, 0.0], batched=True))
    def kernel(x):
        return [(x != 0.501).sum(), (x < 500).sum(), (x > 0.001).sum()]

    assert kernel([0.5, 0.0]) == [2, 2, 1]


@pytest.mark.parametrize("function", COMPARISONS)
@pytest.mark.parametrize("number", [float("inf"), float("nan")])
def test_a_comparison_takes_a_finite_number(function, number):
    with pytest.raises(fc.InputError, match="no value of"):
        results(function, fc.Fixed(16, 8), [1.0], number, True)


@pytest.mark.parametrize(
    "given_as",
    [
        {"values": [0.001, 0, -0.0015]},
        {"draw": lambda generator, size: [0.001]},
        {"length": 2, "low": 0, "high": 0.001},
    ],
)
def test_an_input_never_becomes_all_zeros_in_silence(given_as):
    kernel = fc.kernel(x=fc.Words(fc.Fixed(16, 8), **given_as))(lambda x: x[0] + 1)
    with pytest.raises(fc.InputError, match=r"All of x would become 0 in Fixed\(16, 8\)"):
        prepared(kernel, "clear")


@pytest.mark.parametrize(("values", "right"), [([0.001, 0.5], [1, 1.5]), ([0.0, 0], [1, 1])])
def test_an_input_may_hold_zeros_and_some_small_values(values, right):
    assert results(operator.add, fc.Fixed(16, 8), values, 1, False) == right


@pytest.mark.parametrize("function", [operator.add, operator.sub, *BITWISE])
@pytest.mark.parametrize("is_left", [False, True])
def test_a_constant_never_becomes_zero_in_silence(function, is_left):
    with pytest.raises(fc.InputError, match=r"0\.001 would become 0 in Fixed\(16, 8\)"):
        results(function, fc.Fixed(16, 8), [0.0], 0.001, is_left)


@pytest.mark.parametrize("function", [*ARITHMETIC, *DIVISIONS])
@pytest.mark.parametrize("number", [1e308, float("inf"), float("nan"), 2**70])
def test_a_number_beyond_every_type_is_refused(function, number):
    with pytest.raises(fc.InputError, match=r"cannot hold|no value of|outgrows"):
        results(function, fc.Fixed(16, 8), [1.0], number, True)
