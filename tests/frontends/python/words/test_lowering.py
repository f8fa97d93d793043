"""What word kernels cost, and which backend they choose."""

import numpy as np
import pytest

import fhecast as fc
from fhecast.compiler.program import Basis
from fhecast.frontends.python.sources import source_of
from fhecast.frontends.python.words import program as typed
from support.typed import answer_in_clear, prepared


def bootstraps(body, *declared):
    kernel = fc.kernel(x=fc.Words(*declared))(body)
    return prepared(kernel, "openfhe-gates").tally.total()


def test_a_word_costs_what_its_range_needs():
    narrow = bootstraps(lambda x: x[0] + x[1], fc.Int(32), 2, 0, 15)
    assert narrow == bootstraps(lambda x: fc.UInt(5)(x[0]) + x[1], fc.UInt(4), 2)
    assert 7 * narrow < bootstraps(lambda x: x[0] + x[1], fc.Int(32), 2)


def test_equal_operations_are_shared_and_unread_ones_dropped():
    def twice(x):
        _ = x[0] // x[1]
        return x[0] * x[1], x[0] * x[1]

    assert bootstraps(twice, fc.Int(8), 2) == bootstraps(lambda x: x[0] * x[1], fc.Int(8), 2)


def test_powers_of_two_are_free_and_a_run_of_ones_is_one_subtraction():
    assert not bootstraps(lambda x: (x[0] * 8, x[0] // 4, x[0] % 16), fc.Int(16), 1)
    assert bootstraps(lambda x: x[0] * 255, fc.Int(16), 1) <= 3 * 16


@pytest.mark.parametrize(
    ("kind", "high", "backend"),
    [
        (fc.Int(32), 100, "openfhe-bfv"),
        (fc.Int(16), 100, "openfhe-gates"),  # it may wrap
        (fc.Int(64), 100_000, "openfhe-gates"),  # no prime is large enough
        (fc.Fixed(32, 2), 100, "openfhe-gates"),  # its products are rounded
    ],
)
@pytest.mark.parametrize("length", [7, 8])
def test_sums_and_products_that_never_wrap_choose_bfv(kind, high, backend, length):
    @fc.kernel(x=fc.Words(kind, length, -high, high, batched=True))
    def centred(x):
        return (x * x.rotate(-2)).sum(), (x << 2) - x.sum()

    assert source_of("centred", centred).usual_backend == backend
    if backend == "openfhe-bfv":
        program = prepared(centred, backend)
        (x,) = centred.sample_inputs(centred.instance(None), 1).values()
        lines = [str(x @ np.roll(x, 2)), " ".join(map(str, 4 * x - x.sum()))]
        assert answer_in_clear(program) == {"output": lines}
        assert program.facts["depth"] == 1


@fc.kernel(x=fc.Words(fc.Int(16), lambda size: size), size=24, exact=np.sort)
def bubble(x):
    for end in reversed(range(len(x))):
        for i in range(end):
            swaps = x[i + 1] < x[i]
            x[i], x[i + 1] = fc.select(swaps, x[i + 1], x[i]), fc.select(swaps, x[i], x[i + 1])
    return x


# Lookups refresh the values that leave each window, which the whole program need not.
@pytest.mark.slow
@pytest.mark.parametrize(("backend", "error"), [("openfhe-gates", 0.02), ("concrete", 0.15)])
def test_samples_of_a_long_trace_count_its_bootstraps(backend, error, monkeypatch):
    whole = prepared(bubble, backend, to_run=False)
    monkeypatch.setattr(typed, "MOST_LOWERED_WHOLE", 1000)
    thinned = prepared(bubble, backend, to_run=False)
    assert thinned.basis is Basis.SAMPLES
    assert whole.basis is not Basis.SAMPLES
    assert thinned.tally.total() == pytest.approx(whole.tally.total(), rel=error)
    assert thinned.whole.output_bytes == 24 * whole.parameters.word_bytes(16)
