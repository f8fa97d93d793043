"""VIP-Bench on CKKS, in the clear, against the native forms and outside references."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from _fhecast_workloads import mnist
from _kepler import METHODS, bessel_weight
from scipy import optimize, special, stats

import fhecast as fc
from fhecast.store import downloads as outside
from support.programs import built_in, counts
from support.vip import benchmark, own_inputs

BLANK = ",".join(["0"] * 785) + "\n"


@pytest.mark.parametrize(
    ("name", "distance"),
    [("nr-solver", 1e-7), ("kepler", 2e-3), ("lda", 2e-3), ("mnist-cnn", 1e-9)],
)
def test_both_sizes_are_secure_and_near_the_native_form(name, distance):
    for size in (None, benchmark(name).full_size):
        program = built_in(f"vip/{name}", size=size)
        assert program.check.approximation_error < distance
        assert program.parameters.secure_bits >= 128


def test_newton_raphson_finds_square_roots_over_its_whole_range():
    c = np.linspace(1, 4, 256)
    assert benchmark("nr-solver")(c) == pytest.approx(np.sqrt(c), abs=1e-7)
    assert benchmark("nr-solver").exact(c) == pytest.approx(np.sqrt(c), abs=1e-11)


def test_every_method_solves_keplers_equation_over_its_whole_range():
    grid = np.meshgrid(np.linspace(0, np.pi, 64), np.linspace(0, 0.25, 4))
    mean, e = (axis.ravel() for axis in grid)
    roots = optimize.newton(lambda x: x - e * np.sin(x) - mean, mean, tol=1e-13)
    for method, found in zip(METHODS, benchmark("kepler")(mean, e), strict=True):
        assert list(map(method, mean, e)) == pytest.approx(roots, abs=1e-9), method.__name__
        assert found == pytest.approx(roots, abs=2e-3), method.__name__


def test_the_bessel_weights_are_scipys():
    for n in (1, 4, 15):
        assert bessel_weight(n, 0.25) == pytest.approx(2 * special.jv(n, n * 0.25) / n, rel=1e-9)


@pytest.mark.parametrize("size", benchmark("lda").sizes)
def test_lda_gives_the_log_odds_of_two_gaussians_with_one_covariance(size):
    inputs = own_inputs("lda", size)
    parts = [inputs["features"].T[inputs["labels"] == label] for label in (0, 1)]
    centred = np.concatenate([part - part.mean(axis=0) for part in parts])
    first, second = (
        stats.multivariate_normal(part.mean(axis=0), centred.T @ centred / size).logpdf(
            inputs["features"].T
        )
        + np.log(len(part))
        for part in parts
    )
    odds = benchmark("lda")(**inputs, size=size)[0]
    assert odds == pytest.approx(second - first, abs=2e-3)
    assert np.mean((odds > 0) == inputs["labels"]) > 0.75


def test_lda_takes_no_file():
    with pytest.raises(fc.InputError, match="Leave out --data"):
        built_in("vip/lda", data="samples.csv")


def test_the_trained_network_reads_every_test_digit(mirror):
    images, labels = mnist.held_out_digits()
    assert len(labels) == 100
    assert np.array_equal(mnist.trained_network().scores(images).argmax(axis=1), labels)


def test_the_circuit_reads_the_digits_of_a_file(mirror, tmp_path):
    images, labels = (part[50:53] for part in mnist.held_out_digits())
    file = tmp_path / "digits.csv"
    np.savetxt(file, np.c_[labels, images.reshape(3, -1)], "%d", ",")
    result = fc.measure("vip/mnist-cnn", data=file, size=3, backend="clear", repeats=1)
    assert result.answer == {"digit": ", ".join(map(str, labels))}
    assert not result.synthetic_inputs


@pytest.mark.parametrize(
    ("label", "options"),
    [
        ("first", {"header": False}),
        ("last", {"header": False}),
        (None, {"header": False, "sep": " ", "float_format": "%.18e"}),
        ("first", {"encoding": "utf-8-sig", "lineterminator": "\r\n", "sep": ";", "decimal": ","}),
        ("last", {"index": True}),
        (None, {"encoding": "utf-16", "sep": "\t"}),
    ],
)
def test_digits_are_read_as_people_save_them(tmp_path, label, options):
    images = np.pad(np.random.default_rng(0).integers(0, 256, (2, 26, 26)), [(0,), (1,), (1,)])
    table = pd.DataFrame(images.reshape(2, -1), dtype=float).add_prefix("pixel")
    if label:
        table.insert(0 if label == "first" else 784, "label", [0, 7])
    table.to_csv(tmp_path / "digits.csv", **{"index": False} | options)
    assert np.array_equal(mnist.read_digits(tmp_path / "digits.csv"), images)


def test_only_the_start_of_a_long_table_of_digits_is_read(tmp_path):
    (tmp_path / "digits.csv").write_text(f"{BLANK}\n" * 200 + "cut sh")
    assert 100 <= len(mnist.read_digits(tmp_path / "digits.csv")) < 200


def test_without_mnist_the_inputs_are_synthetic_and_cost_the_same(mirror, monkeypatch):
    real = built_in("vip/mnist-cnn")
    monkeypatch.delenv("FHECAST_MIRROR")
    synthetic = built_in("vip/mnist-cnn")
    assert (real.label.synthetic_inputs, synthetic.label.synthetic_inputs) == (False, True)
    assert (real.check.exact_answer, synthetic.check.exact_answer) == ({"digit": "7"}, {})
    assert counts(synthetic) == counts(real)


def test_damaged_weights_are_refused_not_replaced(no_data, workspace):
    folder = workspace / "data/cache/mnist"
    folder.mkdir(parents=True)
    for file in outside.files_of("mnist"):
        (folder / file).write_bytes(b"cut sh")
    with pytest.raises(fc.InputError, match="damaged or truncated"):
        built_in("vip/mnist-cnn")


def test_weights_may_import_nothing():
    with pytest.raises(pickle.UnpicklingError, match=r"builtins\.len"):
        mnist._PlainUnpickler(io.BytesIO(pickle.dumps(len))).load()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "Cannot read"),
        ("", "no rows of numbers"),
        ("1,2,3\n", "28×28 grey images: its rows have 3 cells"),
        (BLANK + BLANK.replace("0,0\n", "256,0\n"), "line 2, column '784': '256' is no pixel"),
        (BLANK.replace("0,0\n", "0.5,0\n"), "'0.5' is no pixel"),
        (BLANK * 2 + "7,0,0\n", "line 3, column '4': '' is no pixel"),
        (BLANK, "too few images. Give --size 1"),
    ],
)
def test_a_bad_file_of_digits_is_refused(tmp_path, text, message):
    file = tmp_path / "digits.csv"
    if text is not None:
        file.write_text(text)
    with pytest.raises(fc.InputError, match=message):
        built_in("vip/mnist-cnn", data=str(file), size=2)
