import pytest

from tests.change_check.pull_request import PullRequest


@pytest.fixture
def pr(root):
    return PullRequest.opened(root)


@pytest.fixture(autouse=True)
def _quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
