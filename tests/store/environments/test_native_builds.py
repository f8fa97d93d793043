import pytest

from fhecast.errors import RunError
from fhecast.ir.backend.recipe import NativeBuild, Recipe
from fhecast.store.environments.conda import Environment
from fhecast.store.environments.packages import Packages
from support.hardware import executable, write


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """An environment with no Python, from a folder outside the package."""
    package = write(tmp_path / "package", {"etc/conda/activate.d/cc.sh": "export CC=toycc"})
    executable(package / "bin/toycc", 'echo build >>"$CALLS"; cp main.c main')
    executable(tmp_path / "bin/micromamba", f'echo "$1" >>"$CALLS"; cp -r "{package}" "$4"')
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    monkeypatch.setenv("FHECAST_ENVS", str(tmp_path / "Zoë's envs"))
    folder = write(tmp_path / "toy", {"toy.yml": "dependencies: [cc]", "worker/main.c": "first"})
    Packages(["cc=1.0=h0"], [], []).save(folder / "toy.lock", folder / "toy.yml")
    native = NativeBuild(folder / "worker", ("sh", "-c", "$CC"))
    return Environment(Recipe("toy", folder / "toy.yml", native_build=native))


def test_a_worker_is_built_once_for_each_state_of_its_sources(toy, tmp_path):
    identities = set()
    for source in ("first", "first", "second"):
        (tmp_path / "toy/worker/main.c").write_text(source)
        toy.build(print)
        assert toy.is_built
        assert (toy.built_folder / "main").read_text() == source
        identities.add(toy.identity)
    assert len(identities) == 2
    assert (tmp_path / "calls").read_text().split() == ["create", "build", "build"]
    assert not (tmp_path / "toy/worker/main").exists()


def test_a_failed_build_is_named_and_leaves_no_stamp(toy, tmp_path):
    (tmp_path / "toy/worker/main.c").unlink()
    with pytest.raises(RunError, match=r"toy worker failed:\n.*main\.c"):
        toy.build(print)
    assert not toy.is_built
