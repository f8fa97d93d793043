import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fhecast as fc
from fhecast.frontends.python.reals import prepare
from fhecast.ir.parameters import Request
from support.programs import counts


def series(coefficients, low=-1, high=1):
    return fc.kernel(
        x=fc.Reals(16, low, high), exact=np.polynomial.Chebyshev(coefficients, [low, high])
    )(lambda x: fc.polynomial(x, coefficients, low=low, high=high))


@pytest.mark.slow
@given(st.integers(1, 140), st.sampled_from([(-1, 1), (0, 2), (-3, 3), (1, 5)]), st.floats(0.2, 1))
def test_a_series_equals_numpys_in_the_fewest_levels(degree, interval, density):
    rng = np.random.default_rng(degree)
    coefficients = rng.uniform(-1, 1, degree + 1) * (rng.random(degree + 1) < density) / degree
    coefficients[-1] = 0.5
    program = prepare(series(coefficients, *interval), Request())
    assert program.check.approximation_error < 1e-9
    assert program.facts["degree"] == degree
    assert program.parameters.depth == degree.bit_length() + (interval[1] - interval[0] != 2)


def test_products_grow_with_the_root_of_the_degree():
    ops = counts(prepare(series(np.random.default_rng(0).uniform(0, 0.001, 256)), Request()))
    assert ops["mult"] + ops["square"] + ops["mult_no_relin"] < 2.5 * 255**0.5
    assert ops["relinearize"] < ops["mult_no_relin"]
