"""Setup declares the linter, the formatter's check and the type checker, and doctor the rest."""

import shlex
import shutil
import subprocess

import pytest

from testing.detection.checks import advice_on, only_in_ci
from testing.detection.section import detect_testing
from tests.support import git, harness, read_json, write
from workspace.config.model import Config

UV = {"uv.lock": ""}
OWN_GO = 'grep -Ev "(^|/)(vendor|testdata)/"'


def package(dev=(), **scripts):
    named = {name.replace("_", ":"): body for name, body in scripts.items()}
    return {"package.json": {"scripts": named, "devDependencies": dict.fromkeys(dev, "*")}}


def workflow(*steps, on="pull_request", **job):
    steps = [{"run": each} if isinstance(each, str) else each for each in steps]
    return {".github/workflows/ci.yml": {"on": on, "jobs": {"a": {"steps": steps, **job}}}}


def hooks(*listed, repo="https://example.org/hooks"):
    listed = [{"id": each} if isinstance(each, str) else each for each in listed]
    return {".pre-commit-config.yaml": {"repos": [{"repo": repo, "rev": "v1.2", "hooks": listed}]}}


def required(root):
    return Config.model_validate({"testing": detect_testing(root)}).testing.required(None)


def checks(root, contents):
    write(root, contents)
    return {
        each.name: each.command if each.folder == "." else (each.folder, each.command)
        for each in required(root)
        if not each.runs_tests
    }


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (
            package(lint="eslint .", typecheck="tsc --noEmit", format_check="prettier -c ."),
            {
                "lint": "npm run lint",
                "typecheck": "npm run typecheck",
                "format": "npm run format:check",
            },
        ),
        (package(test="xo && ava", lint="xo"), {}),
        (
            package(["typescript"]) | {"tsconfig.json": {}},
            {"typecheck": "npm exec --no -- tsc --noEmit"},
        ),
        ({"tsconfig.json": {}, ".prettierrc": {}}, {}),
        (
            package(lint="turbo run lint")
            | {
                "pnpm-workspace.yaml": "packages: [a]",
                "a/package.json": {"scripts": {"lint": "xo"}},
            },
            {"lint": "pnpm lint"},
        ),
        (
            {"pyproject.toml": "[tool.ruff]\n[tool.ruff.format]\n[tool.mypy]\n", "src/a.py": ""},
            {"lint": "ruff check", "format": "ruff format --check", "typecheck": "mypy src"},
        ),
        (
            UV
            | {"pyproject.toml": '[dependency-groups]\nt = ["mypy>=1"]\n[tool.mypy]\nfiles = "a"'},
            {"typecheck": "uv run --group t mypy"},
        ),
        ({"Makefile": "lint:\n\t@flake8 a\n\tblack --check a\n"}, {"lint": "make lint"}),
        (
            UV | hooks({"id": "ruff", "args": ["--fix"], "files": "^(src|tests)/"}, "mypy"),
            {
                "lint": "uvx ruff@1.2 check src tests",
                "typecheck": "uv run --with pre-commit pre-commit run mypy --all-files",
            },
        ),
        (
            hooks("black", "isort"),
            {"format": "uvx black@1.2 --check .", "isort": "uvx isort@1.2 --check-only ."},
        ),
        (
            workflow("tox") | {"tox.ini": "[tox]\nenvlist = py3,a\n[testenv:a]\ncommands = mypy ."},
            {"typecheck": "tox -e a"},
        ),
        (
            hooks("black") | {"pyproject.toml": '[tool.isort]\nprofile = "black"'},
            {"format": "uvx black@1.2 --check ."},
        ),
        (
            workflow("cargo clippy", "cargo clippy --manifest-path a/Cargo.toml")
            | {"a/Cargo.toml": ""},
            {"lint": "cargo clippy", "clippy": "cargo clippy --manifest-path a/Cargo.toml"},
        ),
        (
            workflow("mypy a", "pre-commit run -a") | hooks("mypy") | {"a/b.py": ""},
            {"typecheck": "mypy a", "mypy": "pre-commit run mypy --all-files"},
        ),
        (
            hooks("ruff") | {"pyproject.toml": ""},
            {"lint": "uvx ruff@1.2 check --extend-exclude=pyproject.toml"},
        ),
        (hooks("black") | {"requirements-dev.txt": "black==24.1"}, {"format": "black --check ."}),
        (
            {".pre-commit-config.yaml": "repos:\n- rev: 83 # frozen: v2.1\n  hooks: [{id: ruff}]"},
            {"lint": "uvx ruff@2.1 check"},
        ),
        (package(test='pnpm run "/^test:.*/"', test_lint="eslint .", test_spec="jest"), {}),
        (workflow("ruff check") | {"Makefile": "fmt:\n\tblack .\n"}, {"lint": "ruff check"}),
        (
            workflow("ruff check", "nox -s typing") | {"mypy.ini": ""},
            {"lint": "ruff check", "typecheck": "mypy ."},
        ),
        (
            workflow("mypy a", "mypy --platform win32 a/b.py", "mypy c", "codespell a/*.py")
            | {"a/b.py": "", "c/d.py": ""},
            {"typecheck": "mypy a", "mypy": "mypy c", "codespell": "sh -c 'codespell a/*.py'"},
        ),
        (hooks({"id": "black", "stages": ["manual"]}, "trailing-whitespace"), {}),
        (
            hooks({"id": "a", "entry": "mypy app", "pass_filenames": False}, repo="local"),
            {"typecheck": "mypy app"},
        ),
        (
            workflow("pip install ruff\nruff check app && mypy --strict \\\n app # all")
            | {"pyproject.toml": "[tool.ruff]\n[tool.mypy]"},
            {"lint": "ruff check app", "typecheck": "mypy --strict app"},
        ),
        (
            workflow({"uses": "golangci/golangci-lint-action@v8"}, 'test -z "$(gofmt -s -l .)"'),
            {"lint": "golangci-lint run", "format": f"sh -c '! gofmt -s -l . 2>&1 | {OWN_GO}'"},
        ),
        (
            workflow("cargo clippy", "cargo fmt --all -- --check", env={"RUSTFLAGS": "-Dwarnings"}),
            {"lint": "cargo clippy -- -D warnings", "format": "cargo fmt --all -- --check"},
        ),
        (
            workflow("tox -e ${{ matrix.e }}", strategy={"matrix": {"e": ["docs", "types"]}})
            | {"tox.ini": "[testenv:types]\ncommands =\n  mypy {posargs:src}\n"},
            {"typecheck": "tox -e types"},
        ),
        (
            workflow({"run": "npx eslint .", "working-directory": "web"}, "cd api && ruff check")
            | {"web/a": "", "api/a": ""},
            {"web-eslint": ("web", "npx eslint ."), "api-ruff": ("api", "ruff check")},
        ),
        (
            {".gitlab-ci.yml": "lint:\r\n  script:\r\n    - go vet ./...\r\n"},
            {"lint": "go vet ./..."},
        ),
        (workflow("flake8 . --exit-zero", "mypy . || true", "echo ruff check"), {}),
        (workflow({"run": "mypy .", "continue-on-error": True}), {}),
        (workflow("mypy .", on={"push": {"tags": ["v*"]}, "schedule": []}), {}),
        (workflow({"run": "mypy .", "working-directory": "../.."}), {}),
        ({".github/workflows/a.yml": "jobs: [", ".pre-commit-config.yaml": "repos: 1"}, {}),
    ],
)
def test_what_is_declared_and_required(tmp_path, contents, expected):
    assert checks(tmp_path, contents) == expected


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (package(lint="eslint --fix src"), ["npm exec --no -- eslint src"]),
        (package(format="prettier --write ."), ["npm exec --no -- prettier --check ."]),
        (package(lint="npm run a -- --fix", a="eslint ."), ["npm exec --no -- eslint ."]),
        (package(lint="eslint .", prelint="rm -rf dist"), ["npm exec --no -- eslint ."]),
        (package(check="biome check --write ."), ["npm exec --no -- biome check ."]),
        (package(typecheck="tsc --watch"), []),
        (package(typecheck="tsc -b"), []),
        (package(lint="node scripts/lint.js"), []),
        ({"Makefile": "lint: fmt\n\tflake8\nfmt:\n\tblack .\n"}, ["flake8", "black --check ."]),
        ({"Makefile": "lint:\n\tmypy .\n\t./deploy prod\n"}, ["mypy ."]),
        ({"Makefile": "lint:\n\truff check > report.txt\n"}, []),
        ({"Makefile": "fmt:\n\tcargo fmt\n"}, ["cargo fmt --check"]),
        ({"pyproject.toml": "[tool.ruff]\nfix = true\n"}, ["ruff check --no-fix"]),
        (workflow("ruff format .", "git push"), ["ruff format --check ."]),
        (workflow({"run": "mypy .", "env": {"A": "${{ secrets.A }}"}}), []),
        (workflow("mypy .", environment="production"), []),
        (workflow("mypy ${{ inputs.folder }}"), []),
        (
            workflow("pre-commit run --all-files") | hooks("ruff-format"),
            ["uvx ruff@1.2 format --check"],
        ),
    ],
)
def test_never_a_command_that_rewrites_deploys_or_needs_a_secret(tmp_path, contents, expected):
    assert list(checks(tmp_path, contents).values()) == expected


