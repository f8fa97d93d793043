import numpy as np
import pytest

import fhecast as fc
from fhecast.frontends.python.reals import prepare
from fhecast.ir.parameters import Request


@fc.kernel(x=fc.Reals(5))
def smooth(x):
    y = (x + x.rotate(1)) * 0.5
    return y * y


def test_a_kernel_called_on_arrays_runs_in_the_clear():
    assert smooth([1, 3, 5, 7, 9]).tolist() == [4, 16, 36, 64, 25]


def test_a_kernel_called_in_a_kernel_is_inlined():
    twice = fc.kernel(x=fc.Reals(5))(lambda x: smooth(smooth(x)))
    values = np.arange(5.0)
    assert twice(values).tolist() == smooth(smooth(values)).tolist()


def test_numpy_operands_work_on_either_side():
    weights = np.array([1.0, 2.0])
    both = fc.kernel(x=fc.Reals(2))(
        lambda x: (weights - x, np.float64(2) * x, sum([x, x]) / weights)
    )
    assert [v.tolist() for v in both([3, 8])] == [[-2, -6], [6, 16], [6, 8]]


def test_a_constant_changed_after_use_keeps_its_old_value():
    def masked(x):
        mask = np.ones(2)
        first = x * mask
        mask[:] = 0
        return first + x * mask

    assert fc.kernel(x=fc.Reals(2))(masked)([3, 4]).tolist() == [3, 4]


def test_steps_know_their_source_lines():
    line = smooth.function.__code__.co_firstlineno
    sources = {step.op: step.source for step in prepare(smooth, Request()).plan.steps}
    assert sources["square"] == f"test_tracing.py:{line + 3}"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x: x if x else -x, "cannot be compared"),
        (lambda x: x * (x > 0), "cannot be compared"),
        (lambda x: x * (x == 0), "cannot be compared"),
        (lambda x: x[0], "indexed"),
        (lambda x: 1 / x, "cannot divide"),
        (lambda x: x / x, "cannot divide"),
        (lambda x: x / 0, "divisor is zero"),
        (lambda x: x**0.5, "whole exponent"),
        (lambda x: x + np.ones(3), "lengths 4 and 3"),
        (lambda x: x * np.ones((2, 2)), r"\.ravel\(\)"),
        (lambda x: x * float("nan"), "NaN"),
        (lambda x: x * 1j, "real number"),
        (lambda x: x.rotate(1.5), "whole number"),
        (lambda x: x.missing(), "AttributeError"),
        (lambda x: fc.polynomial(x * 2, np.exp, degree=3), r"holds on \[-1, 1\]"),
        (lambda x: fc.polynomial(x, np.exp), "degree"),
    ],
)
def test_a_mistake_in_a_kernel_is_refused_with_its_line(body, message):
    with pytest.raises(fc.InputError, match=message) as refusal:
        prepare(fc.kernel(x=fc.Reals(4))(body), Request())
    assert str(refusal.value).startswith(f"test_tracing.py:{body.__code__.co_firstlineno}:")


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: fc.kernel(y=fc.Reals(4))(lambda x: x), r"takes \(x\) but declares \(y\)"),
        (lambda: fc.kernel(x=4), "Declare it with fc.Reals"),
        (lambda: fc.kernel(x=fc.Reals(0))(lambda x: x), "from 1 to 65536"),
        (lambda: fc.kernel(x=fc.Reals(4))(lambda x: None), "returned None"),
        (lambda: fc.kernel(x=fc.Reals(4), parameters={"digit": 2}), "Did you mean 'digits'"),
        (lambda: fc.kernel(x=fc.Reals(4, 1e100, 1e100))(lambda x: x**4), "overflows"),
    ],
)
def test_a_bad_declaration_is_refused(declare, message):
    with pytest.raises(fc.InputError, match=message):
        prepare(declare(), Request())
