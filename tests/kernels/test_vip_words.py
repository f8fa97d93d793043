"""VIP-Bench on words, in the clear, against the native forms and outside references."""

import math
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import hamming, squareform

from fhecast.frontends.python.finding import built_in
from fhecast.frontends.python.words.kernel import WordKernel, flattened
from fhecast.papers.vip.published import BENCHMARKS
from support.vip import benchmark, own_inputs

ON_WORDS = [name for name in BENCHMARKS if isinstance(benchmark(name), WordKernel)]


def test_the_suite_is_the_papers():
    assert {name[4:] for name in built_in() if name.startswith("vip/")} == set(BENCHMARKS)
    assert (len(BENCHMARKS), len(ON_WORDS)) == (18, 14)
    stated = {"bubble-sort": 256, "edit-distance": 8, "fft-int": 256}
    assert {name: benchmark(name).full_size for name in stated} == stated


@pytest.mark.slow
@pytest.mark.parametrize("size", ["size", "full_size"])
@pytest.mark.parametrize("name", ON_WORDS)
def test_the_oblivious_form_agrees_with_the_native_one(name, size):
    kernel = benchmark(name)
    instance = kernel.instance(getattr(kernel, size))
    traced = kernel.traced(instance)
    native = kernel.native_numbers(traced, instance)
    assert traced.numbers == pytest.approx(native, rel=0, abs=kernel.tolerance or 0)
    assert any(native)


def test_hamming_distance_is_scipys():
    inputs = own_inputs("hamming-distance")
    assert benchmark("hamming-distance")(**inputs) == 256 * hamming(*inputs.values())


def test_dot_product_holds_at_the_ends_of_its_range():
    assert benchmark("dot-product")([50] * 8192, [-50] * 8192) == -2500 * 8192


def test_the_image_filters_are_scipys():
    flat = own_inputs("x-gradient")["image"]
    image = flat.reshape(16, 16)
    sobel = ndimage.sobel(image, axis=1, mode="constant")
    assert np.array_equal(benchmark("x-gradient")(flat), sobel.ravel())
    falling, rising = (
        ndimage.correlate(image, taps, mode="constant", origin=-1)
        for taps in ([[1, 0], [0, -1]], [[0, 1], [-1, 0]])
    )
    assert np.array_equal(benchmark("roberts-cross")(flat), (falling**2 + rising**2).ravel())


def test_a_regressions_loss_is_its_squared_misses():
    x, miss, ones = np.array([-4, -1, 0, 3]), np.array([0, 2, 0, -3]), np.ones(4, int)
    line, parabola = 3 * x - 5, -2 * x**2 + 3 * x - 5
    predicted, loss = benchmark("linear-regression")(x, line + miss, 3 * ones, -5 * ones)
    assert (list(predicted), loss) == (list(line), 13)
    model = (-2 * ones, 3 * ones, -5 * ones)
    predicted, loss = benchmark("poly-regression")(x, parabola + miss, *model)
    assert (list(predicted), loss) == (list(parabola), 13)


@pytest.mark.parametrize("steps", [1, 32, 4096])
def test_eulers_method_approaches_e(steps):
    found = benchmark("eulers-approx")([1.0], size=steps)
    assert found == pytest.approx((1 + 1 / steps) ** steps, abs=steps * 2**-28 * math.e)
    assert 0 < math.e - found < 1.5 / steps


@pytest.mark.parametrize("density", [0, 0.3, 0.7, 1])
def test_triangles_are_a_sixth_of_the_trace_of_the_cube(density):
    edges = (np.random.default_rng(0).random(45) < density).astype(int)
    cube = np.linalg.matrix_power(squareform(edges), 3)
    assert benchmark("triangle-count")(edges, size=10) == np.trace(cube) // 6


def test_mersenne_is_numpys_mt19937_past_a_second_twist():
    generator = np.random.MT19937(7)
    generator.state = generator.state | {"state": generator.state["state"] | {"pos": 624}}
    state = generator.state["state"]["key"].copy()
    expected = generator.random_raw(700).tolist()
    assert benchmark("mersenne")(state, size=700) == expected
    assert benchmark("mersenne").exact(state, 700).tolist() == expected


def test_mersennes_own_state_is_the_standard_seeding():
    assert np.array_equal(
        own_inputs("mersenne")["state"], np.random.RandomState(5489).get_state()[1]
    )


@pytest.mark.parametrize(
    "values", [[5], [1, 2, 3], [4, 3, 2, 1, 0], [2**31 - 1, -(2**31), 0, -1, 0, 2**31 - 1]]
)
def test_bubble_sort_sorts(values):
    assert benchmark("bubble-sort")(values) == sorted(values)
    assert benchmark("bubble-sort").exact(np.array(values)).tolist() == sorted(values)


def test_the_activations_bend_at_zero():
    relu, leaky = benchmark("nonlinear-nn")([-8, -1, 0, 0.5, 8])
    assert relu == [0, 0, 0, 0.5, 8]
    assert leaky == pytest.approx([-0.08, -0.01, 0, 0.5, 8], abs=2**-11)


@cache
def levenshtein(a, b):
    """By its definition."""
    if not (a and b):
        return len(a + b)
    changed = levenshtein(a[1:], b[1:]) + (a[0] != b[0])
    return min(changed, levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1)


def test_edit_distance_is_levenshteins():
    kernel, short = benchmark("edit-distance"), ["".join(s) for s in product("AC", repeat=3)]
    long = [("GATTACAT", "ATTACATG"), ("AAAAAAAA", "CCCCCCCC"), ("AAAAAAA", "CCCCCCC")]
    for a, b in [*product(short, short), *long, ("A", "ACGTACGTA")]:
        codes = (np.array(list(strand.encode())) for strand in (a, b))
        assert kernel(a, b) == kernel.exact(*codes) == levenshtein(a, b)


@pytest.mark.parametrize(("size", "bound"), [(8, 0.01), (256, 0.3)])
def test_the_fft_is_numpys_but_for_rounding(size, bound):
    signal = own_inputs("fft-int", size)["signal"]
    re, im, restored = benchmark("fft-int")(signal)
    assert np.abs(np.array(re) + 1j * np.array(im) - np.fft.fft(signal)).max() < bound
    assert restored == pytest.approx(signal, abs=8 / 256)


def test_the_largest_signal_does_not_overflow_the_fft():
    re, _, restored = benchmark("fft-int")([0.4375] * 256)
    assert (re, restored) == ([112] + [0] * 255, [0.4375] * 256)


@pytest.mark.parametrize(("share_of_b", "sign"), [(0, -1), (1, -1), (0.5, 1)])
def test_parrondos_games_lose_apart_and_win_together(share_of_b, sign):
    rng, rounds = np.random.default_rng(0), 1000 * 1000
    tosses, plays_b = rng.integers(0, 256, rounds), rng.random(rounds) < share_of_b
    gain, won, lost = benchmark("parrondo").exact(tosses, plays_b, 1000)
    assert np.sign(gain) == np.sign(won - lost) == sign


@pytest.mark.parametrize(("toss", "outcome"), [(0, [64, 4, 0]), (255, [-64, 0, 4])])
def test_parrondos_counters_hold_an_unbroken_streak(toss, outcome):
    assert flattened(benchmark("parrondo")([toss] * 64, [0, 1] * 32)) == outcome