def test_a_few_lines_of_aliases_are_not_unfolded(tmp_path):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    text = "\n".join(["a0: &a0 x", *levels, "on: push", "jobs: {a: {steps: [{run: *a11}]}}"])
    assert checks(tmp_path, {".github/workflows/a.yml": text}) == {}


def test_what_harness_may_not_declare_is_left_for_doctor(tmp_path):
    secret = {"run": "mypy .", "env": {"A": "${{ secrets.A }}"}}
    steps = workflow("ruff check", secret, "nox -s lint", "pre-commit run -a", "npm run build")
    write(tmp_path, steps | hooks("check-yaml"))
    left = [each.written for each in only_in_ci(tmp_path, required(tmp_path))]
    assert left == ["mypy .", "nox -s lint", "pre-commit: check-yaml"]


def test_setup_requires_the_checks_and_doctor_names_a_later_one(root):
    write(root, {"pytest.ini": ""} | workflow("ruff format --check ."))
    assert "format  ruff format --check ." in harness(root, "setup", "--clients", "claude").stdout
    assert read_json(root / "harness.config.json")["testing"] == {
        "formatCommand": "ruff format --check .",
        "fastCommand": "python -m pytest",
        "requiredToClose": ["format", "fast"],
    }
    write(root, workflow("ruff format --check .", "mypy src"))
    said = harness(root, "doctor").stdout
    assert said.count("CI runs") == 1 and "CI runs `mypy src`" in said
    harness(root, "config", "set", "testing.typecheckCommand", "mypy src")
    assert "It is declared as `typecheck`" in harness(root, "doctor").stdout


