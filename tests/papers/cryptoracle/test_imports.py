import pytest

import fhecast as fc
from fhecast.api.importing import import_files
from fhecast.papers.cryptoracle import imports
from fhecast.papers.cryptoracle.imports import Imported, read_cryptoracle
from fhecast.store.disk.paths import Workspace
from support.programs import fhecast

# Invented values, in the authors' layout.
HEADER = (
    "CPU Model Name,CPU Cores,security_standard_level,n,batch_size,depth,num_threads,"
    "CKKS_Rotate Time,CKKS_Rotate Energy,CKKS_Rotate Power,CKKS_Rotate IPC,"
    "CKKS_Rescale Time,CKKS_Rescale Energy,cifar10 Time\n"
)
ROWS = """AMD Ryzen 5 1234X 6-Core Processor,12,none,15,12,10,4,0.25,15,120,2.5,0.001,0.06,NaN
AMD Ryzen 5 1234X 6-Core Processor,12,128c,12,12,10,4,0.5,500,1000,,nan,,
AMD Ryzen 5 1234X 6-Core Processor,12,none,1,1,1,4,,,,,,,3.5
"""


def saved(tmp_path, text=HEADER + ROWS, name="mine.csv"):
    (tmp_path / name).write_text(text, newline="")
    return tmp_path / name


def test_each_quirk_is_handled_and_counted(tmp_path):
    file = read_cryptoracle(saved(tmp_path))
    fields = ("program", "security", "log_n", "slots", "depth", "seconds", "is_noise")
    assert [tuple(getattr(row, field) for field in fields) for row in file.observations] == [
        ("rotate", 0, 15, 4096, 10, 0.25, False),
        ("rescale", 0, 15, 4096, 10, 0.001, True),
        ("rotate", 128, None, 4096, 10, 0.5, True),
        ("cifar10", 0, None, None, None, 3.5, False),
    ]
    assert file.dropped == {
        imports.MISSING: 11,
        imports.DERIVED: 2,
        imports.NOISE: 1,
        imports.IMPLAUSIBLE: 1,
    }
    assert file.machine.name == "ryzen-5-1234x"


def test_invalid_times_go_and_their_counters_stay(tmp_path):
    (row,) = read_cryptoracle(saved(tmp_path, name="x-timings-invalid.csv")).observations
    assert (row.seconds, row.joules, row.counters) == (None, None, {"ipc": 2.5})


def test_a_european_spreadsheets_copy_reads_the_same(tmp_path):
    clean = read_cryptoracle(saved(tmp_path))
    text = (HEADER + ROWS).replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    assert read_cryptoracle(saved(tmp_path, "\ufeff" + text)) == clean


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_the_header_may_be_in_any_letter_case(tmp_path, case):
    header = HEADER.replace("Rotate Power", "Rotate dTLB-loads")
    clean = read_cryptoracle(saved(tmp_path, header + ROWS))
    assert clean.observations[0].counters == {"dTLB-loads": 120, "ipc": 2.5}
    assert read_cryptoracle(saved(tmp_path, case(header) + ROWS)) == clean


@pytest.mark.slow
def test_a_column_that_is_not_read_is_named(tmp_path):
    done = fhecast("import", saved(tmp_path, HEADER.replace("Rescale Time", "Rescale Tim") + ROWS))
    assert "Left out columns 'CKKS_Rescale Tim', 'CKKS_Rescale Energy'" in done.stderr


def test_two_files_of_one_name_do_not_replace_each_other(tmp_path, workspace):
    (tmp_path / "later").mkdir()
    later = saved(tmp_path / "later", HEADER + ROWS.replace("0.25", "0.26"), "mine.CSV")
    with pytest.raises(fc.InputError, match="the second would replace the first"):
        import_files([saved(tmp_path), later.parent], Workspace(workspace))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no header of CryptOracle's.*It begins with 'a,b'"),
        (HEADER.replace("CPU Cores", "Depth") + ROWS, "two columns named 'depth'"),
        (HEADER, "holds no measurements"),
        (HEADER + ROWS.replace("0.25", "fast"), "line 2, column 'CKKS_Rotate Time': 'fast' is not"),
        (HEADER + ROWS.replace("128c", "high"), "line 3, column 'security_standard_level'"),
        (HEADER + ROWS.replace("1234X", "9", 1), "line 3: this is another CPU's row"),
    ],
)
def test_a_foreign_or_damaged_file_is_refused(tmp_path, text, message):
    with pytest.raises(fc.InputError, match=message):
        read_cryptoracle(saved(tmp_path, text))


@pytest.mark.slow
def test_an_imported_machine_can_be_forecast(tmp_path, workspace):
    done = fhecast("import", saved(tmp_path))
    assert "dropped 11 missing values" in done.stdout
    (stored,) = workspace.glob("data/runs/ryzen-5-1234x/imports/*.json")
    assert len(Imported.load(stored).observations) == 4
    point = {"machine": "ryzen-5-1234x", "log_n": 15, "depth": 10, "threads": 4}
    forecast = fc.predict("primitives/rotate", **point)
    assert (forecast.seconds, forecast.joules) == pytest.approx((0.25, 15))
    assert "scaled to stand in" in fc.predict("primitives/mult", **point).notes[0]


@pytest.mark.parametrize("place", ["calibration.json", "imports/mine.json", "run.json"])
def test_a_users_file_in_the_machines_folder_stays(tmp_path, workspace, place):
    planted = workspace / "data/runs/ryzen-5-1234x" / place
    planted.parent.mkdir(parents=True)
    planted.write_text("mine")
    with pytest.raises(fc.InputError, match=r"did not write it|holds a run"):
        import_files([saved(tmp_path)], Workspace(workspace))
    assert [path.read_text() for path in workspace.rglob("*.json")] == ["mine"]


def test_one_bad_file_stores_nothing(tmp_path, workspace):
    done = fhecast("import", saved(tmp_path), saved(tmp_path, "a,b\n", "other.csv"))
    assert (done.returncode, workspace.exists()) == (2, False)
