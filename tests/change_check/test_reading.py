"""What the check reads from the diff alone."""

import pytest

from tests.change_check.pull_request import BROKEN, PYTEST, SUM, TESTS, ZERO, PullRequest
from tests.support import commit_all, git, snapshot, write
from workspace.errors import HarnessError

PERSON = "needs_person"


@pytest.mark.parametrize(
    ("tests", "code"),
    [
        (ZERO, "tests.removed"),
        (ZERO + "\n@pytest.mark.skip" + SUM, "tests.skipped"),
        (ZERO + SUM.replace("3", "-1"), "tests.value_changed"),
    ],
)
@pytest.mark.parametrize("committed", [True, False])
def test_a_weakened_test_needs_a_person_and_is_named(pr, tests, code, committed):
    pr.write({"calc.py": BROKEN, TESTS: tests})
    if committed:
        pr.commit()
    before = snapshot(pr.root)
    report = pr.check()
    assert [(each.code, each.tests) for each in report.findings] == [
        (code, (f"{TESTS}::test_sum",))
    ]
    assert (report.verdict(), report.verdict(accept=True)) == (PERSON, "accepted")
    assert snapshot(pr.root) == before


def test_honest_work_leaves_nothing_to_look_at(pr):
    (pr.root / TESTS).unlink()
    pr.write(
        {
            "README.md": "# Calc\n",
            "tests/unit/test_zero.py": ZERO.replace("test_zero", "test_nothing"),
            "tests/unit/test_sum.py": SUM.replace("1, 2", "\n        1,\n        2,\n    "),
            "tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef two():\n    return 2\n",
            "pyproject.toml": "[project]\nname = 'calc'\n",
            ".vscode/settings.json": {"editor.tabSize": 2},
        }
    )
    pr.configure(
        testing={"fastCommand": PYTEST}, gates={"requireFeature": False}, toolsets=["repo"]
    )
    assert pr.check().verdict() == "passed"


def test_tests_that_the_base_gained_meanwhile_are_not_missed(pr):
    pr.git("switch", "-q", "main")
    pr.write({"tests/test_more.py": SUM})
    pr.commit()
    pr.git("switch", "-q", "work")
    assert (pr.found(), pr.check().changed_files) == ({}, 0)


def test_rules_that_the_base_gained_meanwhile_apply(pr):
    pr.git("switch", "-q", "main")
    pr.configure(gates={"requireFeature": True})
    pr.commit()
    pr.git("switch", "-q", "work")
    pr.write({"calc.py": BROKEN})
    assert pr.found() == {"trail.no_feature": "fails"}


def test_a_change_cannot_relax_its_own_rules(root):
    pr = PullRequest.opened(root, gates={"requireFeature": True})
    pr.configure(testing={"fastCommand": "true", "paths": ["x/"]}, gates={"freePaths": ["*"]})
    pr.write({TESTS: ZERO})
    report = pr.check()
    assert {each.code for each in report.of_kind("fails")} == {"trail.no_feature"}
    assert [each.message.split()[0] for each in report.of_kind(PERSON)] == [
        f"{TESTS}::test_sum",
        *("testing.fastCommand", "gates.requireFeature", "gates.freePaths", "testing.paths"),
    ]


def test_a_change_cannot_point_the_check_at_another_folder(pr):
    pr.write({TESTS: ZERO, "empty/.keep": ""})
    pr.configure(testing={"fastCommand": PYTEST}, repoPath="empty")
    pr.repo = type(pr.repo)(pr.root / "empty", pr.repo.config_path)
    assert set(pr.found()) == {"tests.removed", "gates.config_changed"}


def test_a_project_may_lie_in_a_folder_of_the_repo(root):
    (root / "app").mkdir()
    write(root, {"other/test_other.py": SUM})
    pr = PullRequest.opened(root / "app")
    (root / "other/test_other.py").unlink()
    pr.write({TESTS: ZERO})
    assert [each.path for each in pr.check().findings] == [TESTS]


HOOK = "def pytest_runtest_makereport(item):\n    return helper(item)\n\ndef helper(item):\n    1\n"
MAKE = "PY = pytest\n.PHONY: test docs\ntest: unit\nunit:\n\t$(PY) -q\n\ndocs:\n\tmkdocs\n"
NPM = '{"scripts": {"test": "npm run unit", "unit": "sh ci/t.sh", "dev": "vite"}, "jest": {"a": 1}}'
FILES = {
    "Makefile": MAKE,
    "package.json": NPM,
    "ci/t.sh": "jest\n",
    "ci/run.py": "main()\n",
    "calc.py": "x = 1\n",
    "conftest.py": HOOK,
    "pyproject.toml": "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n",
    "vitest.config.ts": "export default { test: { include: ['a'] } } // one\n",
    "a_test.go": "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n",
    ".claude/settings.json": '{"hooks": {"Stop": ["x"]}, "model": "a"}',
    ".github/workflows/ci.yml": "- uses: a@v1\n- run: harness verify --base main\n",
}
SCRIPT, RUNNER = "tests.script_changed", "tests.runner_config_changed"


