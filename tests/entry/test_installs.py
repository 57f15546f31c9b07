"""harness in a project's own environment: neither takes the other's import names."""

import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support import PROJECT, write

pytestmark = pytest.mark.slow

OWN_FINDER = """
import sys
from importlib.machinery import PathFinder
class Finder:
    def find_spec(name, path=None, target=None):
        return PathFinder.find_spec(name, [{folder!r}]) if name == "agent" else None
sys.meta_path.append(Finder)
"""


@pytest.fixture(scope="module", params=["wheel", "editable"])
def wheel(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = f"import hatchling.build as b; b.build_{request.param}({str(folder)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=PROJECT, check=True)
    return zipfile.ZipFile(next(folder.glob("*.whl")))


class Environment:
    """A new one, with harness unpacked in it and the libraries of the one that runs the tests."""

    def __init__(self, folder, wheel):
        venv.create(folder, symlinks=True)
        places = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
        self.python, self.site = Path(places["scripts"], "python"), Path(places["purelib"])
        wheel.extractall(self.site)
        libraries = Path(pytest.__file__).parents[1]
        write(self.site, {"zz_libraries.pth": f"{libraries}\n"})

    def run(self, cwd, *args):
        result = subprocess.run([self.python, *args], cwd=cwd, capture_output=True, text=True)
        return (result.stdout + result.stderr).strip()


@pytest.fixture
def environment(tmp_path, wheel):
    return Environment(tmp_path / "env", wheel)


def test_it_claims_one_name(wheel):
    tops = {name.partition("/")[0] for name in wheel.namelist()}
    assert [top for top in tops if "repo_harness" not in top] == []


def test_the_project_imports_its_own_code_and_harness_works(environment, root, tmp_path):
    write(root, {"resources/icons.py": "WHO = 'theirs'\n"})  # no __init__.py
    write(tmp_path, {"checkout/agent/__init__.py": "WHO = 'theirs'\n"})
    theirs = {
        "cli/__init__.py": "",
        "cli/app.py": "WHO = 'theirs'\n",
        "their_finder.py": OWN_FINDER.format(folder=str(tmp_path / "checkout")),
        "z_editable.pth": "import their_finder\n",
    }
    write(environment.site, theirs)
    code = "import agent, cli.app, resources.icons as i; print(agent.WHO, cli.app.WHO, i.WHO)"
    assert environment.run(root, "-c", code) == "theirs theirs theirs"
    assert "No module named 'cli.output'" in environment.run(root, "-c", "import cli.output")
    assert "No module named 'benchmarks'" in environment.run(root, "-c", "import benchmarks")
    environment.run(root, "-m", "repo_harness", "setup")
    assert "verify passed" in environment.run(root, "-m", "repo_harness", "verify")


def test_python_starts_without_loading_any_of_harness(environment, root):
    code = "import sys; print(*sorted(m for m in sys.modules if 'harness' in m or m == 'typing'))"
    assert environment.run(root, "-c", code) == ""
