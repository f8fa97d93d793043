import os
import platform
import shutil
import subprocess

import pytest

from fhecast.cli.main import app, run_app
from fhecast.errors import RunError
from fhecast.store.disk.paths import SOURCES
from fhecast.store.environments.conda import Environment
from support.hardware import executable

PLATFORMS = [
    ("Linux", "x86_64", "2.34", None),
    ("Linux", "x86_64", "3.0", None),
    ("Linux", "x86_64", "2.33", "x86_64 Linux with glibc 2.33"),
    ("Linux", "x86_64", "2.5", "x86_64 Linux with glibc 2.5"),
    ("Linux", "x86_64", "", "x86_64 Linux with no glibc"),
    ("Linux", "aarch64", "2.39", "aarch64 Linux with glibc 2.39"),
    ("Darwin", "arm64", "", "arm64 Darwin with no glibc"),
]
on_each_platform = pytest.mark.parametrize(("system", "machine", "glibc", "named"), PLATFORMS)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The file that a package manager leaves when it is called. It then fails."""
    executable(tmp_path / "bin/micromamba", f'touch "{tmp_path}/installed"; exit 1')
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return tmp_path / "installed"


@on_each_platform
def test_the_launcher_names_an_unsupported_platform_first(
    tmp_path, installed, system, machine, glibc, named
):
    for name in ("fhecast", "environment.yml", "pyproject.toml"):
        shutil.copy(SOURCES / name, tmp_path)
    executable(tmp_path / "bin/uname", f'[ "$1" = -s ] && echo {system} || echo {machine}')
    executable(tmp_path / "bin/getconf", f"echo glibc {glibc}" if glibc else "exit 1")
    done = subprocess.run([tmp_path / "fhecast", "doctor"], capture_output=True, text=True)
    assert done.returncode == 1
    assert (named or "The build failed") in done.stderr
    assert installed.exists() == (tmp_path / ".envs").exists() == (named is None)


@on_each_platform
def test_a_library_is_not_installed_where_it_cannot_run(
    tmp_path, installed, monkeypatch, system, machine, glibc, named
):
    monkeypatch.setenv("FHECAST_ENVS", str(tmp_path / "envs"))
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc" if glibc else "", glibc))
    with pytest.raises(RunError, match=named or "environment failed"):
        Environment("openfhe").build(print)
    assert installed.exists() == (named is None)


def test_the_command_refuses_another_system(monkeypatch, capsys):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    with pytest.raises(SystemExit, match="1"):
        run_app(app, "fhecast")
    assert "runs on Linux, and this is Darwin" in capsys.readouterr().err