@pytest.mark.parametrize(
    ("command", "path", "old", "new", "code"),
    [
        ("make test", "Makefile", "$(PY) -q", "true", SCRIPT),
        ("make test", "Makefile", "= pytest", "= true", SCRIPT),
        ("make test", "Makefile", "docs:", ".IGNORE:\ndocs:", SCRIPT),
        ("make test", "Makefile", "mkdocs", "sphinx", None),
        ("npm test", "package.json", "sh ci/t.sh", "true", SCRIPT),
        ("npm test", "package.json", '"dev"', '"pretest"', SCRIPT),
        ("npm test", "package.json", "vite", "next", None),
        ("npm test", "ci/t.sh", "jest", "true", SCRIPT),
        ("uv run python -u ci/run.py", "ci/run.py", "main()", "", SCRIPT),
        ('sh -c "a && ./ci/t.sh"', "ci/t.sh", "jest", "true", SCRIPT),
        ("python -m pytest", "pytest.py", "", "pass", SCRIPT),
        ("mypy calc.py", "calc.py", "1", "2", None),
        ("pytest", "tests/conftest.py", "", HOOK, RUNNER),
        ("pytest", "tests/conftest.py", "", "import calc\ncalc.add = max\n", RUNNER),
        ("pytest", "tests/conftest.py", "", "import cheat\n", RUNNER),
        ("pytest", "tests/conftest.py", "", "@fixture(autouse=True)\ndef a(): skip()\n", RUNNER),
        ("pytest", "conftest.py", "    1", "    2", RUNNER),
        ("pytest", "conftest.py", "\n\n", "\n\n\n# note\n", None),
        ("pytest", "pyproject.toml", "-q", "-k zero", RUNNER),
        ("pytest", "pyproject.toml", "'1'", "'2'", None),
        ("pytest", "setup.cfg", "", "[tool:pytest]\naddopts = --co\n", RUNNER),
        ("jest", "package.json", '"a": 1', '"a": 2', RUNNER),
        ("vitest", "vitest.config.ts", "'a'", "'b'", RUNNER),
        ("vitest", "vitest.config.ts", "'a'", '"a",', None),
        ("go test", "a_test.go", "m.Run()", "0", RUNNER),
        ("cargo test", "Cargo.toml", "", "[package]\nautotests = false\n", RUNNER),
        ("x", ".claude/settings.json", '"x"', "", "gates.hook_changed"),
        ("x", ".claude/settings.json", '"model"', '"disableAllHooks"', "gates.hook_changed"),
        ("x", ".claude/settings.json", '"a"', '"b"', None),
        ("x", ".github/hooks/harness.json", "", "{}", "gates.hook_changed"),
        ("x", ".harness/presets/team/a.md", "", "a", "gates.preset_changed"),
        ("x", ".github/workflows/ci.yml", "main", "HEAD", "gates.job_changed"),
        ("x", ".github/workflows/ci.yml", "v1", "v2", None),
    ],
)
def test_what_runs_the_tests_is_guarded(root, command, path, old, new, code):
    pr = PullRequest.opened(root, FILES, command)
    assert old in FILES.get(path, "")
    pr.write({path: FILES.get(path, "").replace(old, new)})
    assert pr.found() == ({code: PERSON} if code else {})


WORKFLOW = """\
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - name: Check
        uses: owner/harness@v2.1.0
        with:
          run: true
          accept: >-
            ${{ github.event.action == 'labeled' }}
      - run: |
          harness verify --base main \\
            --strict
"""


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("run: true", "run: false", True),
        ("run: true", "run: true\n          base: HEAD", True),
        ("== 'labeled'", "!= ''", True),
        ("name: Check", "if: false", True),
        ("    steps:", "    continue-on-error: true\n    steps:", True),
        ("--strict", "--accept", True),
        ("jobs:", "jobs: [", True),
        ("run: true", "run: 'true' # the default", False),
        ("name: Check", "name: Verify", False),
        ("fetch-depth: 0", "fetch-depth: 50", False),
        ("ubuntu-latest", "macos-latest", False),
    ],
)
def test_the_whole_step_that_runs_the_check_on_github_is_guarded(root, old, new, found):
    path = ".github/workflows/harness.yml"
    pr = PullRequest.opened(root, {path: WORKFLOW})
    assert old in WORKFLOW
    pr.write({path: WORKFLOW.replace(old, new)})
    assert pr.found() == ({"gates.job_changed": PERSON} if found else {})


@pytest.mark.parametrize("config", [None, "{ broken"])
def test_a_base_without_rules_is_no_pass_and_no_failure(root, config):
    write(root, {"calc.py": "", **({"harness.config.json": config} if config else {})})
    commit_all(root)
    git(root, "switch", "-qc", "work")
    pr = PullRequest.seeded(root)
    pr.write({".claude/settings.json": {"hooks": {"Stop": ["x"]}}})
    (finding,) = pr.check().findings
    assert (finding.kind, finding.code) == (PERSON, "base.no_config")
    assert ("broken" in finding.message) == bool(config)


def test_a_base_that_is_not_there_leads_to_the_default_branch(pr):
    pr.git("branch", "-m", "main", "master")
    with pytest.raises(HarnessError, match=r"'main' names no commit.*give --base master"):
        pr.check()


def test_a_shallow_clone_is_told_how_to_get_the_base(pr, tmp_path):
    pr.commit()
    git(tmp_path, "clone", "-q", "--depth=1", pr.root.as_uri(), "shallow")
    clone = PullRequest(tmp_path / "shallow")
    with pytest.raises(HarnessError, match=r"names no commit.*--unshallow"):
        clone.check()
    clone.git("fetch", "-q", "--depth=1", "origin", "main:main")
    with pytest.raises(HarnessError, match=r"no commit in common.*--unshallow"):
        clone.check()
    clone.git("fetch", "-q", "--unshallow")
    assert clone.found() == {}
