import numpy as np
import pytest
from _fhecast_workloads.genotypes import default_genotypes
from _fhecast_workloads.records import default_records
from scipy.special import expit
from scipy.stats import chi2_contingency

import fhecast as fc
from support.programs import built_in, counts, workload


def test_training_is_nesterovs_recursion(mirror):
    features, labels, _ = default_records()
    weights = ahead = np.zeros(10)
    for _ in range(10):
        moved = ahead + 0.4 * (labels - expit(features @ ahead)) @ features / 1024
        weights, ahead = moved, moved + 0.9 * (moved - weights)
    program = built_in("workloads/logreg", log_n=15)
    np.testing.assert_allclose(program.check.expected[0][:10], weights, atol=0.005)
    accuracy = np.mean((features @ weights > 0) == labels)
    assert program.check.read_answer(program.check.expected)["accuracy"] == pytest.approx(
        accuracy, abs=0.01
    )
    assert accuracy > 0.75
    assert counts(program)["bootstrap"] == 9


@pytest.mark.slow
def test_a_training_step_is_right_through_a_real_bootstrap():
    logreg = workload("logreg")
    data = logreg.load(None, 8)

    @fc.kernel(
        records=fc.Reals(values=data.packed().ravel()),
        tolerance=1e-4,
        parameters=logreg.logreg.parameters,
    )
    def steps(records):
        return logreg.train(records, data, 3)

    result = fc.measure(steps, log_n=8, bootstrap=True, repeats=1)
    assert result.correct
    assert result.operations["bootstrap"] >= 1


def test_a_users_records_are_trained_on(tmp_path):
    rows = [f"{x:.2f},{int(x > 0)}" for x in np.linspace(-1, 1, 12)]
    (tmp_path / "mine.csv").write_text("\n".join(["x,label", *rows]))
    program = built_in("workloads/logreg", log_n=10, data=str(tmp_path / "mine.csv"))
    assert (program.label.size, program.label.reduced, program.label.synthetic_inputs) == (
        12,
        False,
        False,
    )
    assert program.check.read_answer(program.check.expected)["accuracy"] == 1


def test_records_that_leave_the_sigmoids_range_are_refused(tmp_path):
    (tmp_path / "far.csv").write_text("1," * 9 + "1\n" + "-1," * 9 + "0\n")
    with pytest.raises(fc.InputError, match=r"far.csv: training reaches a score of .* Scale"):
        fc.predict("workloads/logreg", data=tmp_path / "far.csv")


@pytest.mark.slow
def test_the_statistics_are_scipys_and_find_the_known_snp(mirror):
    dosages, cases, _ = default_genotypes()
    program = built_in("workloads/chi-square", log_n=17)
    found = workload("chi-square").statistics(program.check.expected, len(cases))
    for snp in range(0, 16384, 61):
        groups = dosages[cases == 0, snp], dosages[cases == 1, snp]
        table = [[group.sum(), (2 - group).sum()] for group in groups]
        assert found[snp] == pytest.approx(chi2_contingency(table, correction=False)[0], abs=1e-9)
    assert program.check.read_answer(program.check.expected) == {
        "top SNP": "84980",
        "chi-square": 98.22,
    }
    assert program.parameters.depth == 3


def test_a_users_genotypes_are_tested_under_encryption(tmp_path):
    rows = ["id,case,same,weak,strong", "a,1,2,1,2", "b,1,2,0,2", "c,0,2,1,0", "d,0,2,1,0"]
    (tmp_path / "mine.csv").write_text("\n".join(rows))
    result = fc.measure("workloads/chi-square", data=tmp_path / "mine.csv", log_n=8, repeats=1)
    assert result.answer == {"top SNP": "strong", "chi-square": 8}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["logreg", "chi-square"])
def test_a_size_beyond_the_data_is_refused(name):
    with pytest.raises(fc.InputError, match=r"Use size=\d+ or less"):
        fc.predict(f"workloads/{name}", size=20000)
