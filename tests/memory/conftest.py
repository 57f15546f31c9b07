import pytest

from workspace.repo import Repo


@pytest.fixture
def repo(root):
    return Repo(root)
