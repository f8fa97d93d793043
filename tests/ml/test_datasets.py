import numpy as np
import pytest

from fhecast.assets.datasets import FARTHEST, load_dataset
from fhecast.circuit.errors import InputError

ROWS = [(i % 4, f"{(i * 7) % 11 + 0.25}", 100 + i) for i in range(20)]
CLEAN = "rooms,area,price\n" + "".join(f"{a},{b},{c}\n" for a, b, c in ROWS)


@pytest.fixture
def load(tmp_path):
    def load(text, target=None, seed=0, encoding="utf-8"):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return load_dataset(tmp_path / "t.csv", target, seed)

    return load


def arrays(data):
    return [a.tolist() for a in (data.training, data.labels, data.held_out, data.held_out_labels)]


def test_boston_is_standardized_and_split_at_its_median(mirror):
    data = load_dataset(None, None, 0)
    assert (data.training.shape, data.held_out.shape) == ((405, 13), (101, 13))
    assert data.labels.sum() + data.held_out_labels.sum() == 250
    assert np.allclose(data.training.mean(axis=0), 0)
    assert np.allclose(data.training.std(axis=0), 1)
    assert list(data.whole_steps) == ["CHAS", "RAD", "TAX"]
    assert not data.synthetic


def test_without_boston_the_records_are_labelled_synthetic(no_data):
    data = load_dataset(None, None, 0)
    assert data.synthetic
    assert len(data.training) + len(data.held_out) == 506
    assert "synthetic" in data.notes[0]


def test_the_seed_alone_picks_the_held_out_records(load):
    assert arrays(load(CLEAN)) == arrays(load(CLEAN)) != arrays(load(CLEAN, seed=1))
    assert load(CLEAN).held_out_labels.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", ";").replace(".", ","), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("Flats of 2024\n\n" + CLEAN.replace("\n", "\n,,\n", 3), "utf-8"),
        ("".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.split())), "utf-8"),
        ("".join(f"{i or 'ID'},{line}\n" for i, line in enumerate(CLEAN.split())), "utf-8"),
        (CLEAN.partition("\n")[2], "utf-8"),
    ],
)
def test_a_table_is_read_as_people_save_it(load, text, encoding):
    assert arrays(load(text, encoding=encoding)) == arrays(load(CLEAN))


@pytest.mark.parametrize("target", ["area", " AREA", "2"])
def test_the_target_is_named_or_numbered(load, target):
    assert load(CLEAN, target).columns == ["rooms", "price"]


@pytest.mark.parametrize("classes", [("no", "Yes"), ("B", "M"), ("-1", "1"), ("2", "4.0")])
def test_two_values_are_the_classes_however_uneven(load, classes):
    text = "x,kind\n" + "".join(f"{i},{classes[i >= 4]}\n" for i in range(20))
    data = load(text)
    assert data.labels.sum() + data.held_out_labels.sum() == 16


def test_huge_constant_and_stray_values_stay_finite(load):
    rows = [f"{i + 1}e300,7,{i % 3 + 1e9 * (i == j)},{i}\n" for j in [5] for i in range(20)]
    found = [load("a,same,b,y\n" + "".join(rows), seed=seed) for seed in range(12)]
    assert all(data.columns == ["a", "b"] and np.isfinite(data.training).all() for data in found)
    assert max(data.held_out.max() for data in found) == FARTHEST


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        (CLEAN.replace("1,7.25", "one,7.25"), None, r"line 3, column 'rooms': 'one' is text"),
        (CLEAN.replace("1,7.25", "1,"), None, r"line 3, column 'area': the value is missing"),
        (CLEAN.replace("101", "NA"), None, r"line 3, column 'price': the value is missing"),
        (CLEAN.replace("101", "dear"), None, r"line 3, column 'price': 'dear' is not a number"),
        (CLEAN, "prise", r"no column 'prise'. Did you mean 'price'"),
        ("x,y\n" + "1,5\n2,5\n" * 5, None, r"column 'y': every value is 5, so there is a single"),
        ("x,y\n" + "1,a\n2,b\n3,c\n" * 5, None, r"column 'y': the target has 3 classes"),
        ("x,y\n" + "1,0\n2,0\n" * 5 + "3,1\n", None, r"column 'y': one class has only 1 of the 11"),
        ("x,y\n" + "1,0\n1,1\n" * 5, None, "no feature varies"),
        ("id,y\n" + "1,0\n2,1\n" * 5, None, "no feature varies"),
        ("y\n1\n2\n", None, "too little to train on"),
    ],
)
def test_a_faulty_table_is_refused_by_its_place(load, text, target, message):
    with pytest.raises(InputError, match=message):
        load(text, target)
