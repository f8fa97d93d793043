import json

import pytest

import fhecast as fc
from fhecast.store.disk.files import write_atomically
from fhecast.store.disk.paths import REFERENCE_RUN, SOURCES
from fhecast.store.job import JobResult
from fhecast.store.runs import Run, finished_result, result_path
from fhecast.store.statistics import estimate


@pytest.fixture(scope="module")
def job():
    return Run.load().jobs[0]


def test_the_reference_run_is_whole_and_small():
    run = Run.load()
    assert (run.problems, len(run.jobs)) == ([], len(run.manifest.jobs))
    files = [*REFERENCE_RUN.rglob("*.*"), *(SOURCES / "figures" / "reference").iterdir()]
    assert sum(file.stat().st_size for file in files) < 15e6
    assert all("format_version" in json.loads(f.read_text()) for f in files if f.suffix == ".json")


def test_a_result_opens_as_it_was_stored(tmp_path, job):
    job.save(result_path(tmp_path, job.name))
    assert finished_result(tmp_path, job.name) == job


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "",
        lambda text: "[]",
        lambda text: text.replace('"format_version"', '"format_versio"'),
        lambda text: text.replace('"calls":', '"cells":'),
        lambda text: text.replace('"log_n":', '"log":'),
    ],
)
def test_a_damaged_result_is_named_and_measured_again(tmp_path, job, damage):
    path = result_path(tmp_path, job.name)
    job.save(path)
    path.write_text(damage(path.read_text()))
    assert finished_result(tmp_path, job.name) is None
    with pytest.raises(fc.InputError, match=job.name):
        JobResult.load(path)


def test_a_newer_format_is_refused_and_never_overwritten(tmp_path, job):
    write_atomically(
        result_path(tmp_path, job.name), '{"format":"fhecast-job","format_version":99}'
    )
    with pytest.raises(fc.InputError, match="Upgrade fhecast"):
        finished_result(tmp_path, job.name)


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write_atomically(tmp_path / "file", "old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(fc.RunError, match="No space left"):
        write_atomically(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("count", "expected"), [(1, (1, 1, 1)), (5, (3, 1, 5)), (8, (4.5, 2, 7)), (21, (11, 7, 15))]
)
def test_the_medians_interval_is_the_sign_tests(count, expected):
    assert estimate(range(count, 0, -1)) == expected
