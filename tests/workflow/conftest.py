import pytest

from support.workflow import Project


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    return Project.with_trivial_report(tmp_path_factory.mktemp("project"))


@pytest.fixture
def trivial_report(project, monkeypatch):
    """Commands measure for real, and fit and draw nothing."""
    for name, value in project.variables.items():
        monkeypatch.setenv(name, value)
