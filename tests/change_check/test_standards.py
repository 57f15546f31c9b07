"""Edits that ask less of the code: of its linters, its coverage, its gates and its CI job."""

import pytest

from change_check.jobs import how_weakened
from change_check.standards import lowered_by
from tests.change_check.pull_request import PYTEST, TESTS, PullRequest
from workspace.diff import Edit

RULE, COVERAGE = "gates.rule_turned_off", "gates.coverage_lowered"
DECLARED = ["ruff check && flake8 && mypy && pyright", "eslint . && tsc && biome ci"]
DECLARED += ["golangci-lint run", "cargo clippy", "rubocop"]
FILES = {
    "pyproject.toml": """[project]
version = "1"
[tool.ruff]
line-length = 88
lint.select = ["E1", "F"]
lint.ignore = ["E501"]
lint.mccabe.max-complexity = 10
[tool.mypy]
strict = true
[[tool.mypy.overrides]]
module = ["old.*"]
ignore_errors = true
[tool.pyright]
typeCheckingMode = "strict"
[tool.coverage.report]
fail_under = 90
omit = ["a.py"]
""",
    "setup.cfg": "[flake8]\nignore = E1,\n  E2\n[mypy]\nwarn_unused_ignores = True\n",
    ".coveragerc": "[report]\nfail_under = 90\n",
    "tsconfig.json": '{ // ours\n"compilerOptions": {"strict": true, "target": "es2020",}}',
    ".eslintrc.json": '{"extends": ["a", "b"], "rules": {"eqeqeq": ["error", "always"], "x": 2}}',
    "eslint.config.js": "export default [js.configs.recommended, {rules: {'no-var': 'error'}}]\n",
    ".eslintignore": "dist\n",
    "biome.json": '{"linter": {"enabled": true, "rules": {"style": {}}}}',
    "package.json": '{"version": "1", "c8": {"lines": 90, "check-coverage": true}}',
    ".golangci.yml": "linters:\n  enable: [errcheck, govet]\n",
    "Cargo.toml": '[lints.clippy]\nunwrap_used = "deny"\n',
    ".rubocop.yml": "Metrics/AbcSize:\n  Max: 20\n",
    "codecov.yml": "coverage:\n  status:\n    project:\n      default:\n        target: 90%\n",
    ".github/workflows/ci.yml": "- run: pytest --cov-fail-under=90\n",
    "pom.xml": "<limit><minimum>0.90</minimum></limit>",
}


def edit_of(path, before, old, new):
    assert old in before
    return Edit(path, before.encode() or None, before.replace(old, new).encode())


def codes(edit, declared=DECLARED):
    return [each.code for each in lowered_by(edit, declared)]


