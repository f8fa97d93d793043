import pytest

import fhecast as fc
from support.programs import built_in


@pytest.mark.parametrize(("method", "depth"), [("rectangular", 5), ("thin", 3)])
def test_both_methods_give_the_product_at_full_size(method, depth):
    program = built_in(f"study/{method}")
    assert (program.label.size, program.parameters.depth) == (128, depth)
    assert program.check.approximation_error < 1e-12


@pytest.mark.parametrize("method", ["rectangular", "thin"])
def test_both_methods_are_right_under_encryption(method):
    result = fc.measure(f"study/{method}", size=8, log_n=8, repeats=1)
    assert (result.correct, result.reduced, result.synthetic_inputs) == (True, True, True)