def test_the_advice_works_as_typed_and_keeps_the_tests_required(root):
    config = {"version": 1, "testing": {"fastCommand": "pytest"}}
    write(root, {"harness.config.json": config} | workflow("ruff check", "codespell"))
    for check in list(only_in_ci(root, [])):
        advice = advice_on(check, root, Config.model_validate(config).testing)
        for command in advice.split("`")[1].split(" && "):
            harness(root, *shlex.split(command)[1:])
    testing = Config.model_validate(read_json(root / "harness.config.json")).testing
    needed = {each.command for each in testing.required(["a.py"])}
    assert needed == {"ruff check", "codespell", "pytest"}


def test_a_config_with_a_suite_named_format_still_loads():
    suites = {"suites": {"format": {"command": "a"}}}
    assert Config.model_validate({"testing": suites}).testing.required(None)[0].command == "a"
    with pytest.raises(ValueError, match="another name"):
        Config.model_validate({"testing": suites | {"formatCommand": "b"}})


def test_doctor_names_tasks_and_workflows_that_cannot_be_read(tmp_path):
    called = {name: {"uses": f"o/r/{name}.yml@v1"} for name in ("fmt", "clippy", "audit")}
    other = {".github/workflows/b.yml": {"on": "push", "jobs": called}, "Cargo.toml": ""}
    task = "uvx --python $(cat .version) nox -s mypy_api"
    write(tmp_path, workflow(task, "nox -s docs") | other)
    left = [each.written for each in only_in_ci(tmp_path, required(tmp_path))]
    assert left == [task, "o/r/clippy.yml"]
    assert checks(tmp_path, {}) == {"format": "cargo fmt --all --check"}


