"""Under plain Snakemake: reading the Snakefile changes nothing, and its rules say what happens."""

import os
import re
import signal
import subprocess
import time

import pytest
from bs4 import BeautifulSoup

from fhecast.store.calibrations import reference_calibration
from fhecast.store.disk.paths import SOURCES
from fhecast.store.runs import Run, finished_result
from support.hardware import fake_environment
from support.runs import some_jobs, stored
from support.workflow import Project, tree

PRESET = """
repeats: 3
visits: 1
passes: []
sweeps:
  - {programs: [primitives/add], log_n: 10, depth: 2, backends: [openfhe-ckks, openfhe-bgv]}
"""
SETTINGS = ("--config", "preset=two.yaml")
CALIBRATE = (*SETTINGS, "command=calibrate", "name=two")
# Every rule runs in the workflow's own environment, which has a lock. The libraries' are outputs of
# rules, since Snakemake's own handling of them needs conda itself and adds half a second to a job.
ACCEPTED_LINT = "Specify a conda environment or container for each rule."
UNBUILDABLE = """
_stamp = Environment.stamp.fget
Environment.stamp = property(lambda e: _stamp(e) / "no" if e.name == "tenseal" else _stamp(e))
def _build(self, tell): raise RunError("No network.")
Environment.build = _build
"""


def with_preset(folder):
    folder.mkdir()
    (folder / "two.yaml").write_text(PRESET)
    return folder


def rules_due(project, folder):
    return set(
        re.findall(r"^(?:rule|checkpoint) (\w+):", project.snakemake(folder, "-n", *SETTINGS), re.M)
    )


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.005)


@pytest.fixture(scope="module")
def built(project, tmp_path_factory):
    folder = with_preset(tmp_path_factory.mktemp("built") / "café $(x) dir")
    project.snakemake(folder, *SETTINGS)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["-n", "--list-rules", "--lint", "--rulegraph", "--summary"])
def test_reading_the_snakefile_changes_nothing(workspace, mode):
    """Not even where a real run would move an import aside, and clear a lock."""
    folder = stored(with_preset(workspace) / "data/runs/two", some_jobs(1))
    manifest = folder / "run.json"
    manifest.write_text(manifest.read_text().replace('"imported": false', '"imported": true'))
    lock = workspace / ".snakemake/locks/0.output.lock"
    lock.parent.mkdir(parents=True)
    lock.write_text("data/runs/other/calibration.json\n")
    before = tree(workspace)
    said = Project().snakemake(workspace, mode, *SETTINGS, status=int(mode == "--lint"))
    assert "with 2 left to measure" in said
    assert "refused" not in said
    assert (tree(workspace), lock.exists()) == (before, True)
    assert not (workspace / ".snakemake/fhecast").exists()
    if mode == "--lint":
        assert set(re.findall(r"^ +\* (.*):$", said, re.M)) == {ACCEPTED_LINT}
    if mode == "--summary":
        outputs = r"^data/runs/two/(results/openfhe-\w+?_|calibration[\w-]*\.json)"
        assert len(set(re.findall(outputs, said, re.M))) == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("prest=smoke", "Unknown setting 'prest'. Did you mean 'preset'?"),
        ("repeats=0", "The setting 'repeats': 0 is less than the minimum of 1. Give the number"),
    ],
)
def test_a_wrong_setting_is_refused_in_a_line(workspace, setting, message):
    said = Project().snakemake(with_preset(workspace), "--config", setting, status=2)
    assert said.splitlines()[-1].startswith(f"Error: {message}")


@pytest.mark.slow
def test_the_manual_shows_the_rule_graph(workspace):
    """To redraw it, use the command beside it in the manual, in an empty folder."""
    dot = Project().snakemake(with_preset(workspace), "--rulegraph", "--config", "preset=smoke")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", dot)}
    svg = BeautifulSoup(
        (SOURCES / "book/manual/rules.svg").read_text().split("?>")[1], "html.parser"
    )
    labels = {node.title.text: node.find("text").text for node in svg.select("g.node")}
    drawn = {tuple(map(labels.get, edge.title.text.split("->"))) for edge in svg.select("g.edge")}
    assert drawn == edges
    assert {("measure", "measured"), ("measured", "calibrate")} < edges


@pytest.mark.slow
def test_a_finished_run_has_nothing_to_do_and_keeps_its_logs_private(project, built):
    assert "Nothing to be done" in project.snakemake(built, *SETTINGS)
    assert (built / "data/runs/two/calibration-openfhe-bgv.json").exists()
    assert not any(
        (built / name).stat().st_mode & 0o077 for name in (".snakemake", ".fhecast-private")
    )


@pytest.mark.slow
def test_a_plan_is_stored_though_no_other_job_is_due(project, built):
    (built / "data/runs/two/run.json").unlink()
    assert set(re.findall(r"rule (\w+):", project.snakemake(built, *SETTINGS))) == {"plan", "all"}
    assert (built / "data/runs/two/run.json").exists()


