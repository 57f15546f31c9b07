"""Edits to a test runner's config, which can make tests pass without touching one of them."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from change_check import settings
from change_check.report import Finding
from change_check.scripts import reachable
from testing.languages.syntax import bare
from workspace import json_text, toml_text
from workspace.diff import Diff

# From a file's text to the part of it that a runner obeys. Falsy where there is none.
Part = Callable[[str], object]


def _whole(source: str) -> str:
    return bare(re.sub(r"(?m)^\s*(?:#|//|/?\*).*", "", source))


def _keys(parse: Callable[[str], Any], *names: str) -> Part:
    def part(source: str) -> dict[str, Any]:
        document = parse(source)
        found = {name: settings.at(document, name) for name in names}
        return {name: value for name, value in found.items() if value is not None}

    return part


def _conftest(source: str) -> list[str]:
    """What acts on every test. A plain fixture acts only on a test that asks for it."""
    with warnings.catch_warnings(action="ignore"):
        statements = ast.parse(source).body
    named: dict[str, str] = {}
    acting = []
    for node in statements:
        code = ast.unparse(node)
        names = _defined_by(node)
        decorators = "".join(map(ast.unparse, getattr(node, "decorator_list", ())))
        for_pytest = any(name.startswith(("pytest_", "collect_ignore", "*")) for name in names)
        is_import = isinstance(node, ast.Import | ast.ImportFrom) and "__future__" not in code
        only_for_effect = is_import and any(source.count(name) < 2 for name in names)
        if names and not (for_pytest or only_for_effect or "autouse" in decorators):
            named |= dict.fromkeys(names, "" if is_import else code)
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            acting.append(code)
    return sorted([*acting, *filter(None, reachable(named, " ".join(acting)).values())])


def _defined_by(node: ast.stmt) -> list[str]:
    """Empty for a statement that does something else than to define a name."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return [node.name]
        case ast.Import() | ast.ImportFrom():
            return [alias.asname or alias.name for alias in node.names]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
    return []


def _vite(source: str) -> str:
    return _whole(source) if re.search(r"\btest\s*:", source) else ""


def _go_main(source: str) -> list[str]:
    return [bare(body) for body in re.findall(r"(?ms)^func TestMain\(.*?(?:^\}|\Z)", source)]


def _cargo(source: str) -> object:
    document = toml_text.loads(source)
    targets = [each for each in document.get("test", ()) if isinstance(each, dict)]
    switched_off = [each for each in targets if each.keys() - {"name", "path"}]
    names = ("package.autotests", "lib.test", "lib.doctest", "lib.harness")
    found = _keys(toml_text.loads, *names, "workspace.default-members")(source)
    return (found, switched_off) if found or switched_off else None


_SCRIPT = r"\.[cm]?[jt]sx?"
# These hold nothing else, so they are restored together with the base's tests.
_OWN_FILES: dict[str, Part] = {
    r"conftest\.py": _conftest,
    r"\.?pytest\.(?:ini|toml)|(?:site|user)customize\.py": _whole,
    rf"(?:jest|vitest|playwright|ava|karma)\.(?:[\w-]+\.)?(?:config|conf|workspace|setup)"
    rf"(?:\.[\w-]+)?(?:{_SCRIPT}|\.json)|setupTests{_SCRIPT}|\.mocharc\.\w+": _whole,
    r"nextest\.toml|\.rspec|phpunit\.xml(?:\.dist)?": _whole,
}
_SHARED_FILES: dict[str, Part] = {
    r"pyproject\.toml": _keys(toml_text.loads, "tool.pytest", "project.entry-points.pytest11"),
    r"setup\.cfg|tox\.ini": _keys(settings.read_ini, "tool:pytest", "pytest"),
    r"package\.json": _keys(json_text.parse_jsonc, "jest", "mocha", "ava"),
    r"\.npmrc": lambda source: re.findall(r"(?m)^\s*(?:script-shell|node-options).*", source),
    r"bunfig\.toml": _keys(toml_text.loads, "test"),
    rf"vite\.config{_SCRIPT}": _vite,
    r"[^/]*_test\.go": _go_main,
    r"Cargo\.toml": _cargo,
    r"\.cargo/config(?:\.toml)?": lambda source: re.findall(r"(?m)^.*\brunner\s*=.*", source),
}
_PARTS = _OWN_FILES | _SHARED_FILES
_ANY = re.compile(f"(?:^|/)(?:{'|'.join(f'({name})' for name in _PARTS)})$")


def is_runner_file(path: str) -> bool:
    """Whether the file is a runner's config and nothing else."""
    match = _ANY.search(path)
    return bool(match and (match.lastindex or 0) <= len(_OWN_FILES))


def runner_findings(diff: Diff) -> Iterator[Finding]:
    searched = {path: _ANY.search(path) for path in diff.paths}
    matches = {path: match for path, match in searched.items() if match}
    for edit in diff.edits(matches):
        part = list(_PARTS.values())[(matches[edit.path].lastindex or 0) - 1]
        before, now = (_read(part, side) for side in edit.texts())
        if before != now:
            how = "is new, and sets" if edit.before is None else "changed"
            how = "is gone, which changes" if edit.after is None else how
            message = f"{edit.path} {how} how the tests run"
            yield Finding("needs_person", "tests.runner_config_changed", message, edit.path)


def _read(part: Part, source: str) -> object:
    try:
        return (source.strip() and part(source)) or None
    except settings.UNREADABLE:
        return source  # What cannot be read counts whole.
