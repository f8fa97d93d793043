import io
from dataclasses import replace

import pandas as pd
import pytest

import fhecast as fc
from fhecast.profiler.runner import run_job
from fhecast.store.job import named_together
from fhecast.store.runs import Run
from fhecast.store.tidy import columns, export, rows, tables
from support.programs import fhecast, small_job
from support.runs import reference, samples_of, some_jobs, stored


def test_every_case_of_every_backend_is_one_row():
    table = pd.read_csv(io.StringIO(export.as_csv(export.cases(rows.cases(reference())))))
    cases = [case for job in reference().jobs for case in job.cases]
    assert list(table.program) == [case.program for case in cases]
    medians = [case.seconds().median for case in cases if case.seconds()]
    assert list(table.seconds.dropna()) == pytest.approx(medians)
    assert set(table.backend) == {job.backend for job in reference().jobs}


def test_the_export_has_the_tables_columns_with_counts_and_sizes_last():
    text = export.as_csv(export.cases(rows.cases(reference())))
    table = pd.read_csv(io.StringIO(text), low_memory=False)
    assert set(table) == {*tables.cases(reference()), "format_version"}
    assert list(table).index("keygen_seconds") < list(table).index("approximation_error")
    assert list(table)[-2].startswith("count_")
    mult = table.query("program == 'primitives/mult' and backend == 'openfhe-ckks'")
    assert set(mult.count_mult) == {1}
    assert (mult.ciphertext_bytes >= 2 * 8 * 2**mult.log_n * (mult.depth + 1)).all()
    assert (mult.evaluation_key_bytes > mult.ciphertext_bytes).all()


@pytest.mark.parametrize(
    ("program", "backend"),
    [
        ("micro/matmul", "openfhe-ckks"),
        ("workloads/logreg", "openfhe-ckks"),
        ("t2/batched-pir", "tenseal-bfv"),
        ("t2/crc8", "openfhe-gates"),
    ],
)
def test_a_programs_keys_are_those_of_its_forecast(program, backend):
    keyed = (row for row in rows.cases(reference()) if row["key_bytes"])
    row = next(row for row in keyed if (row["program"], row["backend"]) == (program, backend))
    names = ("size", "log_n", "depth", "slots") if backend == "openfhe-ckks" else ("size",)
    options = {name: row[name] for name in names}
    forecast = fc.predict(program, backend=backend, machine="reference", **options)
    assert row["key_bytes"] == forecast.memory["key_bytes"]


def test_samples_give_back_their_medians(tmp_path):
    (job,) = jobs = some_jobs(1)
    done = fhecast("export", stored(tmp_path / "one", jobs), "--samples")
    table = pd.read_csv(io.StringIO(done.stdout))
    assert len(table) == len(samples_of(jobs))
    first = table.head(len(job.cases[0].samples)).query("purpose == 'time'")
    assert first.seconds.median() == pytest.approx(job.cases[0].seconds().median)


def test_formulas_stay_text_and_a_void_time_is_empty(tmp_path):
    failed, job = jobs = some_jobs()
    failed.status, failed.failure, failed.cases = "failed", "The worker hung.", []
    job.cases[0].program, job.cases[1].correct = "=1+1", False
    fhecast("export", stored(tmp_path / "@odd", jobs), "-o", tmp_path / "new/out.csv")
    table = pd.read_csv(tmp_path / "new/out.csv", dtype=str)
    assert (table.status[0], table.run[1], table.program[1]) == ("failed", "'@odd", "'=1+1")
    assert (table.failure[0], table.threads[0]) == ("The worker hung.", str(failed.threads))
    assert list(table.seconds.isna()[:4]) == [True, False, True, False]
    assert table.level.dropna().str.isdigit().all()


def test_the_tables_have_their_declared_columns_on_every_backend():
    cases, samples = tables.cases(reference()), tables.samples(reference())
    events = {"page-faults", "minor-faults"}
    phases = {"keygen_seconds", "encrypt_seconds", "decrypt_seconds"}
    counts = {name for name in cases if name.startswith(columns.COUNT_OF)}
    assert set(cases) - set(columns.CASES | columns.SIZES) - counts == events | phases
    assert set(samples) - set(columns.SAMPLES) == events
    assert set(cases.columns[cases.isna().all()]) <= {
        *("joules", "watts", "metered", "failure", "data_file", *columns.FORECAST),
        *("arguments", "comparison", "sitting"),  # it has no study
        "settled",  # of a run with one visit a job
    }
    assert set(cases.backend) == set(samples.backend) == {job.backend for job in reference().jobs}
    assert cases.samples.sum() == (samples.purpose == "time").sum()


def test_the_valid_cases_are_rows_of_the_one_table():
    valid, cases = tables.valid(reference()), tables.cases(reference())
    same = cases[cases.job.isin(valid.job) & cases.correct.eq(True)]
    assert len(same) < len(cases)
    assert list(same.steady) == list(valid.steady)


def test_a_run_with_no_result_has_the_columns_too():
    empty = replace(reference(), jobs=[])
    assert list(tables.cases(empty)) == list(columns.CASES)
    assert tables.samples(empty).query("not reduced and seconds > 0").empty


def test_a_failed_job_is_exported_under_its_programs_name(tmp_path):
    result = run_job(replace(small_job(), threads=4096))
    (row,) = rows.cases(Run.load(stored(tmp_path, [result])))
    assert (row["status"], row["program"]) == ("failed", small_job().programs[0].name)


def test_a_failed_job_of_many_programs_names_the_first_few():
    assert named_together("aabcde") == "a, b, c and 2 more"
