"""The packing, the server's kernels and the bounds, without encryption."""

import runpy
from pathlib import Path

import _learning
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fhecast.ir.primes import is_prime
from fhecast.papers.ml.datasets import LIMIT, load_dataset
from fhecast.papers.ml.learning import models
from fhecast.papers.ml.learning.encoding import choose_encoding, quantized, quantized_by_class
from fhecast.papers.ml.learning.experiments import EXPERIMENTS, OURS
from fhecast.papers.ml.learning.layout import Layout
from fhecast.papers.ml.roles.task import Task
from support.learning import AWKWARD, write_awkward, write_table

shapes = st.tuples(st.integers(2, 40), st.integers(1, 37), st.integers(0, 99))


class Slots(np.ndarray):
    def rotate(self, offset):
        return np.roll(self, -offset)


def slots(tiles):
    return [tile.view(Slots) for tile in tiles]


def packed(rows, layout):
    starts = range(0, len(rows), layout.height)
    return [slots(layout.tiles(rows[start : start + layout.height])) for start in starts]


def integers(rows, features, seed):
    return np.random.default_rng(seed).integers(-9, 10, (rows, features))


@given(shapes)
def test_the_packed_gradient_and_scores_are_the_plain_ones(shape):
    rows, layout, cubic = integers(*shape), Layout(shape[1], 64, False), models.Cubic.of_integers(2)
    weights, table = slots(layout.in_every_row(rows[0])), packed(rows, layout)
    sums = _learning.gradient(table, weights, layout.tile, cubic)
    assert layout.first_row(sums).tolist() == models.gradient(rows, rows[0], cubic).tolist()
    scores = [layout.first_column(_learning.scores(block, weights, layout.tile)) for block in table]
    assert np.concatenate(scores)[: len(rows)].tolist() == (rows @ rows[0]).tolist()


@given(shapes)
def test_the_packed_sums_fill_every_row_and_give_the_distances(shape):
    rows, layout = integers(*shape), Layout(shape[1], 64, True)
    labels, table = np.arange(len(rows)) % 2, packed(rows, layout)
    narrow = layout._replace(features=layout.width)
    tiles = [block[0] for block in packed(np.outer(labels, [1] * layout.width), narrow)]
    sums = _learning.class_sums(table, tiles, layout.tile)
    gaps = [
        layout.first_column(_learning.distance_gaps(block, sums, layout.tile)) for block in table
    ]
    expected = models.scores(rows, models.class_sums(rows, labels))
    assert np.concatenate(gaps)[: len(rows)].tolist() == expected.tolist()


def test_the_built_in_programs_have_the_servers_tiles_and_cubic():
    programs = runpy.run_path(str(Path(_learning.__file__).parent / "ml" / "server.py"))
    by_rows, by_features = Layout(14, 4096, True), Layout(14, 4096, False)
    assert (programs["BY_ROWS"], programs["BY_FEATURES"]) == (by_rows.tile, by_features.tile)
    assert programs["CUBIC"] == models.Cubic.of_reals(models.CUBE / by_features.height)


def test_the_cubic_is_the_studys_in_reals_and_in_integers():
    z = np.arange(-28, 29) / 4
    rest = 1 - (0.5 + 0.197 * z - 0.004 * z**3)
    for cubic, unit in ((models.Cubic.of_reals(), 1), (models.Cubic.of_integers(2), 4)):
        scaled = z * unit
        found = (scaled**3 + cubic.linear * scaled + cubic.constant) * models.CUBE / unit**3
        assert found == pytest.approx(rest)


def test_the_cubics_largest_size_is_as_stated():
    scores = np.linspace(-models.WIDEST_SCORE, models.WIDEST_SCORE, 4001)
    _, linear, constant = models.Cubic.of_reals()
    largest = np.abs(scores**3 + linear * scores + constant).max()
    assert largest == pytest.approx(models.LARGEST_CUBIC)
    assert models.WIDEST_SCORE > models.SCORE_LIMIT


