"""What the workloads do when their data is absent or damaged."""

import pytest

import fhecast as fc
from fhecast.store import downloads as outside
from support.programs import built_in, counts

WORKLOADS = [
    ("cifar10", 1, "cifar10"),
    ("resnet20", 8, "resnet20"),
    ("logreg", 64, "logreg"),
    ("chi-square", 64, "gwas"),
]


@pytest.mark.parametrize(("name", "size", "collection"), WORKLOADS)
def test_without_data_the_inputs_are_synthetic_and_no_answer_is_claimed(
    no_data, name, size, collection
):
    result = fc.measure(f"workloads/{name}", size=size, log_n=13, backend="clear", repeats=1)
    assert (result.correct, result.synthetic_inputs) == (True, True)
    assert result.answer == result.exact_answer == {}
    assert "synthetic" in str(result)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "size", "collection"), WORKLOADS)
def test_synthetic_inputs_cost_what_the_real_ones_do(mirror, monkeypatch, name, size, collection):
    real = built_in(f"workloads/{name}", size=size, log_n=13)
    monkeypatch.delenv("FHECAST_MIRROR")
    synthetic = built_in(f"workloads/{name}", size=size, log_n=13)
    assert (real.label.synthetic_inputs, synthetic.label.synthetic_inputs) == (False, True)
    assert counts(synthetic) == pytest.approx(counts(real), rel=0.02)


@pytest.mark.parametrize(("name", "size", "collection"), WORKLOADS)
def test_a_damaged_download_is_refused_not_replaced(no_data, workspace, name, size, collection):
    folder = workspace / "data/cache" / collection
    folder.mkdir(parents=True)
    for file in outside.files_of(collection):
        (folder / file).write_bytes(b"cut sh")
    with pytest.raises(fc.InputError, match="damaged or truncated"):
        fc.predict(f"workloads/{name}", size=size)