@pytest.mark.slow
def test_a_figure_is_a_target_before_anything_is_measured(project, workspace):
    project.snakemake(with_preset(workspace), "figures/runs/two/own_plot.svg", *SETTINGS)
    assert (workspace / "figures/runs/two/own_plot.svg").exists()


@pytest.mark.slow
def test_a_deleted_figure_alone_is_made_again(project, built):
    (built / "figures/runs/two/own_plot.png").unlink()
    said = project.snakemake(built, "figures/runs/two/own_plot.png", *SETTINGS)
    assert set(re.findall(r"rule (\w+):", said)) == {"saved_file"}
    assert (built / "figures/runs/two/own_plot.png").exists()


@pytest.mark.slow
def test_a_users_file_under_the_name_of_any_notebooks_figure_stays(project, built):
    figure = built / "figures/runs/two/own_plot.svg"
    figure.rename(built / "aside")
    figure.write_text("Mine.")
    assert "did not write it" in project.snakemake(built, "--forceall", *SETTINGS, status=2)
    assert figure.read_text() == "Mine."
    (built / "aside").rename(figure)


@pytest.mark.slow
def test_forcing_every_rule_spares_the_finished_results(project, built):
    said = project.snakemake(built, "-n", "--forceall", *SETTINGS)
    assert "rule calibrate:" in said
    assert not re.search("output: .*/results/", said)


@pytest.mark.slow
def test_a_change_to_any_code_reruns_the_notebooks_and_no_measurement(project, built):
    with (project.sources / "workflow/fhecast/units.py").open("a") as file:
        file.write("\n")
    due = rules_due(project, built)
    assert {"calibrate", "choose_chapters", "book"} <= due
    assert "measure" not in due


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_stopped_between_a_result_and_its_receipt_keeps_it(tmp_path, workspace, number):
    project = Project.with_trivial_report(tmp_path / "project")
    script = project.sources / "workflow/fhecast/pipeline/measuring.py"
    code, folder = script.read_text(), with_preset(workspace) / "data/runs/two"
    script.write_text(code.replace("    log_withheld(", "    time.sleep(600); log_withheld("))
    first = project.start(
        workspace,
        *CALIBRATE,
        stderr=subprocess.DEVNULL,  # a pipe that nobody reads would fill, and stop Snakemake
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_until(lambda: any(folder.glob("results/*.json")), first)
    (result,) = folder.glob("results/*.json")
    measured = result.read_bytes()
    os.killpg(first.pid, number)
    first.communicate()
    assert result.read_bytes() == measured
    script.write_text(code)
    assert "with 1 left to measure" in project.snakemake(workspace, *CALIBRATE)
    assert result.read_bytes() == measured


@pytest.mark.slow
def test_one_result_as_a_target_measures_no_other_job(project, workspace):
    listed = project.snakemake(with_preset(workspace), "-n", *CALIBRATE)
    target = re.findall(r"output: (data/runs/two/results/\S+)", listed)[0]
    project.snakemake(workspace, target, *CALIBRATE)
    assert list(workspace.glob("data/runs/two/results/*")) == [workspace / target]


@pytest.mark.slow
def test_an_environment_that_cannot_be_built_holds_back_no_other(tmp_path, workspace):
    project = Project.with_trivial_report(tmp_path / "project")
    conda = project.sources / "workflow/fhecast/store/environments/conda.py"
    conda.write_text(conda.read_text() + UNBUILDABLE)
    (with_preset(workspace) / "two.yaml").write_text(
        PRESET.replace("10, depth", "12, depth").replace("openfhe-bgv", "tenseal-bfv")
    )
    said = project.snakemake(workspace, *CALIBRATE, status=3)
    assert "Error: No network." in said
    assert "the tenseal environment is not built" in said
    statuses = {job.backend: job.status for job in Run.load(workspace / "data/runs/two").jobs}
    assert statuses == {"openfhe-ckks": "ok", "tenseal-bfv": "failed"}


@pytest.mark.slow
def test_a_failed_job_is_tried_again(project, tmp_path, workspace, openfhe, monkeypatch):
    crash_once = f'mkdir "{tmp_path}/crashed" 2>/dev/null && kill -SEGV $$'
    fake_environment(tmp_path / "envs", openfhe, crash_once, monkeypatch)
    assert "1 job failed" in project.snakemake(with_preset(workspace), *CALIBRATE, status=3)
    assert "with 1 left to measure" in project.snakemake(workspace, *CALIBRATE)
    folder = workspace / "data/runs/two"
    assert sum(bool(finished_result(folder, p.stem)) for p in folder.glob("results/*")) == 2


@pytest.mark.slow
def test_a_report_leaves_a_runs_own_calibration_as_it_is(project, workspace):
    folder = stored(workspace / "data/runs/mine", some_jobs(1))
    reference_calibration().model_copy(update={"run": "my fit"}).save(folder / "calibration.json")
    before = tree(folder)
    assert "rule refit" in project.snakemake(workspace, "--config", "command=report", "runs=[mine]")
    assert tree(folder) == before
