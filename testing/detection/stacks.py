"""Find a repo's test commands from the files at its root. Nothing is run."""

import contextlib
import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from testing.detection.reading import read_package, table_at, toml_of, yaml_of
from testing.scripts import read_script, task_file

_GIT_COMMANDS = ("git status", "git diff", "git diff --staged", "git log --oneline -20")


class Detected(NamedTuple):
    fast: str | None
    integration: str | None
    allowed_commands: list[str]
    ignored: list[str]


def detect(root: Path) -> Detected:
    """The first stack that has tests gives the commands; every stack adds to the lists."""
    stacks = list(filter(None, (stack(root) for stack in _STACKS.values())))
    commands = [
        command
        for stack in stacks
        for command in (stack.fast, stack.integration, *stack.allowed_commands)
        if command
    ]
    return Detected(
        fast=next((stack.fast for stack in stacks if stack.fast), None),
        integration=next((stack.integration for stack in stacks if stack.integration), None),
        allowed_commands=list(dict.fromkeys([*commands, *_GIT_COMMANDS])),
        ignored=[pattern for stack in stacks for pattern in stack.ignored],
    )


def tested_stack(root: Path) -> str | None:
    """The name of the stack that gives the fast command."""
    found = ((name, stack(root)) for name, stack in _STACKS.items())
    return next((name for name, detected in found if detected and detected.fast), None)


def _has(root: Path, *patterns: str) -> bool:
    return any(any(root.glob(pattern)) for pattern in patterns)


_FAST_SCRIPTS = ("test:unit", "unit", "test:fast", "vitest", "jest")
_SLOW_SCRIPTS = ("verify", "smoke", "test:integration", "test:e2e", "e2e", "integration")
_CHECK_SCRIPTS = ("test", "lint", "typecheck", "build")
_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
_RECURSIVE = {
    "npm": "npm test --workspaces --if-present",
    "pnpm": "pnpm --recursive test",
    "yarn": "yarn workspaces run test",  # Yarn 1, which fails on a member without the script
    "bun": "bun run --filter '*' test",
}
_FRAMEWORK_OUTPUT = {"next": ".next/**", "nuxt": ".nuxt/**", "@sveltejs/kit": ".svelte-kit/**"}
_HEAVY = r"(?i)\b(playwright|cypress|webdriver|puppeteer|e2e|smoke|integration)\b"
_PLACEHOLDER = r"""\s*(?>(echo\b(?>"[^"]*"|'[^']*'|[^&;|"'])*+|exit \d+|true)[\s&;]*)*+"""
_NEVER_ENDS = (
    r"--(watch|watchAll|ui)(?![\w-]|[= ]false)|\bnodemon\b|\bcypress open\b"
    r"|\bvitest (watch|dev)\b|\b(vitest|mocha|ava)\b[^&;|]* -w\b"
)
# Runners that watch unless told otherwise, and the flag that makes them run once.
_RUN_ONCE = {
    r"\bvitest(?![\w./-])(?![^&;|]*(\brun\b|watch))": "--run",
    r"\b(react-scripts|craco) test\b(?![^&;|]*watch)": "--watchAll=false",
    r"\bng test\b(?![^&;|]*watch)": "--watch=false",
}


def javascript(root: Path, manager: str | None = None) -> Detected | None:
    """A member of a workspace takes the `manager` of its root."""
    if not _has(root, "package.json", "vitest.config.*", "jest.config.*"):
        return None
    package = read_package(root)
    manager = manager or package_manager(root)
    bodies = table_at(package, "scripts")
    names = (*_FAST_SCRIPTS, *_SLOW_SCRIPTS, *_CHECK_SCRIPTS)
    commands = {name: script_command(manager, name, bodies.get(name)) for name in names}
    scripts = {name: command for name, command in commands.items() if command}
    fast = next((scripts[name] for name in _FAST_SCRIPTS if name in scripts), None)
    slow = next((scripts[name] for name in _SLOW_SCRIPTS if name in scripts), None)
    if "test" in scripts and re.search(_HEAVY, bodies["test"]):
        slow = slow or scripts["test"]
    else:
        fast = fast or scripts.get("test")
    packages = {*table_at(package, "dependencies"), *table_at(package, "devDependencies")}
    return Detected(
        fast or _in_every_member(root, manager) or _installed_runner(root, manager, packages),
        slow,
        [scripts[name] for name in _CHECK_SCRIPTS if name in scripts],
        [folder for name, folder in _FRAMEWORK_OUTPUT.items() if name in packages],
    )