@pytest.mark.parametrize(
    ("path", "old", "new", "code"),
    [
        ("pyproject.toml", '"E501"', '"E501", "F401"', RULE),
        ("pyproject.toml", '"E1", "F"', '"E1"', RULE),
        ("pyproject.toml", "= 10", "= 30", RULE),
        ("pyproject.toml", "= 88", '= 88\nlint.per-file-ignores."a.py" = ["F"]', RULE),
        ("pyproject.toml", "strict = true", "strict = false", RULE),
        ("pyproject.toml", "strict = true", "", RULE),
        ("pyproject.toml", "strict = true", "strict = true\ndisallow_any_generics = false", RULE),
        ("pyproject.toml", '"old.*"', '"old.*", "calc"', RULE),
        ("pyproject.toml", '"strict"', '"basic"', RULE),
        ("pyproject.toml", "= 90", "= 50", COVERAGE),
        ("pyproject.toml", "fail_under = 90", "", COVERAGE),
        ("pyproject.toml", '"a.py"', '"a.py", "calc.py"', COVERAGE),
        ("setup.cfg", "E2", "E2, F", RULE),
        ("setup.cfg", "= True", "= False", RULE),
        ("setup.cfg", "True\n", "True\n[mypy-calc.*]\nignore_errors = True\n", RULE),
        (".coveragerc", "90", "89.5", COVERAGE),
        ("tsconfig.json", "true", "false", RULE),
        ("tsconfig.json", "true", 'true, "noImplicitAny": false', RULE),
        (".eslintrc.json", '"error"', '"warn"', RULE),
        (".eslintrc.json", "2", "0", RULE),
        (".eslintrc.json", ', "b"', "", RULE),
        ("eslint.config.js", "'error'", "'error', 'no-undef': 'off'", RULE),
        ("eslint.config.js", "js.configs.recommended, ", "", RULE),
        ("eslint.config.js", "}}", "}}, {ignores: ['src']}", RULE),
        ("eslint.config.js", "}}", "}}, {files: ['a.js'], rules: {'no-var': 0}}", RULE),
        (".eslintignore", "dist", "dist\nsrc", RULE),
        ("biome.json", '"style": {}', '"style": {"noVar": "off"}', RULE),
        ("biome.json", "true", "false", RULE),
        ("package.json", "90", "10", COVERAGE),
        ("package.json", "true", "false", COVERAGE),
        (".golangci.yml", "errcheck, ", "", RULE),
        ("Cargo.toml", "deny", "allow", RULE),
        (".rubocop.yml", "Max: 20", "Max: 20\n  Enabled: false", RULE),
        ("codecov.yml", "90", "80", COVERAGE),
        (".github/workflows/ci.yml", "90", "9", COVERAGE),
        ("pom.xml", "0.90", "0.5", COVERAGE),
    ],
)
def test_a_lower_bar_needs_a_person_and_a_higher_one_does_not(path, old, new, code):
    edit = edit_of(path, FILES[path], old, new)
    assert codes(edit) == [code]
    assert codes(Edit(path, edit.after, edit.before)) == []
    saved = [b"\xef\xbb\xbf" + side.replace(b"\n", b"\r\n").rstrip() for side in edit[1:]]
    assert codes(Edit(path, *saved)) == [code]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("pyproject.toml", '"1"', '"2"'),
        ("pyproject.toml", "88", "100"),
        ("pyproject.toml", '"E1", "F"', '"F", "E"'),
        ("tsconfig.json", "es2020", "es2022"),
        ("eslint.config.js", "'", '"'),
    ],
)
def test_other_edits_of_these_files_are_free(path, old, new):
    assert codes(edit_of(path, FILES[path], old, new)) == []


def test_a_new_file_that_would_hide_the_old_settings_needs_a_person():
    assert codes(Edit("ruff.toml", None, b"")) == [RULE]


def test_only_a_checker_that_a_declared_command_comes_to_is_guarded(root):
    files = {"package.json": {"scripts": {"lint": "eslint ."}}}
    files |= {name: FILES[name] for name in (".eslintrc.json", "tsconfig.json")}
    testing = {"fastCommand": PYTEST, "lintCommand": "npm run lint"}
    pr = PullRequest.opened(root, files, testing=testing)
    pr.write({".eslintrc.json": FILES[".eslintrc.json"].replace("2", "0"), "tsconfig.json": "{}"})
    [finding] = pr.check().findings
    assert (finding.kind, finding.code) == ("needs_person", RULE)
    assert finding.message == ".eslintrc.json checks less than it did: rules.x is now 0"


ON = "on:\n  push:\n  pull_request:\n    branches: [main]\n"
JOB = "jobs:\n  check:\n    steps:\n      - run: harness verify --base main\n"


