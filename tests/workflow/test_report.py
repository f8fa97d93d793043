import json
from dataclasses import replace

import pytest

from fhecast.frontends.python import finding as python
from fhecast.profiler import energy
from fhecast.profiler.runner import run_job
from fhecast.store.disk.paths import SOURCES
from fhecast.store.disk.privacy import LOG
from fhecast.store.runs import MANIFEST, result_path
from support import canaries
from support.book import sound_pages
from support.hardware import metered_host, stand_in_perf, write
from support.programs import built_in, counts, fhecast, small_job
from support.runs import on_another_machine, stored

NAME = "<b>x</b> $(x) $y$ =1+1"


def _gather(run, more, machine):
    """Puts all the results in one run of one machine, and leaves each in its own version."""
    for path in (*run.glob("results/*.json"), *more):
        job = json.loads(path.read_text()) | {"machine": machine.model_dump()}
        result_path(run, path.stem).write_text(json.dumps(job))
    manifest = json.loads((run / MANIFEST).read_text())
    jobs = sorted(path.stem for path in run.glob("results/*.json"))
    (run / MANIFEST).write_text(json.dumps(manifest | {"jobs": jobs}))


@pytest.mark.slow
@pytest.mark.usefixtures("no_data")
def test_a_machine_with_counters_energy_an_odd_name_and_secrets(tmp_path, monkeypatch):
    """Its meter and counters are stand-ins, so this shows that the panels draw, and no more.

    A book takes long to build, so this one also holds all that must stay private.
    """
    home, workspace = (tmp_path / canaries.WORD / name for name in ("home", "workspace"))
    home.parent.mkdir()
    monkeypatch.setenv("FHECAST_DIR", str(workspace))
    canaries.use_every_command(home)
    odd = canaries.version_1_run(home / "odd")
    monkeypatch.setattr(energy, "MIN_SECONDS", 0.05)
    needed = [f"primitives/{op}" for op in counts(built_in("micro/logistic"))]
    assert set(needed) <= set(python.built_in())
    job = small_job(
        *needed, "micro/logistic", passes=("counters", "energy", "operations", "memory")
    )
    job.programs[-1] = replace(job.programs[-1], label=replace(job.programs[-1].label, name=NAME))
    with metered_host(write(tmp_path, {"proc/cpuinfo": f"model name : {NAME}"})) as host:
        result = run_job(job, host=host, perf=stand_in_perf(tmp_path))
    result.save(result_path(odd, result.name))
    _gather(odd, workspace.glob("data/runs/*/results/*.json"), result.machine)
    theirs = stored(tmp_path / "theirs", on_another_machine([result.model_copy()]))
    assert fhecast("import", theirs).returncode == 0

    done = fhecast("report", "--run", odd)
    assert done.returncode == 0, done.stderr
    assert fhecast("export", odd, "sweep", "-o", workspace / "all.csv").returncode == 0
    assert not canaries.leaks(workspace)
    assert canaries.WORD in (workspace / LOG).read_text()
    pages = sound_pages(workspace)
    assert "my script.py #" in pages["profile"].text
    assert "own data #" in pages["workloads"].text
    assert "exit status 3" in pages["index"].text
    assert "Failed: sh #" in pages["index"].text
    assert "commands are only timed" in pages["index"].text
    assert NAME in pages["index"].text
    assert NAME in pages["programs"].text
    assert "The package draws" in pages["index"].text
    figures = {path.stem: path.read_text() for path in workspace.glob("figures/runs/odd/*.svg")}
    assert "Package energy" in figures["figure05_primitives_by_threads"]
    assert "Instructions a cycle" in figures["figure06_primitive_events"]
    assert "forecast energy" in figures["figure10_breakdown"]
    assert "figure09_energy_error" in figures
    assert NAME in pages["machines"].text
    assert "Another CPU" in pages["machines"].text
    assert "Package energy" in figures["machines_primitives"]
    assert "Package power" in pages["model"].text
    assert "this one has nothing on" in pages["index"].text
    statuses = {
        line.split("\n")[2]: line.split("\n")[4]
        for line in pages["manual/papers"].text.split("\n\n")
        if line.count("\n") == 4
    }
    assert statuses["Primitives by threads"].startswith("In part")
    assert statuses["A flame graph"] == "Not in this run"
    assert statuses["Operation counts"].startswith("In part")
    assert statuses["The cost of profiling"].startswith("Measured")
    assert statuses["Matrix products"] == "Not in this run; theirs is recomputed"
    assert statuses["Single operations"] == "Not in this run; the chapter shows the reference run"


def test_notebooks_are_committed_without_outputs():
    for path in (SOURCES / "notebooks").glob("*.ipynb"):
        cells = json.loads(path.read_text())["cells"]
        assert not any(cell.get("outputs") for cell in cells), path.name
        assert sum("parameters" in cell["metadata"].get("tags", []) for cell in cells) == 1
