"""A dry run changes nothing, and other settings take no finished result out of view unasked."""

import os

import pytest

import fhecast as fc
from fhecast.papers.ml.scheduled import Study
from fhecast.pipeline.planning.planner import plan_run
from fhecast.pipeline.planning.schedule import Schedule, schedule_path
from fhecast.store.disk.paths import Workspace
from fhecast.store.runs import Run, result_path
from support.programs import fhecast
from support.runs import some_jobs
from support.workflow import tree

PRESET = """
repeats: 3
passes: []
sweeps:
  - {programs: [primitives/mult, mine.py], log_n: 10, depth: 2}
  - {programs: [mine.py], log_n: 11, depth: 2}
"""
KERNEL = """
import fhecast as fc

@fc.kernel(x=fc.Reals(4))
def square(x):
    return x * x
"""


@pytest.fixture
def preset(workspace):
    workspace.mkdir()
    (workspace / "mine.py").write_text(KERNEL)
    (workspace / "mine.yaml").write_text(PRESET)
    return workspace / "mine.yaml"


def plan(preset, calibrates=False, replace=False, **overrides):
    schedule = Schedule(preset=str(preset), overrides=overrides, primitives_only=calibrates)
    run = plan_run(Workspace.find(), "mine", schedule, Study.of, replace)
    run.store()
    return run.manifest.jobs


def finish(jobs):
    for name in jobs:
        some_jobs(1)[0].save(result_path(Workspace.find().run("mine"), name))
    return jobs


def listed(name="mine"):
    return [job.name for job in Run.load(Workspace.find().run(name)).jobs]


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["-n", "--dag"])
def test_a_dry_run_changes_nothing(preset, workspace, mode):
    finish(plan(preset))
    before = tree(workspace)
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    done = fhecast("run", "--preset", preset, "--repeats", 4, "--", mode, env=variables)
    assert done.returncode == 0, done.stderr
    assert "A real run would be refused" in done.stderr
    assert tree(workspace) == before


@pytest.mark.slow
def test_a_dry_run_makes_no_workspace(workspace):
    assert fhecast("report", "--", "--dry-run").returncode == 0
    assert not workspace.exists()


def test_other_settings_are_refused_until_the_user_asks(preset, workspace):
    first, before = finish(plan(preset)), tree(workspace / "data")
    with pytest.raises(fc.InputError, match=r"replace 3 finished jobs.*--name.*--replace"):
        plan(preset, repeats=4)
    edit(preset, "log_n: 11", "log_n: 12")
    with pytest.raises(fc.InputError, match="replace 1 finished job"):
        plan(preset)
    assert tree(workspace / "data") == before
    assert plan(preset, replace=True) != first
    assert listed() == first[:2]


def test_a_preset_may_grow(preset):
    first = finish(plan(preset))
    edit(preset, "log_n: 11", "log_n: [11, 12]")
    assert (len(plan(preset)), listed()) == (4, first)


@pytest.mark.parametrize("state", ["whole", "of version 1", "absent"])
def test_after_a_kernels_edit_the_run_goes_on_and_the_earlier_one_stays(preset, workspace, state):
    first, path = finish(plan(preset)), schedule_path(workspace / "data/runs/mine")
    if state == "absent":
        path.unlink()
    elif state == "of version 1":
        Schedule.load(path).model_copy(update={"settings": None}).save(path, sparse=True)
    edit(workspace / "mine.py", "x * x", "x * x + x")
    assert plan(preset) == plan(preset) != first
    assert listed("mine.1") == first
    assert not (workspace / "data/runs/mine.2").exists()


def test_calibrating_within_a_run_keeps_its_programs_and_measures_none(preset):
    whole = plan(preset)
    assert plan(preset, calibrates=True) == whole[:1]
    finish(plan(preset))
    assert plan(preset, calibrates=True) == plan(preset, calibrates=True) == whole
