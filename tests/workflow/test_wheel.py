import os
import subprocess
import sys

from fhecast.assets.environments import environments_folder
from fhecast.assets.paths import SOURCES
from support.book import sound_pages
from support.programs import fhecast


def test_an_installed_wheel_runs_and_an_edit_remeasures_nothing(tmp_path, workspace):
    site, pip = tmp_path / "site", [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, SOURCES], check=True
    )
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", site, *tmp_path.glob("*.whl")], check=True
    )
    bundled = site / "fhecast" / "_sources"
    assert not [path for path in bundled.rglob("*") if path.name in ("_build", "runs", ".envs")]
    (tmp_path / "one.yaml").write_text("sweeps: [{programs: [primitives/add], log_n: 10}]")
    variables = os.environ | {"PYTHONPATH": str(site), "FHECAST_ENVS": str(environments_folder())}

    def run(*more):
        done = fhecast("run", "--preset", "one.yaml", *more, env=variables, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stderr

    assert "[1/1]" in run()
    assert "manual/running" in sound_pages(workspace)

    notebook = bundled / "notebooks" / "00_findings.ipynb"
    notebook.write_text(notebook.read_text().replace("What is missing", "In brief"))
    progress = run()
    assert "[1/1]" not in progress
    assert progress.count("Running the notebook") == 1
    assert "In brief" in sound_pages(workspace)["index"].text

    with (site / "fhecast" / "plots" / "costs.py").open("a") as plot:
        plot.write("# An edit.\n")
    planned = run("--", "--dry-run")
    assert "rule notebook:" in planned
    assert "rule measure:" not in planned
