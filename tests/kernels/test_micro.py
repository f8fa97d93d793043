import numpy as np
import pytest
from scipy.special import expit

from fhecast.frontends.python import finding as python
from support.programs import built_in, counts

TABLE_2 = """add add_plain sub sub_scalar mult mult_no_relin mult_plain mult_scalar square rotate
fast_rotate bootstrap chebyshev_function chebyshev_series"""
OTHERS = "encode encrypt decrypt rescale relinearize fast_rotate_precompute keygen"


def test_the_suite_has_the_papers_primitives():
    assert {f"primitives/{name}" for name in f"{TABLE_2} {OTHERS}".split()} <= set(
        python.built_in()
    )


@pytest.mark.parametrize("size", [8, 16, 32, 64])
def test_matmul_equals_numpy_in_three_levels(size):
    a, b = np.random.default_rng(size).normal(size=(2, size, size))
    product = python.built_in()["micro/matmul"](a.ravel(), b.ravel(), size=size)
    np.testing.assert_allclose(product, (a @ b).ravel(), atol=1e-12)
    assert built_in("micro/matmul", size=size).parameters.depth == 3


def test_matmul_hoists_most_rotations_and_relinearizes_lazily():
    ops = counts(built_in("micro/matmul"))
    assert (ops["fast_rotate"], ops["rotate"], ops["relinearize"]) == (60, 13, 4)


def test_logistic_holds_on_its_whole_interval():
    x = np.linspace(-25, 25, 5001)
    assert np.abs(python.built_in()["micro/logistic"](x) - expit(x)).max() < 3e-7


def test_sign_holds_outside_its_gap_and_is_bounded_within():
    x = np.linspace(-1, 1, 5001)
    y = python.built_in()["micro/sign"](x)
    assert np.abs(y - np.sign(x))[np.abs(x) >= 0.02].max() < 2e-3
    assert np.abs(y).max() < 1.002
    assert built_in("micro/sign").facts["degree"] == 495
