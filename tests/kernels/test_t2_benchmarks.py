"""Each benchmark against a reference that shares no code with it."""

import zlib

import numpy as np
import pytest
from scipy.spatial import distance
from scipy.stats import chisquare

from fhecast.frontends.finding import built_in
from fhecast.frontends.options import with_options
from support.t2 import printed


def run(name, size=None, **options):
    """The values that it encrypts, in order, and the numbers that it prints."""
    program = built_in()[f"t2/{name}"]
    circuit = with_options(program, {"size": size, **options}).compile().circuit
    inputs = [slot for node in circuit.nodes if node.op == "input" for slot in node.slots]
    lines = printed(program, size=size, **options)
    return np.array(inputs), np.array(" ".join(lines).split(), dtype=float)


def sizes(*names):
    every = [(name, size) for name in names for size in built_in()[f"t2/{name}"].paper_sizes]
    return pytest.mark.parametrize(("name", "size"), [*every, (names[0], 3)])


@pytest.mark.parametrize("name", ["chi-squared", "chi-squared-real"])
def test_chi_squared(name):
    counts, (alpha, *betas) = run(name)
    share = (2 * counts[0] + counts[1]) / (2 * counts.sum())
    expected = counts.sum() * np.array([share**2, 2 * share * (1 - share), (1 - share) ** 2])
    statistic = alpha / (2 * counts.sum()) * sum(1 / beta for beta in betas)
    assert statistic == pytest.approx(chisquare(counts, expected).statistic)
    assert statistic > 0


@sizes("neural-network", "neural-network-real")
def test_neural_network(name, size):
    image, scores = run(name, size)
    scale = 16 if name.endswith("real") else 1
    first = (
        np.fromfunction(lambda j, i: (i * (j + 3) + j) % 67 % 9 - 4, (size, 64), dtype=int) / scale
    )
    second = (
        np.fromfunction(lambda j, i: (i * (j + 5) + j) % 13 % 5 - 2, (10, size), dtype=int) / scale
    )
    first[:, 0] = second[:, 0] = 1
    right = second @ (first @ image + np.arange(size) % 3 / scale) ** 2 + np.arange(10)
    assert scores == pytest.approx(right, abs=1e-4, rel=1e-5)


@sizes("logistic-regression-real")
def test_logistic_regression_is_near_the_sigmoid(name, size):
    record, (score,) = run(name, size)
    x = record @ np.array([1, *(0.5 - np.arange(1, size) % 2)]) + 0.5
    assert score == pytest.approx(1 / (1 + np.exp(-x)), abs=abs(x) ** 5 / 480 + 1e-6)


@sizes("logistic-regression")
def test_logistic_regression_on_integers_is_48_times_the_series(name, size):
    record, (score,) = run(name, size)
    x = record @ np.array([1, *(2 - np.arange(1, size) % 2 * 4)]) + 2
    assert score == round(48 * np.polyval([-1 / 48, 0, 1 / 4, 1 / 2], x))


@sizes("matmul", "matmul-real")
def test_matmul(name, size):
    inputs, product = run(name, size)
    a, b = inputs.reshape(2, size, size)
    assert product == pytest.approx((a @ b).ravel())


@sizes("batched-pir", "batched-pir-real")
def test_batched_pir(name, size):
    inputs, reply = run(name, size)
    query, database = inputs.reshape(2, size)
    assert np.flatnonzero(reply).tolist() == [query.argmax()]
    assert reply.sum() == database[query.argmax()]


@sizes("binary-pir")
def test_binary_pir(name, size):
    (*database, index, _), (reply,) = run(name, size)
    assert reply == database[index] > 0


@sizes("euclidean", "euclidean-real")
def test_euclidean(name, size):
    inputs, (found,) = run(name, size)
    assert found == pytest.approx(distance.sqeuclidean(*inputs.reshape(2, size)), rel=1e-5)


@sizes("manhattan", "manhattan-binary")
def test_manhattan(name, size):
    inputs, (found,) = run(name, size)
    assert found == distance.cityblock(*inputs[:-1].reshape(size, 2).T) > 0


@sizes("hamming")
@pytest.mark.parametrize("word_bits", [None, 4])
def test_hamming(name, size, word_bits):
    inputs, (found,) = run(name, size, word_bits=word_bits)
    assert 0 < found == size * distance.hamming(*inputs[:-1].reshape(size, 2).T) < size


@sizes("insertion-sort", "batcher-sort")
def test_sorts(name, size):
    for count in (size, size + 3):
        items, found = run(name, count)
        assert found.tolist() == sorted(items) != items.tolist()


@pytest.mark.parametrize("size", [1, 4, 9])
def test_crc32(size):
    assert run("crc32", size)[1] == zlib.crc32(b"123456789"[:size])


def test_crc8_gives_the_catalogued_check_value():
    assert run("crc8", 9)[1] == 0xA1