@given(shapes, st.integers(1, 12))
def test_rounding_keeps_each_classes_sums(shape, bits):
    rows, labels = integers(*shape) / 7, np.arange(shape[0]) % 2
    errors = quantized_by_class(rows, labels, bits) - rows * 2**bits
    assert np.abs(errors).max() < 1
    assert np.abs(models.class_sums(errors, labels)).max() <= 0.5


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.integers(60, 2000), st.integers(2, 40), st.sampled_from(OURS), st.sampled_from([*AWKWARD])
)
def test_any_table_is_within_its_shapes_bound(tmp_path_factory, rows, width, experiment, kind):
    path = write_awkward(tmp_path_factory.mktemp("table") / "t.csv", kind, rows, width)
    task = Task(experiment, load_dataset(path, None, 0), 8)
    assert np.abs(task.clear_scores).max() <= task.encoding.bound
    assert task.has_means or np.abs(task.rows @ task.clear_model[0]).max() <= models.SCORE_LIMIT
    if found := task.quantization():
        assert found.largest <= found.bound < task.encoding.parameters.plain_modulus / 2


@pytest.mark.parametrize("experiment", OURS, ids=lambda experiment: experiment.name)
@pytest.mark.parametrize("shape", [(4, 1), (LIMIT.cells // 2, 2), (4, LIMIT.cells // 6)])
def test_the_extreme_shapes_get_secure_parameters(experiment, shape):
    for steps in (1, 1000):
        assert choose_encoding(experiment, *shape, steps).parameters.secure_bits >= 128


@pytest.mark.parametrize("name", ["means-bfv-encrypted", "logistic-bfv-encrypted"])
@pytest.mark.parametrize("kind", AWKWARD)
def test_rounding_costs_an_awkward_table_under_a_point(tmp_path, name, kind):
    data = load_dataset(write_awkward(tmp_path / "t.csv", kind, 5000, 3), None, 0)
    task = Task(EXPERIMENTS[name], data, 8)
    rounded, clear = (
        np.mean((scores > 0) == data.held_out_labels)
        for scores in (task.in_integers[-1], task.clear_scores)
    )
    assert abs(rounded - clear) < 0.01


def test_rounding_does_not_move_the_same_rows_in_every_column():
    raised = quantized_by_class(np.full((100, 50), 0.25), np.arange(100) % 2, 1)
    assert raised.sum(axis=1).min() > 5


def test_weights_that_outgrow_the_bound_are_cut_back(tmp_path):
    data = load_dataset(write_table(tmp_path / "t.csv"), None, 0)
    task, sent = Task(EXPERIMENTS["logistic-bfv-encrypted"], data, 4), []
    model = task.train(lambda weights: sent.append(weights[0]) or np.full((1, 4), 1e30))
    gradient = models.gradient(task.table.astype(float), sent[-1], task.encoding.cubic)
    assert 0 < np.abs(gradient).max() <= task.encoding.bound
    assert np.linalg.norm(model) == pytest.approx(4 * models.LONGEST_STEP)


def test_the_check_sees_one_wrong_score(tmp_path):
    data = load_dataset(write_table(tmp_path / "t.csv"), None, 0)
    for name, step in (("means-bfv-clear", 1), ("means-ckks-clear", 0.1)):
        task = Task(EXPERIMENTS[name], data, 8)
        bits = task.encoding.query_bits
        scores = models.scores(quantized(task.queries, bits), quantized(task.clear_model, bits))
        assert task.is_right(scores)
        scores[-1] += step
        assert not task.is_right(scores)


@given(st.integers(0, 20_000))
def test_primality_agrees_with_trial_division(number):
    assert is_prime(number) == (number > 1 and all(number % k for k in range(2, number)))


def test_primality_of_wide_numbers():
    assert is_prime(2**61 - 1)
    assert not is_prime(3215031751)
    assert not is_prime((2**31 - 1) * 1000003)