def test_doctor_names_a_hook_that_has_moved_to_another_version(tmp_path):
    write(tmp_path, workflow("pre-commit run -a") | hooks("ruff"))
    testing = Config.model_validate({"testing": detect_testing(tmp_path)}).testing
    assert not list(only_in_ci(tmp_path, testing.required(None)))
    config = tmp_path / ".pre-commit-config.yaml"
    config.write_text(config.read_text().replace("v1.2", "v1.3"))
    [left] = only_in_ci(tmp_path, testing.required(None))
    assert left.written == "uvx ruff@1.3 check"
    assert "`lint` runs 1.2" in advice_on(left, tmp_path, testing)


@pytest.mark.parametrize(("excluded", "declared"), [("old.svg", ["lint"]), ("old.py", [])])
def test_a_checker_is_not_set_on_files_that_pre_commit_keeps_from_it(root, excluded, declared):
    config = hooks("ruff")
    config[".pre-commit-config.yaml"]["exclude"] = "^legacy/"
    write(root, config | {f"legacy/{excluded}": "", "ruff.toml": ""})
    git(root, "add", ".")
    assert list(checks(root, {})) == declared


@pytest.mark.skipif(not shutil.which("gofmt"), reason="needs Go")
@pytest.mark.parametrize(
    ("program", "path", "source", "passes"),
    [
        ("gofmt", "a.go", "package a\n", True),
        ("gofmt", "a.go", "package  a\n", False),
        ("gofmt", "a.go", "package {\n", False),
        ("gofmt", "vendor/b/a.go", "package  a\n", True),
        ("not-installed", "a.go", "package a\n", False),
    ],
)
def test_the_check_of_go_formatting(tmp_path, program, path, source, passes):
    [command] = checks(tmp_path, workflow("go fmt ./...") | {path: source}).values()
    words = shlex.split(command.replace("gofmt", program))
    assert (subprocess.run(words, cwd=tmp_path, check=False).returncode == 0) == passes
    assert (tmp_path / path).read_text() == source


def test_a_feature_closes_only_once_the_detected_checks_pass(root):
    write(root, {"Makefile": "lint:\n\tflake8\ntest:\n\ttrue\n"})
    write(root, {".venv/pyvenv.cfg": "", ".venv/bin/flake8": "#!/bin/sh\ntest ! -e bad.py\n"})
    write(root, {"bad.py": "", ".gitignore": ".venv\n"})
    (root / ".venv/bin/flake8").chmod(0o755)
    harness(root, "setup", "--clients", "claude")
    harness(root, "feature", "add", "a", "--start")
    harness(root, "test", code=1)
    refused = harness(root, "feature", "set", "a", "done", code=1)
    assert "make lint" in refused.stdout + refused.stderr
    (root / "bad.py").unlink()
    harness(root, "test")
    harness(root, "feature", "set", "a", "done")