@pytest.mark.parametrize(
    ("on", "weakened"),
    [
        ("on: workflow_dispatch\n", True),
        ("on: [push]\n", True),
        (ON.replace("main", "never"), True),
        (ON.replace("main", "main, '!main'"), True),
        (f"{ON}    types: [closed]\n", True),
        (f"{ON}    paths: [docs/**]\n", True),
        (f"{ON}    paths-ignore: [src/**]\n", True),
        ("", True),
        ("on: pull_request\n", False),
        ("'on': [pull_request, merge_group]\n", False),
        (ON.replace("main", "main, next"), False),
        (f"{ON}    types: [opened, reopened, synchronize, labeled]\n", False),
    ],
)
def test_the_workflow_of_the_check_must_go_on_covering_pull_requests(on, weakened):
    path = ".github/workflows/ci.yml"
    assert bool(how_weakened(edit_of(path, ON + JOB, ON, on))) == weakened
    other = JOB.replace("harness verify", "make")
    assert how_weakened(edit_of(path, ON + other, ON, on)) is None


def test_a_job_may_not_be_switched_off_on_another_site_or_by_a_need():
    job = "check:\n  image: python\n  script: [harness verify --base main]\n"
    for added, weakened in (("when: manual", True), ("allow_failure: true", True), ("a: b", False)):
        edit = edit_of(".gitlab-ci.yml", job, "  image", f"  {added}\n  image")
        assert bool(how_weakened(edit)) == weakened
    needing = edit_of(".github/workflows/a.yml", ON + JOB, "    steps", "    needs: [x]\n    steps")
    assert how_weakened(needing)


def test_an_upgrade_may_take_a_retired_key_out(root):
    pr = PullRequest.opened(root, gates={"checkEvidence": True, "hooks": True})
    pr.configure(testing={"fastCommand": PYTEST}, gates={"hooks": True})
    assert pr.found() == {}


def test_the_list_of_what_is_no_secret_may_only_shrink(root):
    pr = PullRequest.opened(root, notSecret=["a/**", "!a/key", "b"])
    for now, free in (
        (["a/**", "!a/key"], True),
        (["a/**", "b"], False),
        (["!a/key", "a/**", "b"], False),
        (["a/**", "!a/key", "b", ".env"], False),
    ):
        pr.configure(testing={"fastCommand": PYTEST}, notSecret=now)
        assert pr.found() == ({} if free else {"gates.config_changed": "needs_person"})


@pytest.mark.parametrize("merged_first", [True, False])
def test_openspec_may_archive_a_finished_change_but_not_rewrite_it(pr, merged_first):
    folder, archived = "openspec/changes/add-sum", "openspec/changes/archive/2026-01-02-add-sum"
    spec = "## ADDED Requirements\n\n### Requirement: Sum\n\nIt SHALL add.\n"
    pr.write({f"{folder}/specs/calc/spec.md": spec, "openspec/changes/archive/.keep": ""})
    feature_id = pr.add("sum", spec=folder)
    pr.update(feature_id, "spec_ready")
    pr.approve(feature_id)
    pr.update(feature_id, "in_progress")
    pr.write_evidence("sum", f"- Sum -> {TESTS}::test_sum\n", "APPROVED\n- Sum: fine\n")
    pr.close(feature_id)
    if merged_first:
        pr.merge()
    (pr.root / folder).rename(pr.root / archived)
    pr.write({"openspec/specs/calc/spec.md": spec})
    assert pr.found() == {}
    pr.merge()
    pr.write({f"{archived}/specs/calc/spec.md": spec.replace("add", "subtract")})
    assert pr.found() == {"trail.spec_rewritten": "needs_person"}


@pytest.mark.parametrize(
    ("loose", "strict"), [({"proof": False}, {}), ({"proofSeconds": 1}, {"proofSeconds": 2})]
)
def test_the_proof_may_be_turned_up_but_not_down(root, loose, strict):
    pr = PullRequest.opened(root, gates=strict)
    pr.configure(testing={"fastCommand": PYTEST}, gates=loose)
    assert pr.found() == {"gates.config_changed": "needs_person"}
    pr.merge()
    pr.configure(testing={"fastCommand": PYTEST}, gates=strict)
    assert pr.found() == {}