def has_test_script(root: Path) -> bool:
    bodies = table_at(read_package(root), "scripts")
    return any(script_command("npm", name, bodies.get(name)) for name in (*_FAST_SCRIPTS, "test"))


def workspace_members(root: Path) -> list[Path]:
    """The packages of an npm, yarn, bun or pnpm workspace."""
    globs = read_package(root).get("workspaces")
    globs = yaml_of(root / "pnpm-workspace.yaml") or globs
    globs = globs.get("packages") if isinstance(globs, dict) else globs
    members: set[Path] = set()
    for glob in map(str, globs if isinstance(globs, list) else ()):
        # Two levels stand for `**`, which would walk every node_modules.
        spellings = {glob.lstrip("!").replace("**", levels) for levels in ("*", "*/*")}
        with contextlib.suppress(ValueError, NotImplementedError):  # as for an absolute path
            found = {
                file.parent for each in spellings for file in root.glob(f"{each}/package.json")
            }
            members = members - found if glob.startswith("!") else members | found
    outside = {"node_modules", ".."}
    return sorted(m for m in members - {root} if not outside & set(m.relative_to(root).parts))


def _in_every_member(root: Path, manager: str) -> str | None:
    members = workspace_members(root)
    bodies = [table_at(read_package(member), "scripts").get("test") for member in members]
    commands = {script_command(manager, "test", body) for body in bodies if body}
    if commands != {script_command(manager, "test", "jest")}:
        return None  # None has tests, or one would fail as a placeholder or never end.
    if manager == "yarn" and _has(root, ".yarnrc.yml"):
        return "yarn workspaces foreach --all run test"
    return _RECURSIVE[manager] if manager != "yarn" or all(bodies) else None


def package_manager(root: Path) -> str:
    named = str(read_package(root).get("packageManager")).partition("@")[0]
    if named in ("npm", "pnpm", "yarn", "bun"):
        return named
    return next((manager for lock, manager in _LOCK_FILES.items() if _has(root, lock)), "npm")


def script_command(manager: str, name: str, body: object) -> str | None:
    """How to run a script once. None where it tests nothing, or would never end."""
    if not isinstance(body, str) or re.fullmatch(_PLACEHOLDER, body):
        return None
    if re.search(_NEVER_ENDS, body):
        return None
    # `bun test` and `bun build` are bun's own tools, not the scripts of those names.
    needs_run = manager == "bun" or (manager == "npm" and name != "test")
    command = f"{manager} run {name}" if needs_run else f"{manager} {name}"
    for runner, flag in _RUN_ONCE.items():
        watching = re.search(runner, body)
        if watching:
            if re.search(r"[&;|]", body[watching.end() :]):
                return None  # An added flag reaches only the script's last command.
            return f"{command} -- {flag}" if manager == "npm" else f"{command} {flag}"
    return command


def _installed_runner(root: Path, manager: str, packages: set[str]) -> str | None:
    launcher = {"npm": "npm exec --", "bun": "bun run"}.get(manager, f"{manager} exec")
    for runner, arguments in (("vitest", "run"), ("jest", "--runInBand")):
        if runner in packages or _has(root, f"{runner}.config.*"):
            return f"{launcher} {runner} {arguments}"
    if manager == "bun" and _has(root, "*.test.*", "src/**/*.test.*", "test*/**/*.test.*"):
        return "bun test"
    return None


_PYTHON_MANIFESTS = (
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "Pipfile",
    "requirements*.txt",
    "requirements/*.txt",
)
_PYTEST_FILES = ("pytest.ini", "pytest.toml", "conftest.py", "test*/conftest.py")
_PYTHON_TESTS = ("test_*.py", "test*/test_*.py", "test*/*/test_*.py", "test*/*_test.py")
_PACKAGE_TESTS = ("tests.py", "*/tests.py", "*/test*/test_*.py")
_PYTEST_STYLE = re.compile(r"(?m)^(import pytest|from pytest|(async )?def test_|class Test\w*:)")
_MAX_TESTS_READ = 200


