import pytest

from tests.change_check.pull_request import CODE, OWN_RUNNER, QUICK, SUM, TESTS, ZERO, PullRequest


@pytest.fixture
def pr(root):
    return PullRequest.opened(root)


@pytest.fixture
def quick(root):
    files = {"calc.py": CODE, TESTS: ZERO + SUM, "run.py": OWN_RUNNER}
    return PullRequest.opened(root, files, QUICK)


@pytest.fixture(autouse=True)
def _quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "harness_pytest")  # the one that reports to us
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
