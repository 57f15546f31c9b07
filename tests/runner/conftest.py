import shutil
import sys

import pytest

from tests.runner.team import FILES, WORKS, Team, config
from tests.support import commit_all, harness, write


@pytest.fixture(scope="session")
def set_up_files(tmp_path_factory):
    return tmp_path_factory.mktemp("set-up")


@pytest.fixture
def team(root, tmp_path, set_up_files):
    if sys.platform == "win32":
        pytest.skip("the agents are shell scripts")
    if any(set_up_files.iterdir()):
        shutil.copytree(set_up_files, root, dirs_exist_ok=True)
    else:
        write(root, {"harness.config.json": config(), **FILES})
        harness(root, "setup")
        shutil.copytree(
            root, set_up_files, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git")
        )
    commit_all(root)
    made = Team(root, tmp_path / "outside")
    made.agent(WORKS)
    return made
