"""Python, with pytest and unittest."""

import re
from collections.abc import Iterator

from testing.languages.protocol import ASSERTING_HELPER, Block, Language, Replacement
from testing.languages.syntax import Kinds, Node, Tree

_ANY_FAILURE = r"\b(?:AssertionError|(?:Base)?Exception)\b"
_SKIP_CALL = (
    r"(?:^|\.)(?:mark|pytest|unittest|self)\.(?:skip|xfail|importorskip|expectedFailure)"
    r"|\bSkipTest\b"
)
_SKIP_DECORATOR = (
    r"@(?:skip|xfail|expectedFailure|(?:pytest\.)?fixture\b"
    r"|[\w.]*parametrize\(\s*(['\"]).*?\1,\s*\[\]\s*[,)])"
)
_NO_BASE = ("", "()", "(object)")
_MAY_SKIP = r"[sS]kip|xfail|expectedFailure|__test__|fixture|\[\]"
_ONLY_FOR_TYPES = (
    r"from (?:typing|typing_extensions|__future__|collections\.abc) import|import typing\b"
    r"|if (?:\w+\.)?TYPE_CHECKING:|@(?:\w+\.)?overload\b"
)
# The type is known only when the code runs. No builtin is named, since a local may hide it.
_WRONG_VALUE = (
    "(lambda f, v: f(f, v, 3))(lambda f, v, depth: {"
    "'bool': lambda: not v, 'int': lambda: v + 1, 'float': lambda: v * 2 + 1, "
    "'str': lambda: '~' + v[1:] + '~', 'bytes': lambda: b'~' + v[1:] + b'~', "
    "'list': lambda: [f(f, x, depth - 1) for x in v + v[-1:]] or [0], "
    "'tuple': lambda: (*(f(f, x, depth - 1) for x in v),) or (0,), "
    "'set': lambda: {...}, "
    "'dict': lambda: {k: f(f, x, depth - 1) for k, x in v.items()} or {0: 0}"
    "}.get(depth and v.__class__.__name__, lambda: ...)(), (VALUE))"
)


class Python(Language):
    suffixes = (".py",)
    kinds = Kinds(
        comment=("comment",),
        string=("string",),
        scalar=("integer", "float", "true", "false", "none"),
        call=("call",),
        member=("attribute",),
        arguments=("argument_list", "generator_expression"),
        operation=("comparison_operator", "boolean_operator", "not_operator"),
        function=("function_definition", "lambda"),
        scope=("class_definition",),
        body=("block",),
        branch=("if_statement", "elif_clause", "conditional_expression"),
        case=("case_clause",),
        pair=("pair",),
        result=("return_statement",),
        assignment=("assignment",),
        statement=(
            *("expression_statement", "raise_statement", "delete_statement"),
            *("return_statement", "continue_statement", "break_statement"),
        ),
        wrapper=("parenthesized_expression", "typed_parameter"),
        handler=("except_clause",),
        assert_statement=("assert_statement",),
    )
    collected = r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$"
    assertion = rf"{ASSERTING_HELPER}|\b(?:raises|warns|deprecated_call|fail)\("
    catch_all = rf"except(?: *:|\b[^:]*?{_ANY_FAILURE})"
    last_name_wins = True
    throw = r"raise\b"
    asks_if_tested = (
        r"PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|_called_from_test"
        r"|['\"]_?(?:py|unit)test['\"].{0,40}\bsys\.(?:modules|argv)"
        r"|\bsys\.(?:modules|argv)\b.{0,40}['\"]_?(?:py|unit)test['\"]"
        r"|['\"]test_?['\"].{0,80}(?:\binspect\.stack|\bco_(?:file)?name)"
        r"|(?:\binspect\.stack|\bco_(?:file)?name).{0,80}['\"]test_?['\"]"
    )
    compile_error = r"^(?:E +)?(?:Syntax|Indentation|Tab)Error\b"
    negation = "(not ({}))"
    dropped = "pass"

    def parse(self, path: str, source: str) -> Tree:
        return Tree(source, "python", self.kinds)

    def blocks(self, tree: Tree) -> Iterator[Block]:
        decorated = None
        nodes = tree.find(("decorated_definition", "function_definition", "class_definition"))
        # A mixin's tests run in the classes that inherit them.
        bases = (each.field_text("superclasses") for each in nodes if each.kind in self.kinds.scope)
        inherited = set(re.findall(r"\w+", " ".join(bases)))
        for node in nodes:
            if node.kind == "decorated_definition":
                decorated = node
                continue
            name, start, decorated = node.field_text("name"), (decorated or node).start, None
            block = Block("helper", name, start, node.end, node.line, node.field("body"))
            if node.kind == "function_definition":
                yield block._replace(role="test") if name.startswith("test") else block
            elif (
                name.startswith("Test")
                or name in inherited
                or node.field_text("superclasses") not in _NO_BASE
            ):
                yield block._replace(role="suite")
            else:
                yield block

    def skips(self, tree: Tree) -> Iterator[Node]:
        if not re.search(_MAY_SKIP, tree.source):
            return
        marks = [chain.node for chain in tree.chains(_SKIP_CALL)]
        decorator = _SKIP_DECORATOR
        for assignment in tree.find(self.kinds.assignment):
            name, value = assignment.field_text("left"), assignment.field("right")
            if name == "__test__" and value and value.kind == "false":
                yield assignment
            elif name != "pytestmark" and value and value.starts_with(r"[\w.]*\b(?:skip|xfail)"):
                # It skips nothing until it decorates a test.
                marks = [mark for mark in marks if not value.holds(mark)]
                decorator += rf"|@{re.escape(name)}\b"
        yield from marks
        yield from (each for each in tree.find(("decorator",)) if each.starts_with(decorator))
        if "SkipTest" in tree.source:
            raised = tree.find(("raise_statement",))
            yield from (each for each in raised if each.starts_with(r"raise SkipTest$"))

    def focuses(self, tree: Tree) -> list[Node]:
        if "mark.only" not in tree.source:
            return []
        return [chain.node for chain in tree.chains(r"\bmark\.only\b")]

    def muffled(self, tree: Tree) -> list[Node]:
        opening = rf"with +(?:\w+\.)?suppress\([^)]*?{_ANY_FAILURE}|while +(?:False|0) *:"
        found = tree.find(("with_statement", "while_statement"))
        return [each for each in found if each.starts_with(opening)]

    def is_inert(self, node: Node) -> bool:
        if node.kind == "expression_statement":
            return [part.kind for part in node.parts] == ["string"] and node.text[0] not in "fF"
        if node.kind.endswith(("_statement", "_definition")):
            return node.kind == "type_alias_statement" or node.starts_with(_ONLY_FOR_TYPES)
        return node.kind in ("type", "type_parameter", "line_continuation")

    def implicit_results(self, function: Node, tree: Tree) -> Iterator[Node]:
        yield from super().implicit_results(function, tree)
        for node in tree.find(("yield",), function.start, function.end):
            if not node.starts_with(r"yield\s+from\b"):
                yield from node.parts

    def wrong_value(self, value: Node, function: Node | None) -> Replacement:
        return Replacement(_WRONG_VALUE.replace("VALUE", value.text))


LANGUAGE = Python()
