import json
import shutil
import subprocess
import sys

import pytest

import fhecast as fc
from fhecast.store.environments.conda import Environment
from fhecast.store.job import JobResult
from support.programs import fhecast


@pytest.mark.slow
def test_a_venv_of_ones_own_is_measured_and_a_rebuild_told_apart(tmp_path, openfhe, monkeypatch):
    venv = tmp_path / "my venv"
    create = [openfhe.python, "-m", "venv", "--without-pip", "--system-site-packages", venv]
    subprocess.run(create, check=True)
    package = "lib/python3.10/site-packages/openfhe"
    shutil.copytree(openfhe.prefix / package, venv / package)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(openfhe.prefix / "lib"))
    monkeypatch.setenv("FHECAST_ENVS", str(tmp_path / "unused"))
    monkeypatch.setenv(openfhe.variable, str(venv))
    builds = []
    for mark in ("first", "second"):
        with (venv / package / "__init__.py").open("a") as source:
            source.write(f"\nopen({str(tmp_path / mark)!r}, 'w').close()\n")
        done = fhecast("measure", "primitives/mult", "--log-n", 10, "--repeats", 1, "--json")
        assert done.returncode == 0, done.stderr
        assert (tmp_path / mark).exists()
        result = JobResult.load(tmp_path / json.loads(done.stdout)["result_file"])
        builds.append(result.library["build"])
    assert builds[0] != builds[1]
    assert not (tmp_path / "unused").exists()


@pytest.mark.parametrize(
    ("python", "message"), [("/no/such", "is no Python"), (sys.executable, "No module named")]
)
def test_a_python_without_the_library_is_refused_by_its_setting(monkeypatch, python, message):
    monkeypatch.setenv("FHECAST_OPENFHE_PYTHON", python)
    with pytest.raises(fc.InputError, match=f"FHECAST_OPENFHE_PYTHON.*{message}"):
        assert Environment("openfhe").digest
