import pytest


@pytest.fixture(autouse=True)
def own_numbers(tmp_path, monkeypatch):
    """Commands are numbered in the order in which they are met, which other tests would change."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
