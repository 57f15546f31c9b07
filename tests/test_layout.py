"""What docs/architecture.md says of the code, as far as import-linter cannot hold it."""

import ast
import subprocess
import sys

from resources.kinds.registry import KINDS
from tests.support import PROJECT
from workspace.installation import PACKAGES

SOURCES = {
    path.relative_to(PROJECT).as_posix(): path.read_text("utf-8")
    for package in PACKAGES
    for path in (PROJECT / package).rglob("*.py")
}


def test_no_module_compares_a_resources_kind_with_a_name():
    def is_such_a_test(node):
        parts = list(ast.walk(node))
        return any(getattr(part, "attr", None) == "kind" for part in parts) and any(
            isinstance(part, ast.Constant) and part.value in KINDS for part in parts
        )

    assert [
        f"{path}:{node.lineno}"
        for path, text in SOURCES.items()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Compare) and is_such_a_test(node)
    ] == []


def test_every_module_that_holds_a_check_is_loaded_for_a_report():
    code = "import sys, reconciler.health.report; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=PROJECT, text=True).split()
    holders = {
        path.removesuffix(".py").replace("/", ".")
        for path, text in SOURCES.items()
        if "\n@check(" in text
    }
    assert holders and holders - {*loaded} == set()


def test_only_the_store_asks_which_format_the_state_is_in():
    """The migration has both formats as its subject, and `keeping` is the store of the notes."""
    store = ("workflow/backlog/", "workflow/migration/", "workflow/progress/keeping.py")

    def asks(node):
        if isinstance(node, ast.Attribute):
            return node.attr == "format" and "places" in ast.unparse(node.value).lower()
        compared = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
        return any(getattr(part, "value", None) in ("list", "files") for part in compared)

    asking = {path for path, text in SOURCES.items() if any(map(asks, ast.walk(ast.parse(text))))}
    assert "workflow/backlog/store.py" in asking
    assert {path for path in asking if not path.startswith(store)} == set()
