"""An installed wheel, with no outside data. The tests share its one build of the book."""

import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

import fhecast as fc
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

    def variables():
        path = f"{site}/bin:{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
        ours = {"PYTHONPATH": str(site), "FHECAST_ENVS": str(environments_folder()), "PATH": path}
        dropped = ("FHECAST_MIRROR", "FHECAST_CALLERS_PATH")
        return {name: value for name, value in os.environ.items() if name not in dropped} | ours

    def run(*arguments):
        done = fhecast(*arguments, env=variables(), cwd=folder)
        assert done.returncode == 0, done.stderr
        return done.stderr

    def shell(script, cwd):
        done = subprocess.run(
            ["sh", "-ec", script], env=variables(), cwd=cwd, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done

    return SimpleNamespace(package=site / "fhecast", run=run, shell=shell)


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
def test_the_tutorials_second_half_leads_from_init_to_a_paper(installed, tmp_path, monkeypatch):
    monkeypatch.delenv("FHECAST_DIR")
    page = (SOURCES / "book/manual/tutorial.md").read_text().split("## From an idea")[1]
    *first, latex, rule, last = re.findall(r"```\w+\n(.*?)```", page, re.S)
    printed, study = installed.shell("".join(first), tmp_path).stdout, tmp_path / "maximum"
    assert "cd ./maximum && fhecast run" in printed
    assert printed.splitlines()[-1] == str(study / "book/_build/html/index.html")
    assert any("composite (f=2, g=1)" in each.text for each in sound_pages(study).values())
    figure, table = (study / name for name in re.findall(r"\{(figures/.*?)\}", latex))
    assert figure.read_bytes().startswith(b"%PDF")
    assert r"square\_root" in table.read_text()

    variants = fc.compare_variants(fc.load_run("study", dir=study))
    assert list(variants.status) == ["ok"] * 5
    assert variants.measured.all()
    assert not variants.insecure.any()
    errors = variants.set_index(["g", "f"]).approximation_error
    assert errors[1, 1] == pytest.approx(errors[0, 2] / 2, rel=0.1)
    closest = variants.loc[variants.approximation_error.idxmin()]
    assert (closest.g, closest.f) == (1, 2)

    with (study / "Snakefile").open("a") as file:
        file.write(f"\n\n{rule}")
    assert "fhecast_measure" not in installed.shell(last, study).stderr
    assert f"{{{closest.seconds:.2f}}}" in (study / "paper/numbers.tex").read_text()

    listed = installed.shell("git init -q; git ls-files -oz --exclude-standard", study).stdout
    kept = listed.split("\0")[:-1]
    assert {name.split("/")[0] for name in kept if "/" in name} == {"data", "paper"}
    assert not [name for name in kept if str(tmp_path) in (study / name).read_text()]


@pytest.mark.slow
def test_the_shipped_report_builds_without_the_published_data(reported):
    pages = sound_pages(reported)
    assert "manual/running" in pages
    assert "the shipped reference run" in pages["index"].text
    assert pages["published"].text.count("(Shipped figure.)") == 6
    assert "openfhe-ckks, unseen rings" in pages["validation"].text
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
    assert "[1/3]" in installed.run("calibrate", *options)
    for edited in ("plots/costs.py", "_sources/notebooks/06_model.ipynb"):
        with (installed.package / edited).open("a") as file:
            file.write("\n")
    planned = installed.run("run", *options, "--", "--dry-run")
    assert "rule calibrate:" in planned
    assert "checkpoint choose_chapters:" in planned
    assert "rule measure:" not in planned
