import sys

import pytest

from testing.detection.section import detect_testing
from testing.detection.stacks import detect
from tests.support import write
from workspace.config.model import Config

NPM_PLACEHOLDER = 'echo "Error: no test specified" && exit 1'
DJANGO = {"manage.py": "from django.core.management import execute_from_command_line"}
UNITTEST = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): ..."
XUNIT = '<PackageReference Include="xunit" />'
WORKSPACE = {
    "package.json": {"workspaces": ["packages/*"]},
    "packages/core/package.json": {"name": "core", "scripts": {"test": "jest"}},
    "packages/ui/package.json": {"name": "ui", "dependencies": {"core": "*", "web": "*"}},
    "packages/web/package.json": {
        "name": "web",
        "scripts": {"test": "jest"},
        "devDependencies": {"ui": "*"},
    },
}


def scripts(named=None, **more):
    return {"package.json": {"scripts": (named or {}) | more}}


def marks(*names):
    return dict.fromkeys(names, "")


@pytest.mark.parametrize(
    ("contents", "fast", "integration"),
    [
        ({}, None, None),
        (scripts(test="node --test"), "npm test", None),
        (scripts(test="echo start && mocha"), "npm test", None),
        (scripts({"test:unit": "jest"}, test="jest", e2e="x"), "npm run test:unit", "npm run e2e"),
        (scripts(test="Playwright test"), None, "npm test"),
        (scripts(test=NPM_PLACEHOLDER), None, None),
        (scripts(test="exit 0"), None, None),
        (scripts(test=""), None, None),
        (scripts(unit="jest") | marks("pnpm-lock.yaml"), "pnpm unit", None),
        (scripts(test="jest") | marks("yarn.lock"), "yarn test", None),
        (scripts(test="jest") | marks("bun.lock"), "bun run test", None),
        (scripts() | marks("bun.lockb", "src/a/b.test.ts"), "bun test", None),
        (scripts() | marks("bun.lock"), None, None),
        (
            {"package.json": {"packageManager": "pnpm@9.1.0", "scripts": {"test": "x"}}}
            | marks("yarn.lock"),
            "pnpm test",
            None,
        ),
        ({"package.json": {"devDependencies": {"vitest": "3"}}}, "npm exec -- vitest run", None),
        (marks("jest.config.cjs", "pnpm-lock.yaml"), "pnpm exec jest --runInBand", None),
        ({"package.json": '\ufeff{\r\n"scripts": {"test": "jest"}}'}, "npm test", None),
        ({"pyproject.toml": "[tool.pytest.ini_options]\n"}, "python -m pytest", None),
        ({"requirements-dev.txt": "pytest==8\n"}, "python -m pytest", None),
        (marks("tests/test_a.py"), "python -m pytest", None),
        ({"pyproject.toml": "[project]\n# no pytest yet\n"}, None, None),
        (marks("pytest.ini", "uv.lock"), "uv run pytest", None),
        (marks("conftest.py", "poetry.lock"), "poetry run pytest", None),
        (
            {"pyproject.toml": '[tool.poetry.group.dev.dependencies]\npytest = "8"\n'},
            "poetry run pytest",
            None,
        ),
        (marks("go.mod"), "go test ./...", None),
        (marks("Cargo.toml"), "cargo test", None),
        ({"Cargo.toml": "[package]\n[workspace]\n"}, "cargo test --workspace", None),
        ({"Makefile": "all test: a\r\n\tcc\r\ne2e::\r\n"}, "make test", "make e2e"),
        ({"Makefile": ".PHONY: test\ntest := 1\ncheck ::= 2\nall:\n\techo test:\n"}, None, None),
        (scripts(test=NPM_PLACEHOLDER) | marks("go.mod"), "go test ./...", None),
        (marks("go.mod") | {"Makefile": "test:\nsmoke:\n"}, "go test ./...", "make smoke"),
        (
            {"go.work": "go 1.22\r\nuse (\r\n\t./a // x\r\n\t./b\r\n)"},
            "go test ./a/... ./b/...",
            None,
        ),
        (DJANGO | marks("shop/tests.py"), "python manage.py test", None),
        (DJANGO | marks("uv.lock"), "uv run python manage.py test", None),
        (DJANGO | {"requirements/dev.txt": "pytest-django"}, "python -m pytest", None),
        ({"tests/test_a.py": UNITTEST}, "python -m unittest discover -s tests", None),
        ({"tests/test_a.py": UNITTEST, "tests/__init__.py": ""}, "python -m unittest", None),
        ({"tests/test_a.py": UNITTEST, "tests/unit/test_b.py": UNITTEST}, "python -m pytest", None),
        ({"test_a.py": UNITTEST, "test_b.py": "def test_b(): ..."}, "python -m pytest", None),
        ({"Pipfile": '[dev-packages]\npytest = "*"'}, "pipenv run python -m pytest", None),
        (marks("pom.xml"), "mvn --batch-mode test", None),
        (marks("build.gradle.kts"), "gradle test", None),
        (marks("A.sln", "src/A/A.csproj") | {"tests/T/T.csproj": XUNIT}, "dotnet test", None),
        (marks("A.sln", "A.csproj") | {"T/T.csproj": XUNIT}, "dotnet test A.sln", None),
        (marks("A.csproj") | {"T/T.csproj": XUNIT}, "dotnet test T/T.csproj", None),
        (marks("A.sln", "A/A.csproj"), None, None),
        ({"justfile": "@test *args: build\r\n  x\r\ne2e to='a':\r\n"}, "just test", "just e2e"),
        ({"Justfile": "test := 'x'\ncheck name:\n  x\n"}, None, None),
        (WORKSPACE, "npm test --workspaces --if-present", None),
    ],
)
def test_finds_the_test_commands(tmp_path, contents, fast, integration):
    write(tmp_path, contents)
    found = detect(tmp_path)
    assert (found.fast, found.integration) == (fast, integration)
    assert {fast, integration} - {None} <= set(found.allowed_commands)
    Config.model_validate({"allowedCommands": found.allowed_commands, "ignored": found.ignored})


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("vitest", "npm test -- --run"),
        ("tsc && vitest --config vitest.unit.ts", "npm test -- --run"),
        ("vitest run --config vitest.config.ts", "npm test"),
        ("vitest --watch=false", "npm test"),
        ("react-scripts test", "npm test -- --watchAll=false"),
        ("ng test", "npm test -- --watch=false"),
        ("jest --watchAll=false", "npm test"),
        ("jest --watchman -w 2", "npm test"),
        ("jest --watch", None),
        ("mocha -w", None),
        ("vitest watch", None),
        ("vitest && tsc", None),
    ],
)
def test_never_picks_a_command_that_would_watch(tmp_path, body, command):
    write(tmp_path, scripts(test=body))
    assert detect(tmp_path).fast == command


