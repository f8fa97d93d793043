import json
import shutil
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fhecast as fc
from fhecast.api.importing import import_files
from fhecast.plots import machines
from fhecast.profiler.host import Host
from fhecast.store import transfer
from fhecast.store.disk.paths import Workspace
from fhecast.store.locating import imported_runs
from fhecast.store.runs import MANIFEST, Run
from fhecast.store.transfer import move_import_aside
from support.programs import fhecast
from support.runs import on_another_machine, samples_of, some_jobs, stored, with_calibration


@pytest.fixture
def theirs(tmp_path):
    jobs = on_another_machine(some_jobs())
    for sample in samples_of(jobs):
        sample.seconds *= 2
        sample.probe_seconds *= 2
    return with_calibration(stored(tmp_path / "their café/data/runs/quick", jobs))


def imported(path, workspace, name=None):
    (report,) = import_files([path], Workspace(workspace), name)
    return Run.load(report["stored"])


def test_two_imports_of_one_name_at_once_take_turns(theirs, tmp_path, workspace, monkeypatch):
    other, relabel = stored(tmp_path / "other", on_another_machine(some_jobs())), transfer._relabel

    def slowly(*arguments):
        time.sleep(0.3)
        relabel(*arguments)

    monkeypatch.setattr(transfer, "_relabel", slowly)
    with ThreadPoolExecutor() as pool:
        both = {pool.submit(imported, path, workspace, "lab"): path for path in (theirs, other)}
    first, second = sorted(both, key=lambda each: each.exception() is not None)
    assert first.result().jobs == Run.load(both[first]).jobs
    assert "holds another run. Choose another --name" in str(second.exception())


@pytest.mark.parametrize("form", ["folder", "manifest", "runs", "workspace", "zip", "gztar"])
def test_a_run_arrives_whole_however_it_was_copied(theirs, tmp_path, workspace, form):
    places = {"folder": theirs, "manifest": theirs / MANIFEST, "runs": theirs.parent}
    path = (places | {"workspace": theirs.parents[2]}).get(form) or type(theirs)(
        shutil.make_archive(tmp_path / "sent", form, theirs.parents[2])
    )
    run = imported(path, workspace)
    assert run.jobs == Run.load(theirs).jobs
    assert imported(path, workspace).folder == run.folder
    assert imported_runs(Workspace(workspace)) == [workspace / "data/runs/quick"]


def test_a_run_of_the_same_name_stays_and_both_stand_side_by_side(theirs, workspace):
    own = stored(workspace / "data/runs/quick", some_jobs())
    done = fhecast("import", theirs, "--json")
    name = json.loads(done.stdout)[0]["run"]
    assert name == "quick-another-2cpu"
    assert Run.load(own).jobs == some_jobs()
    assert fc.predict("primitives/mult", machine=name).machine == "another-2cpu"
    sides = machines.sides([Run.load(own), Run.load(own.with_name(name))])
    assert list(machines.ratios(sides).ratio) == pytest.approx([2] * len(machines.ratios(sides)))
    with pytest.raises(fc.InputError, match="holds another run"):
        imported(theirs, workspace, "quick")


def test_an_import_makes_room_for_a_run_of_its_name(theirs, workspace):
    folder = imported(theirs, workspace).folder
    moved = Run.load(move_import_aside(folder))
    assert (moved.manifest.name, moved.jobs) == ("quick-another-2cpu", Run.load(theirs).jobs)
    assert move_import_aside(stored(folder, some_jobs())) is None


def test_unlike_nodes_of_one_run_are_sides_and_never_pooled(tmp_path):
    jobs = some_jobs(3)
    on_another_machine(jobs[:1])
    run = Run.load(stored(tmp_path / "cluster", jobs))
    assert run.encrypted_jobs == jobs[1:]
    assert [len(side.alike_jobs) for side in machines.sides([run]).values()] == [2, 1]


def test_a_damaged_result_is_named_and_the_rest_imported(theirs, workspace):
    damaged = min((theirs / "results").iterdir())
    whole = damaged.read_text()
    damaged.write_text("{")
    (report,) = import_files([theirs], Workspace(workspace))
    assert (report["jobs"], damaged.stem in report["problems"][0]) == (1, True)
    assert "Copy the run" in report["problems"][0]
    damaged.write_text(whole)
    mended = imported(theirs, workspace)
    assert (mended.folder.name, mended.jobs) == ("quick", Run.load(theirs).jobs)


def test_a_zip_with_backslashes_is_read(theirs, tmp_path, workspace):
    with zipfile.ZipFile(tmp_path / "sent.zip", "w") as archive:
        archive.writestr("quick\\results\\", "")
        for path in theirs.rglob("*.json"):
            archive.writestr("\\".join(path.relative_to(theirs.parent).parts), path.read_bytes())
    assert imported(tmp_path / "sent.zip", workspace).jobs == Run.load(theirs).jobs


def test_an_import_never_hides_the_shipped_run(theirs, workspace):
    with pytest.raises(fc.InputError, match="names the shipped run"):
        imported(theirs, workspace, "reference")
    renamed = theirs.rename(theirs.with_name("reference"))
    assert imported(renamed, workspace).folder.name == "reference-another-2cpu"


def test_a_run_in_place_becomes_an_import_only_if_it_is_another_machines(theirs, workspace):
    jobs = some_jobs()
    for job in jobs:
        job.machine = Host().describe()
    with pytest.raises(fc.InputError, match="already a run here"):
        imported(stored(workspace / "data/runs/mine", jobs), workspace)
    copied = shutil.copytree(theirs, workspace / "data/runs/copied")
    imported(copied, workspace)
    assert imported_runs(Workspace(workspace)) == [copied]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: (run / MANIFEST).unlink(), "has no run.json"),
        (lambda run: (run / MANIFEST).write_text("{"), "not JSON"),
        (lambda run: shutil.rmtree(run / "results"), "Copy the whole run"),
        (lambda run: (run / "calibration.json").write_text("{"), "Copy the run and import"),
        (lambda run: shutil.rmtree(run), "no file or folder"),
        (lambda run: edit(run / MANIFEST, format_version=99), "Upgrade fhecast"),
        (lambda run: edit(run / MANIFEST, jobs=["../../x"]), "is a path"),
    ],
)
def test_what_is_no_run_is_refused_and_nothing_stored(theirs, workspace, damage, message):
    damage(theirs)
    with pytest.raises(fc.InputError, match=message):
        imported(theirs, workspace)
    assert not workspace.exists()


def test_an_archive_cut_short_is_refused(theirs, tmp_path, workspace):
    archive = type(theirs)(shutil.make_archive(tmp_path / "sent", "gztar", theirs))
    archive.write_bytes(archive.read_bytes()[:5000])
    with pytest.raises(fc.InputError, match="does not unpack"):
        imported(archive, workspace)


def edit(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def test_an_earlier_run_that_is_imported_in_place_stays_whole(workspace):
    earlier = Path(__file__).parent / "stored/version-1/data/runs/calibration"
    folder = shutil.copytree(earlier, workspace / "data/runs/theirs")
    before = json.loads((folder / MANIFEST).read_text())
    before["notes"] = ["Left out mine.py:k at depth 1: its input spans [3, 9]."]
    (folder / MANIFEST).write_text(json.dumps(before))
    assert imported(folder, workspace).manifest.imported
    after = json.loads((folder / MANIFEST).read_text())
    assert after == before | {"name": "theirs", "imported": True}
