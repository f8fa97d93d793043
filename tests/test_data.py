"""The public helpers of a kernel's `load`."""

import numpy as np
import pytest

import fhecast as fc
from fhecast import data
from fhecast.store.weights import write_weights

# Text that the first release wrote for these fields.
FIELDS = {"bias": np.array([1 / 3, -2e-7]), "scores": {"images": 10}}
RELEASED = """{
"format": "fhecast-weights",
"format_version": 1,
"bias": [0.333333,-2e-07],
"scores": {"images":10}
}
"""


def test_the_public_names():
    names = ["MissingError", "Row", "Table", "cached", "fetch", "read_table", "read_weights"]
    assert sorted(data.__all__) == names


def test_released_weights_open_whole_and_are_written_alike(tmp_path, monkeypatch):
    monkeypatch.setattr("fhecast.store.weights.WEIGHTS", tmp_path)
    (tmp_path / "old.json").write_text(RELEASED)
    assert data.read_weights("old") == {"bias": [0.333333, -2e-7], "scores": {"images": 10}}
    write_weights("new", **FIELDS)
    assert (tmp_path / "new.json").read_text() == RELEASED


def test_the_shipped_weights_have_their_networks_shapes():
    shapes = {name: np.shape(part) for name, part in data.read_weights("cifar10").items()}
    assert shapes == {"filters": (16, 3, 3, 3), "weights": (10, 2, 16, 4, 4), "bias": (10,)}
    assert list(map(len, data.read_weights("resnet20")["ranges"])) == [16] * 7 + [32] * 6 + [64] * 6


def test_a_misspelt_name_is_refused_with_the_right_one():
    with pytest.raises(fc.InputError, match="cifar10"):
        data.read_weights("cifar1")
    with pytest.raises(fc.InputError, match="'mnist'"):
        data.fetch("mnsit", "mnist_test.csv")
    with pytest.raises(fc.InputError, match=r"mnist_test\.csv"):
        data.fetch("mnist", "mnist-test.csv")


def test_a_file_without_a_copy_is_missing(no_data):
    with pytest.raises(data.MissingError, match="FHECAST_MIRROR"):
        data.fetch("mnist", "mnist_test.csv")


def test_an_extract_is_kept_until_its_key_or_its_source_changes(tmp_path):
    source, calls = tmp_path / "source", []

    def extract(path):
        calls.append(path.read_text())
        return f"{calls[-1]}\r\né"

    for key, text in ("a1", "a1", "b1", "b2", "b2"):
        source.write_text(text)
        assert data.cached(key, source, extract) == f"{text}\r\né"
    assert calls == ["1", "1", "2"]


def test_a_table_gives_its_numbers_and_reports_what_was_not_used(tmp_path, caplog):
    (tmp_path / "t.csv").write_text("id;dose;label\n7;1,5;0\n8;NA;1\n")
    table = data.read_table(str(tmp_path / "t.csv"), ["label"])
    assert table.variables() == ["dose", "label"]
    assert [table.number(row, "dose") for row in table.rows] == [1.5, None]
    table.report("Doses are in mg.", used=table.variables())
    assert caplog.messages == ["t.csv: Left out column 'id': not used.", "t.csv: Doses are in mg."]
