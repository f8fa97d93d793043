"""An installed wheel, with no outside data. The tests share its one build of the book."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from fhecast.store.disk.paths import SECOND_MACHINE, SOURCES
from fhecast.store.environments.conda import environments_folder
from fhecast.store.runs import Run
from support.book import sound_pages
from support.programs import fhecast


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    site, pip = folder / "site", [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", folder, SOURCES], check=True
    )
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", site, *folder.glob("*.whl")], check=True
    )

    def run(*arguments):
        ours = {"PYTHONPATH": str(site), "FHECAST_ENVS": str(environments_folder())}
        variables = os.environ | ours
        variables.pop("FHECAST_MIRROR", None)
        done = fhecast(*arguments, env=variables, cwd=folder)
        assert done.returncode == 0, done.stderr
        return done.stderr

    return SimpleNamespace(package=site / "fhecast", run=run)


@pytest.fixture(scope="module")
def reported(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    installed.run("report", "--dir", folder)
    return folder


@pytest.mark.slow
def test_the_wheel_holds_nothing_that_was_built_here(installed):
    names = {path.name for path in (installed.package / "_sources").rglob("*")}
    assert "Snakefile" in names
    assert not names & {"_build", "runs", ".envs"}


@pytest.mark.slow
def test_the_shipped_report_builds_without_the_published_data(reported):
    pages = sound_pages(reported)
    assert "manual/running" in pages
    assert "the shipped reference run" in pages["index"].text
    assert pages["published"].text.count("(Shipped figure.)") == 6
    assert "At unseen rings, above 2¹⁴" in pages["validation"].text
    assert Run.load(SECOND_MACHINE).machine.cpu in pages["machines"].text
    assert "shares no case" not in pages["machines"].text
    assert not (reported / "data" / "runs").exists()


@pytest.mark.slow
def test_an_edited_notebook_alone_runs_again(installed, reported):
    notebook = installed.package / "_sources" / "notebooks" / "09_explore.ipynb"
    notebook.write_text(notebook.read_text().replace('"# ', '"# In brief: ', 1))
    assert installed.run("report", "--dir", reported).count("Running the notebook") == 1
    assert "In brief" in sound_pages(reported)["explore"].text


@pytest.mark.slow
def test_an_edit_remeasures_nothing(installed, tmp_path):
    (tmp_path / "one.yaml").write_text("sweeps: [{programs: [primitives/add], log_n: 10}]")
    options = ("--preset", tmp_path / "one.yaml", "--name", "one")
    assert "[1/1]" in installed.run("calibrate", *options)
    for edited in ("plots/costs.py", "_sources/notebooks/06_model.ipynb"):
        with (installed.package / edited).open("a") as file:
            file.write("\n")
    planned = installed.run("run", *options, "--", "--dry-run")
    assert "rule calibrate:" in planned
    assert "rule notebook:" in planned
    assert "rule measure:" not in planned
