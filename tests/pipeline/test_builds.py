import json
import os
import shutil
import subprocess
import sys

import pytest

import fhecast as fc
from fhecast.pipeline import builds
from fhecast.store.environments.conda import Environment
from support.programs import fhecast

PACKAGE = "lib/python3.10/site-packages/openfhe"
SLOWER = """
import time as _time
def _late(call):
    return lambda *given: (_time.sleep(0.05), call(*given))[1]
CryptoContext.EvalAdd = _late(CryptoContext.EvalAdd)
CryptoContext.EvalNegate = _late(CryptoContext.EvalNegate)
"""
WRONG = "CryptoContext.EvalAdd = CryptoContext.EvalSub"
CRASHING = "import os as _os; CryptoContext.EvalAdd = lambda *_: _os.abort()"


@pytest.fixture
def build(tmp_path, openfhe, monkeypatch):
    """Makes a user's own OpenFHE, always at one path, with this code added to it."""
    venv = tmp_path / "secret branch"
    create = [openfhe.python, "-m", "venv", "--without-pip", "--system-site-packages", venv]
    subprocess.run(create, check=True)
    shutil.copytree(openfhe.prefix / PACKAGE, venv / PACKAGE, copy_function=os.symlink)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(openfhe.prefix / "lib"))

    def rebuilt(code):
        source = venv / PACKAGE / "__init__.py"
        source.unlink()
        source.write_text(f"{(openfhe.prefix / PACKAGE / '__init__.py').read_text()}\n{code}\n")
        return venv

    return rebuilt


@pytest.fixture
def preset(tmp_path):
    def written(**settings):
        sweep = {"programs": ["primitives/add", "primitives/negate"], "log_n": 9, "depth": 2}
        usual = {"repeats": 1, "min_seconds": 0.001, "passes": [], "sweeps": [sweep]}
        (tmp_path / "tiny.yaml").write_text(json.dumps(usual | settings))
        return tmp_path / "tiny.yaml"

    return written


def stored_text(workspace):
    return "".join(path.read_text() for path in (workspace / "data").rglob("*.json"))


@pytest.mark.slow
def test_a_build_that_is_slower_throughout_fails_the_gate_then_and_later(build, preset, workspace):
    measure = ("--builds", "1.6.1", build(SLOWER), "--preset", preset(repeats=12))
    done = fhecast("compare", *measure, "--fail-on-regression", "--json")
    assert done.returncode == 1, done.stderr
    operations = json.loads(done.stdout)["operations"]
    assert [(each["verdict"], each["paired"]) for each in operations] == [("slower", True)] * 2
    assert fc.compare("tiny-1.6.1", "tiny-2").operations == operations
    old, new = (fc.load_run(name).samples for name in ("tiny-1.6.1", "tiny-2"))
    pairs = old.merge(new, on=["sitting", "program", "visit", "round"], validate="1:1")
    assert (len(pairs), pairs.visit.nunique()) == (24, 3)
    assert "secret" not in stored_text(workspace)


@pytest.mark.slow
def test_a_rebuild_in_place_is_measured_anew_and_its_faults_fail_the_gate(
    build, preset, workspace, capsys
):
    _, wrong = fc.measure_builds(["1.6.1", build(WRONG)], preset())
    old, crashed = fc.measure_builds(["1.6.1", build(CRASHING)], preset())
    assert (wrong.name, crashed.name) == ("tiny-2", "tiny.1-2")
    digests = {run.stored.jobs[0].library["build"] for run in (old, wrong, crashed)}
    assert len(digests) == 3
    for run, cause in ((wrong, "Wrong answer"), (crashed, "crashed (SIGABRT)")):
        compared = fc.compare(old, fc.load_run(run.name))
        assert compared.regression
        assert cause in compared.failures[0]
    assert capsys.readouterr().err.count("secret branch: ") == 2
    assert "secret" not in stored_text(workspace)


def test_a_build_that_changes_while_it_is_measured_is_refused(build, preset, monkeypatch):
    monkeypatch.setattr(builds, "_measure", lambda *_: build(WRONG))
    with pytest.raises(fc.RunError, match="was rebuilt while it was measured"):
        fc.measure_builds(["1.6.1", build("")], preset())


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (["1.6.1"], {}, "two builds or more"),
        ("1.6.1", {}, "Give a list"),
        (["1.6.1", "/no/such"], {}, "no build '/no/such'.*or a release: 1.2.3"),
        (["1.6.1", sys.executable], {}, "cannot import numpy and openfhe"),
        (["1.6.1", "1.6.1"], {"name": "../up"}, "cannot name a run"),
        (["1.2.3", "1.6.1"], {"backend": "openfhe-bfv"}, "binding of OpenFHE 1.2.3 lacks"),
        (["1.2.3", "1.6.1"], {"backend": "tenseal-ckks"}, "no build '1.2.3'.*has tenseal"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(preset, workspace, given, options, message):
    with pytest.raises(fc.InputError, match=message):
        fc.measure_builds(given, preset(), **options)
    assert not (workspace / "data/runs").exists()


def test_a_preset_of_two_libraries_needs_a_backend(preset):
    sweep = {"programs": ["primitives/add"], "backends": ["openfhe-ckks", "tenseal-ckks"]}
    with pytest.raises(fc.InputError, match="a build is of one library"):
        fc.measure_builds(["1.6.1", "1.6.1"], preset(sweeps=[sweep]))


def test_a_build_beats_the_variables(openfhe, monkeypatch):
    old, default = builds._builds(["1.2.3", "1.6.1"], openfhe.recipe)
    python = openfhe.python
    monkeypatch.setenv(openfhe.variable, sys.executable)
    monkeypatch.setenv("FHECAST_LIBRARY_VERSION", "1.4.0")
    assert Environment(old.recipe).python != Environment(default.recipe).python == python


@pytest.mark.slow
def test_what_a_kernel_prints_stays_out_of_the_json(openfhe, workspace, tmp_path):
    kernel = "@fc.kernel(x=fc.Reals(8))\ndef twice(x): return x + x"
    (tmp_path / "loud.py").write_text(f"import fhecast as fc\nprint('hello')\n{kernel}")
    loud = tmp_path / "loud.yaml"
    loud.write_text("{repeats: 1, passes: [], sweeps: [{programs: [loud.py], log_n: 10}]}")
    done = fhecast("compare", "--builds", "1.6.1", "1.6.1", "--preset", loud, "--json")
    assert "hello" in done.stderr
    assert [case["program"] for case in json.loads(done.stdout)["cases"]] == ["loud.py:twice"]
