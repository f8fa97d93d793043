"""Against CryptOracle's published measurements."""

import pandas as pd
import pytest

import fhecast as fc
from fhecast.papers.cryptoracle import imports, reproduction
from fhecast.papers.cryptoracle import measurements as published
from fhecast.papers.cryptoracle import published as cryptoracle
from fhecast.papers.cryptoracle.machines import fit_machines
from fhecast.papers.cryptoracle.tables import observations
from fhecast.store.calibrations import published_calibration, reference_calibration

AT_DEFAULTS = {"machine": "ryzen-9-7950x", "log_n": 16, "depth": 10, "threads": 8}
# Where the counts in the authors' repository differ from their Table 3.
REPOSITORY_COUNTS = {
    "resnet20": {"mult": 0, "fast_rotate_precompute": 19},
    "logreg": {"CKKS_Logistic": 10},
    "chi-square": {"mult_plain": 0, "CKKS_ModReduce": 7, "CKKS_LevelReduce": 6},
}


@pytest.fixture(scope="module")
def files(mirror, tmp_path_factory):
    return published.all_files(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def expected(mirror):
    path = mirror.parent / "published-additive-errors.csv"
    if not path.exists():
        pytest.skip(f"{path.name} does not lie beside the mirror")
    names = {a.published_name: name for name, a in cryptoracle.APPLICATIONS.items()}
    table = pd.read_csv(path)
    metrics = table.metric.map({"Time": "seconds", "Energy": "joules"})
    return table.assign(name=table.application.map(names), metric=metrics)


@pytest.mark.slow
def test_all_files_import_and_unlike_ones_stay_apart(files):
    assert (len(files), {file.machine.name for file in files}) == (16, set(published.MACHINES))
    by_source = {file.source: file for file in files}
    assert by_source["all-primitives-timing-results"].dropped[imports.IMPLAUSIBLE] == 464
    workloads = by_source["all-workloads-no-resnet-results"].observations
    assert {row.program for row in workloads} == {"cifar10", "logreg"}
    assert sum(not file.has_default_parameters for file in files) == 4


def test_the_additive_model_gives_the_expected_errors(files, expected):
    ours = reproduction.additive_errors(files, observations(files))
    both = ours.merge(expected[expected.counts == "table3"], on=["name", "threads", "metric"])
    assert len(both) == len(ours) == 84
    assert both.predicted_x.tolist() == pytest.approx(both.predicted_y.tolist(), abs=1e-4)
    assert (100 * both.error).tolist() == pytest.approx(both.signed_error_pct.tolist(), abs=1e-3)


@pytest.mark.parametrize("name", cryptoracle.APPLICATIONS)
def test_predict_on_the_authors_yaml_gives_the_expected_values(tmp_path, expected, name):
    application = cryptoracle.APPLICATIONS[name]
    standard = f"{application.security}c" if application.security else "none"
    (tmp_path / "c.yaml").write_text(
        f"primitive_benchmarks: ../{application.primitives_file}.csv\n"
        f"parameters: {{security_standard_level: {standard}, n: {application.log_n or 12}, "
        f"depth: {application.depth}, num_threads: sweep}}\n"
        f"operation_counts: {application.counts | REPOSITORY_COUNTS.get(name, {})}\n"
    )
    forecast = fc.predict(tmp_path / "c.yaml", machine="ryzen-9-7950x", model="additive")
    rows = expected[(expected.counts == "repo_yaml") & (expected["name"] == name)]
    for metric, wanted in rows.sort_values("threads").groupby("metric").predicted:
        got = [row[metric] for row in forecast.by_threads]
        assert got == pytest.approx(wanted.tolist(), abs=1e-4)


def test_table_3s_matrix_product_is_priced_as_the_paper_would(mirror):
    forecast = fc.predict("table3/matmul", model="additive", **AT_DEFAULTS)
    assert (round(forecast.seconds, 3), round(forecast.joules, 1)) == (10.278, 949.3)


def test_the_shipped_coefficients_are_what_the_data_gives(files):
    for name, fitted in fit_machines(files, reference_calibration()).items():
        shipped = published_calibration(name)
        assert fitted.power == pytest.approx(shipped.power)
        for ours, theirs in zip(fitted.fits, shipped.fits, strict=True):
            assert ours.coefficients == pytest.approx(theirs.coefficients, rel=1e-4)


@pytest.mark.parametrize("machine", published.MACHINES)
@pytest.mark.parametrize("model", ["level-aware", "additive"])
def test_a_published_machine_is_forecast_without_the_data(monkeypatch, machine, model):
    monkeypatch.delenv("FHECAST_MIRROR", raising=False)
    forecast = fc.predict("micro/matmul", model=model, **AT_DEFAULTS | {"machine": machine})
    assert (forecast.machine, forecast.energy_source) == (machine, "measured")
    assert 40 < forecast.joules / forecast.seconds < 120
    assert "stand in" in " ".join(forecast.notes)
