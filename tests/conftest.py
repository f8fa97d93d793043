import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from fhecast.profiler import lock
from fhecast.store.environments.conda import Environment
from support.smoke import smoke_run

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Outside data comes from the mirror or not at all.
os.environ["FHECAST_OFFLINE"] = "1"
# No test may take longer when the machine is not quiet.
os.environ["FHECAST_SETTLE_SECONDS"] = "0"
# Threads spin while they wait for a core that the other process has. Workers set their own count.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def pytest_collection_modifyitems(items):
    """The book builds start first, so that neither process is left alone with one."""
    items.sort(key=lambda item: item.path.parent.name != "workflow")


@pytest.fixture(scope="session", autouse=True)
def own_host_lock(tmp_path_factory):
    path = tmp_path_factory.mktemp("lock") / "host.lock"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lock, "HOST_LOCK", path)
        patch.setenv("_FHECAST_HOST_LOCK", str(path))
        yield


@pytest.fixture(scope="session", autouse=True)
def own_names(tmp_path_factory):
    """No test numbers its commands among the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session", autouse=True)
def openfhe():
    environment = Environment("openfhe")
    environment.build(print)
    return environment


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """No test reads or writes the checkout's own runs."""
    folder = tmp_path / "workspace"
    monkeypatch.setenv("FHECAST_DIR", str(folder))
    return folder


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    return smoke_run(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def mirror():
    folder = Path(os.environ.get("FHECAST_MIRROR", "")).absolute()
    if not (folder / "cryptoracle").is_dir():
        pytest.skip("FHECAST_MIRROR does not name a copy of the outside data")
    return folder


@pytest.fixture
def no_data(monkeypatch):
    monkeypatch.delenv("FHECAST_MIRROR", raising=False)