@pytest.mark.parametrize(
    ("pyproject", "command"),
    [
        ('[dependency-groups]\ntest = ["pytest"]\ndev = ["pytest"]', "uv run pytest"),
        ('[dependency-groups]\ntest = ["pytest"]', "uv run --group test pytest"),
        ('[project.optional-dependencies]\ndev = ["pytest>=8"]', "uv run --extra dev pytest"),
        ("[tool.pytest", "uv run pytest"),
    ],
)
def test_uv_is_told_where_pytest_is_declared(tmp_path, pyproject, command):
    write(tmp_path, {"pyproject.toml": pyproject, "uv.lock": ""})
    assert detect(tmp_path).fast == command


@pytest.mark.parametrize(
    "broken", ["{", "[]", '{"scripts": []}', '{"scripts": {"test": 1}}', b"\xff\xfe", "[" * 5000]
)
def test_a_broken_manifest_does_not_hide_other_stacks(tmp_path, broken):
    write(tmp_path, {"package.json": broken, "pyproject.toml": broken, "go.mod": ""})
    assert detect(tmp_path).fast == "go test ./..."


def test_the_lists_fit_the_stack(tmp_path):
    package = {"scripts": {"lint": "eslint", "deploy": "x"}, "dependencies": {"next": "15"}}
    write(tmp_path, {"Cargo.toml": "", "package.json": package})
    found = detect(tmp_path)
    assert found.ignored == [".next/**", "target/**"]
    assert {"cargo clippy", "git status"} <= set(found.allowed_commands)
    assert [name for name in found.allowed_commands if "npm" in name] == ["npm run lint"]


def test_a_wrapper_is_preferred_with_or_without_its_run_bit(tmp_path):
    write(tmp_path, marks("settings.gradle", "gradlew"))
    assert detect(tmp_path).fast == "sh gradlew test" or sys.platform == "win32"
    (tmp_path / "gradlew").chmod(0o755)
    assert detect(tmp_path).fast == "./gradlew test"


def test_a_member_of_a_workspace_is_tested_when_what_it_depends_on_changes(tmp_path):
    write(tmp_path, WORKSPACE)
    testing = Config.model_validate({"testing": detect_testing(tmp_path)}).testing
    needed = {
        path: [each.name for each in testing.required([path])]
        for path in ("packages/core/a.js", "packages/ui/a.js", "package.json", "README.md")
    }
    assert list(needed.values()) == [["core", "web"], ["web"], ["core", "web"], []]


BACKEND = marks("backend/requirements.txt", "backend/tests/test_a.py")
FRONTEND = {"frontend/package.json": {"scripts": {"test": "vitest"}}}
PNPM = {"package.json": {}, "pnpm-workspace.yaml": "packages: ['packages/**', '!packages/web']"}
MANY = {f"packages/{n}/package.json": {"scripts": {"test": "jest"}} for n in range(21)}


@pytest.mark.parametrize(
    ("contents", "fast", "suites"),
    [
        (
            BACKEND | FRONTEND,
            None,
            {"backend": "python -m pytest", "frontend": "npm test -- --run"},
        ),
        (DJANGO | FRONTEND, "python manage.py test", {"frontend": "npm test -- --run"}),
        (BACKEND | marks("pytest.ini"), "python -m pytest", {}),
        (BACKEND | FRONTEND | {"Makefile": "test:"}, "make test", {}),
        (BACKEND | {".gitignore": "backend/"}, None, {}),
        (marks("examples/go.mod", "node_modules/go.mod", ".cache/go.mod"), None, {}),
        (marks("lint/go.mod"), None, {"lint-tests": "go test ./..."}),
        (WORKSPACE | PNPM, None, {"core": "pnpm test", "web": "npm test"}),
        (WORKSPACE | MANY, "npm test --workspaces --if-present", {}),
        (
            WORKSPACE
            | {"package.json": {"workspaces": ["packages/*"], "scripts": {"test": "turbo test"}}},
            "npm test",
            {},
        ),
        (
            {"package.json": {"workspaces": ["/abs", "../*", 7, ""]}, "pnpm-workspace.yaml": "["},
            None,
            {},
        ),
    ],
)
def test_finds_the_suites(root, contents, fast, suites):
    write(root, contents)
    testing = Config.model_validate({"testing": detect_testing(root)}).testing
    assert testing.fast_command == fast
    assert {name: suite.command for name, suite in testing.suites.items()} == suites
