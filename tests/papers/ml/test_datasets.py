import os
import re

import numpy as np
import pytest

from fhecast.errors import InputError
from fhecast.papers.ml.datasets import FARTHEST, LIMIT, load_dataset

ROWS = [(i % 4, f"{(i * 7) % 11 + 0.25}", 100 + i) for i in range(20)]
CLEAN = "rooms,area,price\n" + "".join(f"{a},{b},{c}\n" for a, b, c in ROWS)


def with_column(name, cell, *, last=False):
    cells = [name, *map(cell, range(1, len(ROWS) + 1))]
    pairs = zip(cells, CLEAN.split(), strict=True)
    return "".join(f"{line},{new}\n" if last else f"{new},{line}\n" for new, line in pairs)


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


@pytest.mark.parametrize("rows", range(6, 19))
def test_the_number_held_out_does_not_depend_on_the_classes(load, rows):
    found = set()
    for ones in range(3, rows - 2):
        data = load("x,y\n" + "".join(f"{i * 7 % 19},{int(i < ones)}\n" for i in range(rows)))
        assert set(data.labels) == set(data.held_out_labels) == {0, 1}
        found.add(len(data.held_out_labels))
    assert len(found) == 1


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


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (with_column("id", lambda i: f"#{i}" if i % 2 else f"k{i}"), "leading #.*lines 2, 4"),
        (with_column("Order ID", lambda i: f"#{i}"), "'Order ID': an identifier"),
        (with_column("#", str), "'#': an identifier"),
        (with_column("id", str, last=True), "'id': an identifier"),
        (with_column("PassengerId", lambda i: 7 * i), "'PassengerId': an identifier"),
        (with_column("visit_id", lambda i: i // 2), "'visit_id': an identifier"),
        (with_column("No.", str), "'No.': an identifier"),
        (with_column("Unnamed: 0", str), "'Unnamed: 0': an identifier"),
        (with_column("", lambda i: f'"{i}"')[1:], "column 1: without a name"),
        (with_column("", lambda i: f"flat{i}")[1:], "column 1: without a name"),
        (with_column("Extra", lambda i: "", last=True), "'Extra': empty"),
        (with_column("Notes", lambda i: "damp" * (i == 3), last=True), "'Notes': remarks"),
        (with_column("floors", lambda i: 1), "'floors': constant"),
        (with_column("id", str) + "Total,30,100,2190\n", "line 22: a total"),
        (with_column("id", str) + "Mean,1.5,5,109.5\n", "line 22: a summary"),
        (CLEAN + f"30,{sum(float(row[1]) for row in ROWS)},2190\n", "line 22: the sum"),
        (CLEAN + "Source: land registry\n", "line 22: a summary or a remark"),
        (CLEAN + "#1,2.5,130\n", "line 22: a comment"),
        (CLEAN + "rooms,area,price\n", "line 22: the header again"),
        (CLEAN.replace("price\n", "price\n,m²,€\n"), "line 2: units"),
        ("Exported,2024\n" + CLEAN, "line 1: above the table"),
        (CLEAN.replace("rooms,area,price", "1998,1999,2000"), "Line 1 is the header"),
        (CLEAN.replace("rooms,area,price", "rooms,1990,2010"), "Line 1 is the header"),
        (CLEAN.replace("rooms,area", "x,x"), r"'x \(1\)', 'x \(2\)'"),
        (CLEAN.partition("\n")[2], "no header: line 1 is a record"),
    ],
)
def test_what_is_no_record_or_feature_is_left_out_and_named(load, text, note):
    data = load(text)
    assert arrays(data) == arrays(load(CLEAN))
    assert re.search(note, "\n".join(data.notes))


@pytest.mark.parametrize("name", ["paid", "NO", "mass index", "index"])
def test_a_measurement_is_not_taken_for_an_identifier(load, name):
    assert name in load(with_column(name, lambda i: 3 * i)).columns


def test_a_class_may_be_called_total(load):
    assert load(with_column("class", lambda i: ("total", "partial")[i % 2])).records == 20


@pytest.mark.parametrize("words", [("no", "Yes"), ("FALSE", "true"), ("N", "Y")])
def test_yes_and_no_are_one_and_zero(load, words):
    spelt, numbered = (with_column("lift", lambda i, w=w: w[i % 2]) for w in (words, "01"))
    assert arrays(load(spelt)) == arrays(load(numbered))


def test_the_accuracy_of_guessing_is_on_the_held_out_records(load):
    data = load("x,y\n" + "".join(f"{i % 7},{int(i >= 4)}\n" for i in range(50)))
    assert data.majority_accuracy == 9 / 10


def test_a_table_past_the_limit_is_refused(load, tmp_path):
    with pytest.raises(InputError, match="limit of 2,000,000 cells"):
        load(("7," * 999 + "7\n") * 2001)
    os.truncate(tmp_path / "t.csv", LIMIT.bytes + 1)
    with pytest.raises(InputError, match="limit of 64,000,000 bytes"):
        load_dataset(tmp_path / "t.csv", None, 0)


@pytest.mark.parametrize("target", ["area", " AREA", "2"])
def test_the_target_is_named_or_numbered(load, target):
    assert load(CLEAN, target).columns == ["rooms", "price"]


@pytest.mark.parametrize("classes", [("no", "Yes"), ("B", "M"), ("-1", "1"), ("2", "4.0")])
def test_two_values_are_the_classes_however_uneven(load, classes):
    text = "x,kind\n" + "".join(f"{i},{classes[i >= 4]}\n" for i in range(20))
    data = load(text)
    assert data.labels.sum() + data.held_out_labels.sum() == 16


@pytest.mark.parametrize("scale", [(-1, 1), (-1, 0, 1), (-2, -1, 0, 1, 2), (-9, -0.1, 0.1)])
def test_a_true_value_below_zero_is_no_code(load, scale):
    assert "x" in load(with_column("x", lambda i: scale[i % len(scale)])).columns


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
        (CLEAN.replace("1,7.25", "no,7.25"), None, r"line 3, column 'rooms': 'no' is text"),
        (CLEAN.replace("7.25", "-99.0"), None, r"line 3, column 'area': -99.0 looks like a code"),
        (CLEAN.replace("1,7.25", "-1,7.25"), None, r"line 3, column 'rooms': -1 looks like a code"),
        (CLEAN.replace("7.25", "-9"), None, r"line 3, column 'area': -9 looks like a code"),
        (CLEAN.replace("101", "-1"), None, r"line 3, column 'price': -1 looks like a code"),
        (CLEAN.replace("101", "9999"), None, r"line 3, column 'price': 9999 looks like a code"),
        ("x,y\n" + "1,0\n2,1\n" * 5 + "3,-1\n", None, r"line 12, column 'y': -1 looks like a code"),
        (CLEAN.replace("rooms,area,price", "0,1,2"), None, "line 1: .* the header or a record"),
        (with_column("", lambda i: i % 3)[1:], None, "line 2: there are more cells"),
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
