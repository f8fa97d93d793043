import os

import pytest

from fhecast.store.runs import Run
from support import slurm
from support.programs import fhecast

PRESET = """
repeats: 2
passes: []
sweeps:
  - {programs: [micro/logistic, micro/sign], baseline: micro/logistic, log_n: 11}
"""


@pytest.mark.slow
def test_one_step_measures_a_comparison_and_a_second_run_nothing(project, tmp_path):
    (tmp_path / "mine.yaml").write_text(PRESET)
    said = project.snakemake(tmp_path, "--config", "preset=mine.yaml")
    assert said.count("in alternation") == 2
    assert "when the DAG was created" not in said
    jobs = Run.load(tmp_path / "data/runs/mine").jobs
    assert [job.cases[0].is_baseline for job in jobs] == [True, False]
    assert len({job.sitting for job in jobs} - {None}) == 1
    assert [len(job.visits) for job in jobs] == [2, 2]
    project.snakemake(tmp_path, "--config", "preset=mine.yaml")
    assert Run.load(tmp_path / "data/runs/mine").jobs == jobs


@pytest.mark.skipif(
    not os.environ.get("FHECAST_TEST_SLURM"), reason="FHECAST_TEST_SLURM is not set"
)
def test_a_comparison_is_one_job_of_a_real_slurm(tmp_path, workspace, monkeypatch):
    (tmp_path / "mine.yaml").write_text(PRESET)
    site = ("--default-resources", "slurm_partition=main", "--slurm-no-account")
    more = ("--slurm-init-seconds-before-status-checks", 2, "--until", "measured")
    with slurm.one_node_slurm() as commands:
        monkeypatch.setenv("PATH", f"{commands}:{os.environ['PATH']}")
        preset = ("--preset", tmp_path / "mine.yaml")
        done = fhecast("run", *preset, "--", "--profile", "slurm", *site, *more)
        assert done.returncode == 0, done.stderr
        listed = slurm.ask(commands, "scontrol", "show", "job", "--oneliner").splitlines()
    assert len([line for line in listed if "fhecast-survey" not in line]) == 1
    jobs = Run.load(workspace / "data/runs/mine").jobs
    assert [job.status for job in jobs] == ["ok", "ok"]
    assert len({job.sitting for job in jobs} - {None}) == 1