def _python(root: Path) -> Detected | None:
    uses_pytest = re.search(r"\bpytest\b", _python_manifests(root)) or _has(root, *_PYTEST_FILES)
    own_runner = None if uses_pytest else _django(root) or _unittest(root)
    if not (uses_pytest or own_runner or _has(root, *_PYTHON_TESTS)):
        return None
    launcher = python_launcher(root, "pytest")
    if launcher and not launcher.startswith("pipenv"):
        return Detected(f"{launcher} {own_runner or 'pytest'}", None, [], [])
    # Unlike the bare program, this form can import a project that is not installed.
    command = f"{launcher} {own_runner or 'python -m pytest'}".lstrip()
    return Detected(command, None, [] if own_runner or launcher else ["pytest"], [])


def _python_manifests(root: Path) -> str:
    texts = (read_script(path) for pattern in _PYTHON_MANIFESTS for path in root.glob(pattern))
    return re.sub(r"#.*", "", "\n".join(texts))


def python_launcher(root: Path, program: str) -> str:
    """Such as `uv run --group test`. Empty where the project has no manager of that kind."""
    declared = _python_manifests(root)
    if _has(root, "poetry.lock") or ("[tool.poetry" in declared and not _has(root, "uv.lock")):
        return "poetry run"
    if _has(root, "uv.lock") or "[tool.uv" in declared:
        return shlex.join(["uv", "run", *_uv_selection(root, program)])
    return "pipenv run" if _has(root, "Pipfile") else ""


def depends_on(root: Path, package: str) -> bool:
    tables = (table_at(read_package(root), kind) for kind in ("dependencies", "devDependencies"))
    requirement = rf"""(?m)(?:^\s*|["']){re.escape(package)}(?:$|["'\[<>=~!;]| +[<>=~!])"""
    # isort's `profile = "black"` is a setting, and no requirement.
    manifests = re.sub(r"""= *["'][\w-]+["']""", "= ", _python_manifests(root))
    return any(package in table for table in tables) or bool(re.search(requirement, manifests))


def _django(root: Path) -> str | None:
    return "python manage.py test" if "django" in read_script(root / "manage.py").lower() else None


def _unittest(root: Path) -> str | None:
    """Only where its discovery would find every test: it passes over the others in silence."""
    tests = {path for glob in (*_PYTHON_TESTS, *_PACKAGE_TESTS) for path in root.glob(glob)}
    texts = [read_script(path) for path in sorted(tests)[:_MAX_TESTS_READ]]
    if not any("TestCase" in text for text in texts) or any(map(_PYTEST_STYLE.search, texts)):
        return None
    if not all(path.name.startswith("test") for path in tests):
        return None
    folders = {path.parent for path in tests}
    for start in (root, root / "tests", root / "test"):
        if all(_in_package(folder, start) for folder in folders):
            return "python -m unittest" + ("" if start == root else f" discover -s {start.name}")
    return None


def _in_package(folder: Path, start: Path) -> bool:
    if folder == start or not folder.is_relative_to(start):
        return folder == start
    return _has(folder, "__init__.py") and _in_package(folder.parent, start)


def _uv_selection(root: Path, program: str) -> list[str]:
    """`uv run` installs only the `dev` group, so name the group or extra that holds `program`."""
    project = toml_of(root / "pyproject.toml")
    holders = [
        [flag, name]
        for flag, table in (
            ("--group", table_at(project, "dependency-groups")),
            ("--extra", table_at(project, "project", "optional-dependencies")),
        )
        for name, requirements in table.items()
        if f"'{program}" in str(requirements).replace('"', "'")
    ]
    return holders[0] if holders and ["--group", "dev"] not in holders else []


