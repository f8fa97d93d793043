import numpy as np
import pytest
from _fhecast_workloads import genotypes
from _fhecast_workloads.genotypes import default_genotypes, read_genotypes

from fhecast.errors import InputError

CLEAN = "rs1,rs2,phenotype\n0,2,1\n1,0,0\n2,1,1\n"
PLINK = """\
FID IID PAT MAT SEX PHENOTYPE rs1 rs2
f1 ann 0 0 2 2 0 2
f1 bob 0 0 1 1 1 0
f2 cy 0 0 1 2 2 1
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "people.csv").write_bytes(text.encode())
        return read_genotypes(tmp_path / "people.csv")

    return read


@pytest.fixture
def extractions(monkeypatch, tmp_path):
    """A stand-in for the source with two lines, and a list that grows when it is unpacked."""
    calls = []

    def extract(source):
        calls.append(source)
        return "1" + "2" * 16384 + "0" + "1" * 16384

    (tmp_path / "source").touch()
    monkeypatch.setattr(genotypes, "fetch", lambda collection, name: tmp_path / "source")
    monkeypatch.setattr(genotypes, "_extract_window", extract)
    return calls


@pytest.mark.slow
def test_the_default_window_holds_the_known_association(mirror):
    if not (mirror / "gwas").is_dir():
        pytest.skip("FHECAST_MIRROR holds no copy of the Arabidopsis genotypes")
    dosages, cases, names = default_genotypes()
    assert (dosages.shape, cases.sum(), len(names)) == ((84, 16384), 56, 16384)
    assert set(np.unique(dosages)) <= {0, 1, 2}
    alleles, in_cases, carried = 2 * len(cases), 2 * cases.sum(), dosages.sum(axis=0)
    spread = carried * (alleles - carried) * in_cases * (alleles - in_cases)
    excess = alleles * (cases @ dosages) - carried * in_cases
    chi_square = alleles * excess**2 / np.maximum(spread, 1)
    assert (names[chi_square.argmax()], round(chi_square.max(), 1)) == ("84980", 98.2)


def test_the_window_is_extracted_once(extractions):
    default_genotypes()
    dosages, cases, _ = default_genotypes()
    assert (len(extractions), dosages[:, -1].tolist(), cases.tolist()) == (1, [2, 1], [1, 0])


@pytest.mark.parametrize("ending", [b"", b"0", b"\xff"])
def test_a_damaged_window_is_rebuilt(extractions, workspace, ending):
    default_genotypes()
    (kept,) = workspace.glob("data/cache/extracts/*")
    whole = kept.read_bytes()
    kept.write_bytes(whole[:-1] + ending)
    assert default_genotypes().dosages[1, -1] == 1
    assert kept.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_done_without(extractions, workspace):
    workspace.mkdir()
    (workspace / "data").touch()
    assert default_genotypes().cases.tolist() == [1, 0]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        PLINK,
        PLINK.replace(" ", "\t").replace("FID", "#FID"),
        ",Status,rs1,rs2\n0,1,0.0,2.0\n1,0,1.0,0.0\n2,1,2.0,1.0\n",
        "\ufeffCohort 7\r\n\r\nSample;rs1;y;rs2\r\na;0;2;2,0\r\nb;1;1;0\r\nc;2;2;1\r\n;;;\r\n",
    ],
)
def test_spellings_of_one_table_give_the_same_genotypes(read, text):
    dosages, cases, names = read(text)
    assert (dosages.tolist(), cases.tolist()) == ([[0, 2], [1, 0], [2, 1]], [1, 0, 1])
    assert names == ["rs1", "rs2"]


def test_columns_that_are_no_snps_are_named(read, caplog):
    assert read(PLINK).names == ["rs1", "rs2"]
    assert "Left out columns 'FID', 'IID', 'PAT', 'MAT', 'SEX': not a SNP" in caplog.text


def test_a_header_longer_than_the_limit_of_a_csv_cell_is_read(read):
    dosages = np.random.default_rng(0).integers(0, 3, (4, 16384))
    lines = [["case", *(f"rs{1_000_000 + i}_A" for i in range(16384))]]
    lines += [[person % 2, *row] for person, row in enumerate(dosages)]
    found = read("\n".join(" ".join(map(str, line)) for line in lines))
    np.testing.assert_array_equal(found.dosages, dosages)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "0,3,1", "line 5, column 'rs2': '3' is not a dosage"),
        (CLEAN + "0.5,0,1", "line 5, column 'rs1': '0.5' is not a dosage"),
        (CLEAN + "0,AG,1", "line 5, column 'rs2': 'AG' is not a dosage"),
        (CLEAN + "0,NA,1", "line 5, column 'rs2': the dosage is missing"),
        (PLINK + "f3 di 0 0 2 1 0", "line 5, column 'rs2': the dosage is missing"),
        (CLEAN + "0,0,", "line 5, column 'phenotype': the phenotype is missing"),
        (PLINK + "f3 di 0 0 2 -9 0 0", "line 5, column 'PHENOTYPE': the phenotype is missing"),
        (CLEAN + "0,0,ill", "line 5, column 'phenotype': 'ill' is not a phenotype"),
        (PLINK + "f3 di 0 0 2 0 0 0", "line 5, column 'PHENOTYPE': .* 0 here, but 2 on line 2"),
        ("rs1,y\n0,0\n1,0\n", "column 'y': .* no cases"),
        ("rs1,y\n0,2\n1,2\n", "column 'y': .* no controls"),
        ("rs1,y\n0,1\n1,1\n", "column 'y': .* only cases or only controls"),
        ("rs1,case,status\n0,0,0\n", "'case' and 'status' could mean the same"),
        ("rs1,,y\n0,0,0\n", "column 2 has no name"),
        ("rs1,rs2\n0,1\n", "no header .* named phenotype or case"),
        ("id,y\na,0\nb,1\n", "holds no genotypes"),
        ("rs1,y\n", "holds no genotypes"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(read, text, message):
    with pytest.raises(InputError, match=rf"people\.csv.*{message}"):
        read(text)
