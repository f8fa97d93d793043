"""The main job, end to end on real OpenFHE."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from itertools import pairwise
from types import SimpleNamespace

import pytest

import fhecast as fc
from fhecast.pipeline.running import launcher
from fhecast.store.disk.paths import SOURCES, Workspace
from fhecast.store.runs import Run
from support.book import sound_pages
from support.hardware import fake_environment
from support.programs import command, fhecast

FIGURES = """figure05_primitives_by_threads figure07_programs_by_threads figure08_matrix_sizes
figure09_forecast_error figure10_breakdown"""
FOUR_JOBS = """
repeats: 3
visits: 1
passes: []
sweeps:
  - {programs: [primitives/mult, primitives/add], log_n: 10, depth: [2, 3, 4, 5]}
"""


def results(folder):
    return {path.name: path.read_bytes() for path in folder.glob("data/runs/*/results/*.json")}


@pytest.fixture
def four_jobs(tmp_path):
    (tmp_path / "four.yaml").write_text(FOUR_JOBS)
    return tmp_path / "four.yaml"


@pytest.mark.slow
def test_the_run_shows_progress_and_prints_the_report_last(smoke):
    folder, done = smoke
    assert done.stdout == f"{folder}/book/_build/html/index.html\n"
    assert "[1/" in done.stderr
    assert " left: N = 2^" in done.stderr


@pytest.mark.slow
def test_the_book_is_whole_and_from_this_run(smoke):
    folder, _ = smoke
    pages = sound_pages(folder)
    assert "the run 'smoke'" in pages["index"].text
    assert "manual/measuring" in pages
    # Times that were taken beside other tests may be too noisy to tell the kinds of work apart.
    has_units = fc.load_calibration(folder / "data/runs/smoke/calibration.json").unit_seconds
    borrowed = [name for name, page in pages.items() if "reference run instead" in page.text]
    assert borrowed == ([] if has_units else ["work"])
    assert ("The paper's geomean" in pages["published"].text) == ("FHECAST_MIRROR" in os.environ)
    for name in FIGURES.split():
        for suffix in ("svg", "png"):
            assert (folder / "figures/runs/smoke" / f"{name}.{suffix}").stat().st_size > 5000
        assert (folder / "figures/runs/smoke" / f"{name}.csv").read_text().count("\n") > 1


@pytest.mark.slow
def test_predict_uses_the_runs_calibration(smoke):
    assert fc.predict("micro/sign", log_n=11, dir=smoke[0]).calibration == "smoke"


@pytest.mark.slow
def test_plain_snakemake_finds_nothing_left_to_do(smoke):
    folder, _ = smoke
    before = results(folder)
    snakemake = [sys.executable, "-m", "snakemake", "-s", SOURCES / "Snakefile", "--cores", "all"]
    done = subprocess.run(
        [*snakemake, "--config", "preset=smoke"], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0
    assert "Nothing to be done" in done.stdout + done.stderr
    assert results(folder) == before


@pytest.mark.slow
@pytest.mark.usefixtures("trivial_report")
def test_the_scheduler_sleeps_through_a_measurement(workspace, four_jobs):
    done = fhecast("calibrate", "--preset", four_jobs, "--", "--verbose")
    assert done.returncode == 0, done.stderr
    # Each part starts with the number of jobs that the scheduler selected when it woke.
    wakings = pairwise(done.stderr.split("\nSelected jobs: "))
    after_a_start = [then for first, then in wakings if "rule measure:" in first]
    assert len(after_a_start) == 1
    assert not any(part.startswith("0") for part in after_a_start)


@pytest.mark.slow
@pytest.mark.usefixtures("trivial_report")
def test_a_killed_run_resumes_and_repeats_no_finished_job(workspace, four_jobs):
    arguments = ("calibrate", "--preset", four_jobs)
    first = subprocess.Popen(command(*arguments), start_new_session=True, stderr=subprocess.DEVNULL)
    while len(results(workspace)) < 2:
        assert first.poll() is None
        time.sleep(0.01)
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()
    finished = results(workspace)
    done = fhecast(*arguments)
    assert done.returncode == 0, done.stderr
    assert len(finished) < len(results(workspace)) == 4
    assert finished.items() < results(workspace).items()


@pytest.mark.slow
@pytest.mark.usefixtures("no_data")
def test_a_failed_job_is_reported_and_retried(tmp_path, workspace, four_jobs, openfhe, monkeypatch):
    crash_once = f'mkdir "{tmp_path}/crashed" 2>/dev/null && kill -SEGV $$'
    fake_environment(tmp_path / "envs", openfhe, crash_once, monkeypatch)
    done = fhecast("run", "--preset", four_jobs)
    assert done.returncode == 1
    assert "1 job failed" in done.stderr
    assert done.stdout.endswith("index.html\n")
    pages = sound_pages(workspace)
    assert "crashed (SIGSEGV)" in pages["index"].text
    assert "crashed (SIGSEGV)" in pages["appendix"].text
    assert "programs" not in pages

    good = {
        name: text
        for name, text in results(workspace).items()
        if json.loads(text)["status"] == "ok"
    }
    damaged, _ = good.popitem()
    (workspace / "data/runs/four/results" / damaged).write_text("{")
    done = fhecast("calibrate", "--preset", four_jobs, "--name", "four")
    assert "with 2 left to measure" in done.stderr
    assert (done.returncode, Run.load(workspace / "data/runs/four").problems) == (0, [])
    assert good.items() < results(workspace).items()


@pytest.mark.slow
def test_a_bad_preset_is_refused_before_anything_is_written(workspace, four_jobs):
    four_jobs.write_text(FOUR_JOBS.replace("repeats", "repeat"))
    done = fhecast("run", "--preset", four_jobs)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == f"Error: {four_jobs}: unknown key 'repeat'. Did you mean 'repeats'?\n"
    assert not (workspace / "data").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("trivial_report")
def test_two_runs_at_once_measure_each_job_once(workspace, four_jobs):
    calibrate = command("calibrate", "--preset", four_jobs)
    both = [subprocess.Popen(calibrate, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    progress = "".join(process.communicate()[1] for process in both)
    assert [process.returncode for process in both] == [0, 0], progress
    assert "Waiting for another fhecast run" in progress
    assert progress.count("/4]") == len(results(workspace)) == 4


def test_a_full_disk_is_named_when_snakemake_stops(workspace, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    monkeypatch.setattr("sys.executable", shutil.which("false"))
    told = []
    monkeypatch.setattr(launcher, "tell", told.append)
    assert launcher.run_workflow(Workspace(workspace), {}, []) == (1, False)
    assert f"The disk that holds {workspace} is full" in told[0]
