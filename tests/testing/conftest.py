import pytest

from tests.workflow.project import Project


@pytest.fixture
def project(root):
    return Project.seeded(root)
