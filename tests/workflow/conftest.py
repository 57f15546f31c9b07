"""A module that sets `IN_BOTH_FORMATS` has its tests of a `project` run in each state format."""

import pytest

from tests.workflow.project import FILES, Project
from workflow.backlog.files_format import FilesFormat
from workspace import watcher


def pytest_generate_tests(metafunc):
    wanted = getattr(metafunc.module, "IN_BOTH_FORMATS", False)
    if wanted and "state" in metafunc.fixturenames and not hasattr(metafunc.function, "list_only"):
        metafunc.parametrize("state", ["list", "files"])


@pytest.fixture(params=["with notices", "without notices"])
def watching(request, monkeypatch):
    """As in a server, with a few files counting as many."""
    monkeypatch.setattr(watcher, "MANY", 4)
    monkeypatch.setattr(watcher, "_is_on", False)
    if request.param == "with notices":
        watcher.turn_on()


@pytest.fixture
def state():
    return "list"


def _next_id(stored, seed):
    return 1 + max((feature["id"] for feature in (*stored.open, *stored.closed)), default=0)


@pytest.fixture
def project(root, state, monkeypatch):
    if state == "list":
        return Project.seeded(root)
    # Ids count up here, so that one test can name them in both formats.
    monkeypatch.setattr(FilesFormat, "new_id", _next_id)
    return Project.seeded(root, **FILES)
