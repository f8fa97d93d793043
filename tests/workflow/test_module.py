"""A user's Snakefile, outside the checkout, imports ours as a module and adds rules of its own."""

import os
import re
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from support.hardware import fake_environment
from support.programs import fhecast
from support.workflow import tree

pytestmark = pytest.mark.slow

PRESET = "{repeats: 3, passes: [], sweeps: [{programs: [primitives/add], log_n: 10, depth: 2}]}"
IMPORT = """
import fhecast as fc
module fhecast:
    snakefile: fc.SNAKEFILE
    config: {"preset": "preset.yaml", "name": "study"}
"""
HANDLERS = "".join(
    f'on{event}:\n    shell("echo {event} >> events")\n' for event in ("start", "success", "error")
)
# Its default target leaves out the report, and it allows no key but its own in its config.
STUDY = f"""
assert set(config) <= {{"colour"}}
{IMPORT}
use rule * from fhecast as fhecast_*
rule paper:
    default_target: True
    input:
        cases=rules.fhecast_tables.output.cases,
        calibrations=rules.fhecast_calibrate.output.calibrations,
        figure=f"figures/runs/{{fhecast.NAME}}/own_plot.svg",
    output: "paper.txt"
    run:
        with open(output[0], "w") as paper:
            print(*input, len(open(input.cases).readlines()), file=paper)
{HANDLERS}
"""
SELECTED = f"""
rule first:
    input: "data/tables/study/samples.csv"
    output: "copy.csv"
    shell: "head -1 {{input}} > {{output}}; test -e go || sleep 600; cp {{input}} {{output}}"
{HANDLERS}
{IMPORT}
use rule build_openfhe, plan, measured, hash_code, calibrate, tables from fhecast
use rule measure from fhecast as timing
"""


def study_in(folder, snakefile):
    (folder / "sub").mkdir(parents=True)
    (folder / "preset.yaml").write_text(PRESET)
    (folder / "Snakefile").write_text(snakefile)
    return folder


def start(project, folder, *arguments):
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "snakemake", "--cores", "all", *arguments],
        cwd=folder,
        env=os.environ | project.variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def snakemake(project, folder, *arguments, status=0):
    process = start(project, folder, *arguments)
    said = process.communicate()[0]
    assert process.returncode == status, said
    return said


def command(project, folder, *arguments, status=0):
    variables = {k: v for k, v in os.environ.items() if k != "FHECAST_DIR"} | project.variables
    done = fhecast(*arguments, cwd=folder, env=variables)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def study(project, tmp_path_factory):
    folder = study_in(tmp_path_factory.mktemp("outside") / "café $(x) study", STUDY)
    command(project, folder / "sub", "run")
    return folder


def test_run_makes_the_report_and_the_users_rule_reads_the_declared_outputs(project, study):
    assert (study / "paper.txt").read_text().split() == [
        *("data/tables/study/cases.csv", "data/runs/study/calibration.json"),
        *("figures/runs/study/own_plot.svg", "2"),
    ]
    assert (study / "book/_build/html/index.html").exists()
    assert (study / "events").read_text().split() == ["start", "success"]
    assert not any((study / "sub").iterdir())
    exported = command(project, study, "export", "study")
    assert (study / "data/tables/study/cases.csv").read_text() == exported


def test_plain_snakemake_finds_nothing_left_to_do(project, study):
    assert "Nothing to be done" in snakemake(project, study, "--config", "colour=red")


def test_options_reach_the_module_and_a_dry_run_writes_nothing(project, study, tmp_path):
    (tmp_path / "other.yaml").write_text(PRESET)
    before = tree(study)
    options = ("--dir", study, "--preset", "other.yaml", "--repeats", "4")
    said = command(project, tmp_path, "run", *options, "--", "-n")
    assert "Run 'other' has 1 job" in said
    assert "rule paper:" in said
    assert tree(study) == before


def test_report_remakes_the_users_file_from_the_stored_run(project, study):
    before, paper = tree(study / "data/runs"), (study / "paper.txt").read_text()
    (study / "paper.txt").unlink()
    command(project, study, "report")
    assert (tree(study / "data/runs"), (study / "paper.txt").read_text()) == (before, paper)


def test_a_table_that_the_user_edited_stays(project, tmp_path):
    table = study_in(tmp_path, STUDY) / "data/tables/study/cases.csv"
    table.parent.mkdir(parents=True)
    table.write_text("mine\n")
    assert "did not write it" in snakemake(project, tmp_path, status=2)
    assert table.read_text() == "mine\n"


def test_selected_rules_report_a_failure_retry_it_and_resume_after_a_kill(
    project, tmp_path, openfhe, monkeypatch
):
    folder = study_in(tmp_path / "study", SELECTED)
    crash_once = f'mkdir "{tmp_path}/crashed" 2>/dev/null && kill -SEGV $$'
    fake_environment(tmp_path / "envs", openfhe, crash_once, monkeypatch)
    said = snakemake(project, folder, "data/tables/study/cases.csv", status=3)
    assert said.count("with 1 left to measure") == said.count("1 job failed") == 1
    assert (folder / "events").read_text().split() == ["start", "error"]

    second = start(project, folder)
    while not (folder / "copy.csv").exists():
        assert second.poll() is None, second.communicate()
        time.sleep(0.01)
    os.killpg(second.pid, signal.SIGKILL)
    second.communicate()
    results = tree(folder / "data/runs/study/results")

    (folder / "go").touch()
    assert re.findall(r"rule (\w+):", snakemake(project, folder)) == ["first"]
    assert set(pd.read_csv(folder / "copy.csv").status) == {"ok"}
    assert tree(folder / "data/runs/study/results") == results


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ('    config: {"prest": "smoke"}', "Unknown setting 'prest'. Did you mean 'preset'?"),
        ('    prefix: "elsewhere"', "its module takes no prefix"),
    ],
    ids=["misspelt", "prefix"],
)
def test_a_wrong_import_is_refused_in_a_line(project, tmp_path, more, message):
    path = project.sources / "Snakefile"
    study_in(tmp_path, f'module costs:\n    snakefile: "{path}"\n{more}\nuse rule * from costs\n')
    assert message in command(project, tmp_path, "run", status=2).splitlines()[-1]


def test_a_mistake_in_the_users_rule_is_shown(project, tmp_path):
    rule = 'rule mine:\n    input: "absent.txt"\n'
    study_in(tmp_path, f"{rule}{IMPORT}use rule * from fhecast\n")
    assert "absent.txt" in command(project, tmp_path, "run", status=1)


@pytest.mark.parametrize("is_first", [True, False])
def test_the_users_rule_all_is_the_default_target(project, tmp_path, is_first):
    parts = ['rule all:\n    input: "preset.yaml"\n', f"{IMPORT}use rule * from fhecast\n"]
    study_in(tmp_path, "".join(parts if is_first else reversed(parts)))
    assert "Nothing to be done" in snakemake(project, tmp_path, "-n")
    assert "rule fhecast_all:" in command(project, tmp_path, "run", "--", "-n")


def test_an_unrelated_snakefile_is_not_run(project, tmp_path):
    study_in(tmp_path, 'open("was read", "w")\nrule cost:\n    shell: "fhecast --version"\n')
    said = command(project, tmp_path, "run", "--preset", "preset.yaml", "--", "-n")
    assert "rule measure:" in said
    assert not (tmp_path / "was read").exists()