def _go(root: Path) -> Detected | None:
    work = re.sub(r"//.*", "", read_script(root / "go.work"))
    modules = re.findall(r"(?m)^\s*(?:use\s+)?(\.|\./[\w./-]+?)/?\s*$", work)
    if modules:  # `./...` stops at the edge of a module.
        return Detected(f"go test {' '.join(f'{each}/...' for each in modules)}", None, [], [])
    if not _has(root, "go.mod"):
        return None
    return Detected("go test ./...", None, ["go vet ./...", "go build ./..."], [])


def _rust(root: Path) -> Detected | None:
    if not _has(root, "Cargo.toml"):
        return None
    # In a workspace whose root is a crate too, plain `cargo test` tests only that crate.
    is_workspace = re.search(r"(?m)^\[workspace[].]", read_script(root / "Cargo.toml"))
    test = "cargo test --workspace" if is_workspace else "cargo test"
    return Detected(test, None, ["cargo check", "cargo clippy", "cargo build"], ["target/**"])


def _maven(root: Path) -> Detected | None:
    if not _has(root, "pom.xml"):
        return None
    return Detected(f"{_wrapper(root, 'mvnw') or 'mvn'} --batch-mode test", None, [], ["target/**"])


def _gradle(root: Path) -> Detected | None:
    if not _has(root, "build.gradle*", "settings.gradle*"):
        return None
    return Detected(f"{_wrapper(root, 'gradlew') or 'gradle'} test", None, [], [".gradle/**"])


def _wrapper(root: Path, name: str) -> str | None:
    if not _has(root, name):
        return None
    # One that was committed from Windows lacks the run bit.
    return f"./{name}" if os.access(root / name, os.X_OK) else f"sh {name}"


def _dotnet(root: Path) -> Detected | None:
    """`dotnet test` passes on a project without tests, so there must be one that has them."""
    if not _has(root, "*.sln", "*.slnx", "*.??proj", "*/*.??proj", "test*/*/*.??proj"):
        return None
    projects = [path for depth in range(3) for path in root.glob(f"{'*/' * depth}*.??proj")]
    tests = [path for path in projects if re.search(_DOTNET_TESTS, read_script(path))]
    solutions = sorted([*root.glob("*.sln"), *root.glob("*.slnx")])
    if not tests or (not solutions and len(tests) > 1):
        return None
    target = (solutions or tests)[0]
    alone = [*solutions, *root.glob("*.*proj")] == [target]
    named = [] if alone else [target.relative_to(root).as_posix()]
    return Detected(shlex.join(["dotnet", "test", *named]), None, ["dotnet build"], [])


_DOTNET_TESTS = r"(?i)Microsoft\.NET\.Test\.Sdk|\b(xunit|nunit|mstest|tunit)\b"
_FAST_TARGETS = ("test-unit", "unit-test", "unit", "test-fast", "test", "tests", "check")
_SLOW_TARGETS = ("test-integration", "integration-test", "integration", "test-e2e", "e2e", "smoke")


def _make(root: Path) -> Detected | None:
    rules = re.findall(r"(?m)^(\w[\w ./-]*+):(?!:*=)", task_file("make", root))
    return _task_runner("make", {target for rule in rules for target in rule.split()})


def _just(root: Path) -> Detected | None:
    # A recipe can run bare where each of its parameters is optional.
    optional = r"""\*\$?[\w-]+|[+*]?\$?[\w-]+=(?:"[^"\n]*"|'[^'\n]*'|[\w-]+)"""
    recipe = rf"(?m)^@?([\w-]++)(?: +(?:{optional}))* *:(?!=)"
    return _task_runner("just", set(re.findall(recipe, task_file("just", root))))


def _task_runner(program: str, targets: set[str]) -> Detected | None:
    if not targets:
        return None

    def commands(*names: str) -> list[str]:
        return [f"{program} {name}" for name in names if name in targets]

    return Detected(
        next(iter(commands(*_FAST_TARGETS)), None),
        next(iter(commands(*_SLOW_TARGETS)), None),
        commands("test", "check", "lint", "build"),
        [],
    )


_STACKS: dict[str, Callable[[Path], Detected | None]] = {
    "javascript": javascript,
    "python": _python,
    "go": _go,
    "rust": _rust,
    "make": _make,
    "maven": _maven,
    "gradle": _gradle,
    "dotnet": _dotnet,
    "just": _just,
}
