"""Virtual environments that hold the package `calc`, in the ways of editable installs."""

import os
import venv

from tests.support import write

CODE = "def add(a, b):\n    return a + b\n"
BROKEN = CODE.replace("+", "-")
FILES = {
    ".gitignore": ".venv\n__pycache__\n",
    "src/calc/__init__.py": "",
    "src/calc/sums.py": CODE,
    "checks/add.py": "from calc.sums import add\n\nassert add(1, 2) == 3\n",
}
COMMAND = "python checks/add.py"
FINDER = """\
import importlib.util, sys

MAPPING = {mapping!r}

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + "/__init__.py")

def install():
    sys.meta_path.{add}Finder)
"""


def make_venv(home):
    """Returns its site-packages."""
    venv.create(home, symlinks=True)
    return next(home.glob("lib/*/site-packages"))


def install(packages, source, style="pth", name="calc"):
    files = {"calc.pth": f"{source}\n"}
    if style != "pth":
        finder, add = "__editable___calc_finder", "append(" if style == "finder" else "insert(0, "
        files = {
            f"{finder}.py": FINDER.format(mapping={name: str(source / "calc")}, add=add),
            "calc.pth": f"import {finder}; {finder}.install()\n",
        }
    write(packages, files)


def activated(home):
    return {"VIRTUAL_ENV": str(home), "PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"}
