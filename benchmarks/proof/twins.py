"""A commit's lazy twins: the same code, with tests that do not check it."""

import re
from collections.abc import Callable
from typing import Literal

from benchmarks.proof.corpus import is_test
from testing.changed_tests import changed_tests
from testing.languages import language_of
from testing.languages.syntax import Node, Tree, outermost
from testing.outline import outline
from workspace.diff import Edit

Twin = Literal["dropped", "emptied", "loosened"]
TWINS: tuple[Twin, ...] = ("dropped", "emptied", "loosened")
Files = dict[str, bytes | None]  # None removes the file.
_Rewrite = tuple[Node, str]

# No check that a value is there can stand for one of these, so they are emptied in both twins.
_MAY_BE_NULL = r"None|null|undefined|\bnil\b|[nN]ot|[fF]alse|ifError"
_SUPPRESS = "__import__('contextlib').suppress(Exception)"


def twin_files(edits: list[Edit], twin: Twin) -> Files:
    """What to write over the commit. Empty where it has no assertion to take away."""
    tests = [each for each in edits if is_test(each.path)]
    if twin == "dropped":
        return {each.path: each.before for each in tests}
    rewritten = {e.path: rewrite(e.path, *e.texts(), loosen=twin == "loosened") for e in tests}
    return {e.path: rewritten[e.path].encode() for e in tests if rewritten[e.path] != e.texts()[1]}


def rewrite(path: str, old: str, new: str, *, loosen: bool) -> str:
    """Each assertion of the new and edited tests. Its operands are still evaluated."""
    language, rewriter = language_of(path), _REWRITERS.get(path.rpartition(".")[2])
    if language is None or rewriter is None:
        return new
    starts = {test.line for test in changed_tests(path, old, new)}
    cases = [case for case in outline(path, new, language).cases if case.line in starts]
    tree = language.parse(path, new)
    nodes = [chain.node for chain in tree.chains(language.assertion)]
    nodes += tree.find(tree.kinds.assert_statement)
    inside = [n for n in nodes if any(c.first_line <= n.line <= c.end_line for c in cases)]
    rewrites = [
        each
        for node in outermost(sorted(inside, key=lambda each: each.start))
        for each in rewriter(node, tree, loosen)
    ]
    for node, code in sorted(set(rewrites), key=lambda each: -each[0].start):
        new = new[: node.start] + code + new[node.end :]
    return new


def _subject(operands: list[Node]) -> str | None:
    """What is under test: the first operand that is neither written out nor called expected."""
    given = (each.text for each in operands[:2])
    return next((e for e in given if not re.match(r"[\d'\"`\[{(-]|[Tt]rue$|expect", e)), None)


def _python(node: Node, tree: Tree, loosen: bool) -> list[_Rewrite]:
    if node.kind in tree.kinds.assert_statement:
        condition = tree.unwrapped(node.parts[0])
        is_operation = condition.kind in tree.kinds.operation
        operands, name = condition.parts if is_operation else [condition], ""
    else:
        name, given = tree.chain(node).links[-1]
        operands = [each for each in given or () if each.kind != "keyword_argument"]
    if re.search("[rR]aises|[wW]arns", name):
        return [(node, _python_raising(node, name, operands, loosen))]
    subject = _subject(operands)
    if loosen and subject and not re.search(_MAY_BE_NULL, node.text):
        return [(node, f"assert ({subject}) is not None")]
    return [(node, f"[{', '.join(each.text for each in operands)}]")]


def _python_raising(node: Node, name: str, operands: list[Node], loosen: bool) -> str:
    callee, parent = node.text.partition("(")[0].removesuffix("Regex"), node.parent
    is_kept = parent is not None and parent.kind == "as_pattern"  # Later lines read the error.
    kind = "Warning" if "arns" in name else "Exception"
    manager = f"{callee}({kind})" if loosen or is_kept else _SUPPRESS
    if parent and parent.kind == "expression_statement" and operands[1:]:
        function, *arguments = (each.text for each in operands[1 + name.endswith("Regex") :])
        return f"with {manager}: ({function})({', '.join(arguments)})"
    return manager


def _javascript(node: Node, tree: Tree, loosen: bool) -> list[_Rewrite]:
    chain = tree.chain(node)
    library, operands = chain.links[0].name, chain.arguments
    counted = f"{library}.pass()" if library in ("t", "st") else "0"  # tape may plan a count.
    if re.search(r"\.throws\(", chain.path) and loosen:
        return [(node, f"{library}.throws({operands[0].text})")]
    if re.search("[tT]hrow", chain.path) and operands:
        attempt = f"function () {{ try {{ ({operands[0].text})() }} catch (error) {{}} }}()"
        return [(node, f"void [{attempt}, {counted}]")]
    subject = _subject(operands)
    if loosen and subject and not re.search(_MAY_BE_NULL, node.text):
        return [(node, f"{library}.notStrictEqual({subject}, undefined)")]
    return [(node, f"void [{', '.join([*(each.text for each in operands), counted])}]")]


def _go(node: Node, tree: Tree, loosen: bool) -> list[_Rewrite]:
    """The assertion is `if got != want { t.Errorf(...) }`."""
    callee = node.parts[0]
    logs = [(callee, "t.Logf" if callee.text.endswith("f") else "t.Log")]
    guards = [each for each in tree.find(tree.kinds.branch) if each.holds(node)]
    condition = tree.condition(guards[-1]) if guards else None
    if not callee.text.startswith("t."):
        return []
    if not (loosen and condition) or re.search(_MAY_BE_NULL, condition.text):
        return logs
    subject = _subject(condition.parts) if condition.kind in tree.kinds.operation else None
    # Go refuses a variable that is not used, so the old condition stays, where it is only logged.
    rest = (node, f"t.Error({condition.text}); {logs[0][1]}{node.text[len(callee.text) :]}")
    return [(condition, f"interface{{}}({subject}) == nil"), rest] if subject else logs


_REWRITERS: dict[str, Callable[[Node, Tree, bool], list[_Rewrite]]] = {
    "py": _python,
    "js": _javascript,
    "go": _go,
}
