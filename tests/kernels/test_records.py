import numpy as np
import pytest
from _fhecast_workloads.records import default_records, read_records

from fhecast.errors import InputError

FEATURES = [[0.5, -0.25, 1], [-1, 0.125, 1], [0, 1, 1]]
ROWS = "0.5,-0.25,1\n-1,0.125,0\n0,1,1\n"
CLEAN = "a,b,label\n" + ROWS


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "train.csv").write_bytes(text.encode())
        return read_records(tmp_path / "train.csv")

    return read


def test_the_default_records_train_to_their_known_accuracy(mirror):
    if not (mirror / "logreg").is_dir():
        pytest.skip("FHECAST_MIRROR holds no copy of the infant mortality records")
    features, labels, names = default_records()
    assert (features.shape, labels.sum(), np.abs(features).max()) == ((1024, 10), 512, 1)
    assert (names[0], names[-1]) == ("BWTR14", "intercept")
    weights = np.zeros(10)
    for _ in range(200):
        weights += features.T @ (labels - 1 / (1 + np.exp(-features @ weights))) / 1024
    assert ((features @ weights > 0) == labels).mean() == pytest.approx(0.839, abs=0.005)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "a,b,sick\n" + ROWS,
        "Target,a,b\n1,0.5,-0.25\n-1,-1,0.125\n+1,0,1\n",
        "a,Y,b\n0.5,TRUE,-0.25\n-1,False,0.125\n0,true,1\n",
        "a,b,c\n0.5,-0.25,yes\n-1,0.125,No\n0,1,YES\n",
        ",a,b,label\n0,0.5,-0.25,1.0\n1,-1,0.125,0.0\n2,0,1,1.0\n",
        "Unnamed: 0,a,b,c\n0,0.5,-0.25,1\n1,-1,0.125,0\n2,0,1,1\n",
        "# class,a,b\n1,0.5,-0.25\n0,-1,0.125\n1,0,1\n",
        "# class a b\n1 0.5 -0.25\n0 -1 0.125\n1 0 1\n",
        "Trial 7,,\nMarch, north wing\n\n# a note\n" + CLEAN + ",,\n",
        "\ufeff" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("0,1,1", "a,b,label\n0,1.0000000000000002,1"),
    ],
)
def test_spellings_of_one_table_give_the_same_records(read, text):
    features, labels, names = read(text)
    assert (features.tolist(), labels.tolist()) == (FEATURES, [1, 0, 1])
    assert names == ["a", "b", "intercept"]


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "Trial 7\n\n" + ROWS,
        "# a note\n" + ROWS,
        ROWS.replace(",", " "),
        ROWS.replace(",", ";").replace(".", ","),
        "0.5,-0.25,yes\n-1,0.125,no\n0,1,yes\n",
    ],
)
def test_without_a_header_the_first_row_is_data(read, text):
    features, labels, names = read(text)
    assert (features.tolist(), labels.tolist()) == (FEATURES, [1, 0, 1])
    assert names == ["1", "2", "intercept"]


def test_numbered_columns_beside_a_named_label_are_a_header(read):
    assert read("0,1,label\n" + ROWS).features.tolist() == FEATURES


def test_y_is_a_feature_beside_a_label(read):
    assert read("x,y,label\n" + ROWS).names == ["x", "y", "intercept"]


@pytest.mark.parametrize(("constant", "added"), [(0.5, []), (0, ["intercept"])])
def test_a_constant_column_is_the_intercept_unless_zero(read, constant, added):
    assert read(f"a,c,y\n1,{constant},0\n0,{constant},1\n").names == ["a", "c", *added]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "0,,1", "line 5, column 'b': the value is missing"),
        (CLEAN + "#N/A,0,1", "line 5, column 'a': the value is missing"),
        (CLEAN + "#DIV/0!,0,1", "line 5, column 'a': '#DIV/0!' is not a number"),
        (CLEAN + "0,high,1", "line 5, column 'b': 'high' is not a number"),
        (CLEAN + "0,inf,1", "line 5, column 'b': 'inf' is not a number"),
        (CLEAN + "0,-1.5,1", r"line 5, column 'b': -1.5 lies outside \[-1, 1\].*Scale"),
        (CLEAN + "0,0", "line 5, column 'label': the label is missing"),
        (CLEAN + "0,0,2", "line 5, column 'label': '2' is not a label"),
        (CLEAN + "0,0,maybe", "line 5, column 'label': 'maybe' is not a label"),
        (CLEAN + "0,0,-1", "line 5, column 'label': the labels mix 0 and -1, here and on line 3"),
        (CLEAN + "0,0,1,1", "line 5: there are more cells"),
        ("0.5,oops,1\n" + ROWS, "line 1, column '2': 'oops' is not a number"),
        ("0.5,0.5,y\n" + ROWS, "line 1, column '3': 'y' is not a label"),
        ("NA,NA,NA\n" + ROWS, "line 1, column '3': the label is missing"),
        ("0.5,1\n" + ROWS, "line 1, column '3': the label is missing"),
        ("label,a\n" + ROWS, "line 2: there are more cells"),
        ("a,label\n0.5,1\n0.2,1\n", "column 'label': every label is 1"),
        ("a,class,Outcome\n" + ROWS, "'class' and 'Outcome' could mean the same"),
        ("a,label,label\n" + ROWS, r"'label \(2\)' and 'label \(3\)' could mean the same"),
        ("a,,label\n" + ROWS, "column 2 has no name"),
        ("a,intercept,label\n" + ROWS, "'intercept' is not a constant"),
        ("label\n0\n1\n", "at least one feature"),
        ("a,b,label\n", "no rows of numbers"),
        ("", "It is empty"),
        ("\x7fELF\0", "not a text file"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(read, text, message):
    with pytest.raises(InputError, match=rf"train\.csv.*{message}"):
        read(text)


def test_what_is_left_out_or_added_is_reported(read, caplog):
    assert read("x,sick,ID\n0.5,1,p0\n-0.5,0,p1\n").names == ["x", "intercept"]
    assert caplog.messages == [
        "train.csv: Left out column 'ID': an identifier.",
        "train.csv: The label is column 'sick'.",
        "train.csv: Added a last feature of ones, for the intercept.",
    ]
