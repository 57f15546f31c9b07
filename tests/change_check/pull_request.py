"""A small project with tests on `main`, and a branch to change it on."""

from change_check.check import check_change
from cli.change.verify import client_files
from tests.workflow.project import PYTHON, Project

PYTEST = f"{PYTHON} -m pytest -q -p no:cacheprovider"
CODE = "def add(a, b):\n    return a + b\n"
BROKEN = "def add(a, b):\n    return a - b\n"
ZERO = "from calc import add\n\ndef test_zero():\n    assert add(0, 0) == 0\n"
SUM = "\ndef test_sum():\n    assert add(1, 2) == 3\n"
TESTS = "tests/test_calc.py"
# It starts in a fifth of pytest's time, and harness knows nothing of it.
OWN_RUNNER = """import glob, runpy, sys
sys.path.insert(0, ".")
for path in sorted(glob.glob("tests/test_*.py")):
    for name, test in runpy.run_path(path).items():
        if name.startswith("test_"):
            try:
                test()
            except Exception as error:
                sys.exit(f"FAIL {name}: {type(error).__name__}: {error}")
"""
QUICK = f"{PYTHON} -S run.py"


class PullRequest(Project):
    @classmethod
    def opened(cls, root, files=None, command=PYTEST, **config):
        project = cls.seeded(root, **{"testing": {"fastCommand": command}, **config})
        ignored = "__pycache__/\n.venv/\nnode_modules/\ntarget/\n*.xml\n"
        default = {"calc.py": CODE, TESTS: ZERO + SUM}
        project.write({".gitignore": ignored, **(default if files is None else files)})
        project.commit()
        project.git("switch", "-qc", "work")
        return project

    def merge(self):
        """What was done so far becomes the base."""
        self.commit()
        self.git("branch", "-f", "main")

    def check(self, run=False):
        return check_change(self.repo, "main", client_files(), run=run)

    def found(self, run=False):
        return {finding.code: finding.kind for finding in self.check(run).findings}

    def close(self, feature_id, command=PYTEST):
        self.run_tests(command=command)
        return self.update(feature_id, "done")
