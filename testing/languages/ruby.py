"""Ruby, with RSpec, Minitest and Rails' tests."""

import re
from collections.abc import Iterator

from testing.languages.protocol import ASSERTING_HELPER, Block, Language, Replacement
from testing.languages.syntax import Kinds, Node, Tree, unquoted

_EXAMPLE = r"[xf]?(?:it|its|specify|example|scenario|test)\b"
_GROUP = r"(?:RSpec\.)?[xf]?(?:describe|context|feature|shared_examples(?:_for)?)\b"
_DEFINES = rf"(?:{_EXAMPLE}|{_GROUP})"
_SKIP_TAG = r":(?:skip|pending)$|(?:skip|pending):(?!\s*false)"
_FOCUS_TAG = r":focus$|focus:\s*true"
_AFTER_THE_RESULT = ("rescue", "else", "ensure", "heredoc_body")
# The type is known only when the code runs.
_WRONG_VALUE = (
    "(->(f, v) { f.(f, v, 3) }).(->(f, v, depth) { case depth > 0 ? v : nil"
    ' when true, false then !v; when Numeric then v + 1; when String then "~#{v[1..]}~";'
    ' when Symbol then :"#{v}~"; when Array then (v + [v[0]]).map { |x| f.(f, x, depth - 1) };'
    " when Hash then v.empty? ? { 0 => 0 } : v.transform_values { |x| f.(f, x, depth - 1) };"
    " else Object.new end }, VALUE)"
)


class Ruby(Language):
    suffixes = (".rb",)
    kinds = Kinds(
        comment=("comment",),
        string=("string", "regex", "heredoc_body"),
        scalar=("integer", "float", "simple_symbol", "true", "false", "nil"),
        call=("call",),
        member=(),
        arguments=("argument_list", "block", "do_block"),
        operation=("binary", "unary"),
        function=("method", "singleton_method"),
        scope=("class", "module"),
        body=("body_statement", "block_body", "then", "else"),
        branch=("if", "elsif", "unless", "if_modifier", "unless_modifier", "conditional"),
        case=("when",),
        pair=("pair",),
        result=("return",),
        assignment=("assignment",),
        statement=("call", "assignment", "operator_assignment", "binary", "return", "next"),
        wrapper=("parenthesized_statements", "method_parameters"),
        handler=("rescue",),
    )
    collected = r"_(?:spec|test)\.rb$|(?:^|/)test_[^/]*\.rb$"
    assertion = (
        rf"{ASSERTING_HELPER}|^(?:refute\w*\(|flunk\b|is_expected\.)"
        r"|(?:^|\.)(?:should(?:_not)?|must_\w+|wont_\w+)\b"
    )
    catch_all = r"rescue\b[^\n]*\b(?:Exception|Assertion|ExpectationNotMetError)\b"
    throw = r"(?:raise|fail)\b"
    asks_if_tested = (
        r"\benv\.test\?|\bdefined\?[ (]*(?:::)?(?:RSpec|Minitest)\b"
        r"|(?:_ENV['\"]\]|\.env)\s*[!=]=\s*['\"]test['\"]"
    )
    compile_error = r"\bSyntaxError\b"
    dropped = "nil"

    def parse(self, path: str, source: str) -> Tree:
        return Tree(source, "ruby", self.kinds)

    def blocks(self, tree: Tree) -> Iterator[Block]:
        for node in tree.find(("call", "class", "module", "method")):
            name, code = node.field_text("name"), node.field("block")
            block = Block("suite", name, node.start, node.end, node.line, node.field("body"))
            if node.kind == "method":
                yield block._replace(role="test" if name.startswith("test_") else "helper")
            elif node.kind != "call":
                yield block
            elif code and _defines(node):
                given = _arguments(node)
                title = " ".join(unquoted(given[0].text).split()) if given else "example"
                block = block._replace(name=title, body=code.field("body"))
                yield block._replace(role="test") if node.starts_with(_EXAMPLE) else block

    def skips(self, tree: Tree) -> Iterator[Node]:
        yield from _marks(tree, "x", _SKIP_TAG)
        if re.search("skip|pending|omit", tree.source):
            for body in tree.find((*self.kinds.body, "if_modifier", "unless_modifier")):
                skipping = r"(?:skip|pending|omit)(?:$|[ (]+['\"])"
                yield from (each for each in body.parts if each.starts_with(skipping))

    def focuses(self, tree: Tree) -> Iterator[Node]:
        return _marks(tree, "f(?!eature)", _FOCUS_TAG)

    def implicit_results(self, function: Node, tree: Tree) -> Iterator[Node]:
        steps = tree.statements(function.field("body"))
        steps = [each for each in steps if each.kind not in _AFTER_THE_RESULT]
        if steps and steps[-1].kind != "return" and self.name_of(function) != "initialize":
            yield steps[-1]

    def wrong_value(self, value: Node, function: Node | None) -> Replacement:
        several = value.kind.endswith("_list") and len(value.parts) > 1
        held = f"[{value.text}]" if several else f"({value.text})"
        return Replacement(_WRONG_VALUE.replace("VALUE", held))


def _defines(call: Node) -> bool:
    return call.starts_with(_DEFINES) and call.field_text("receiver") in ("", "RSpec")


def _arguments(call: Node) -> list[Node]:
    given = call.field("arguments")
    return given.parts if given else []


def _marks(tree: Tree, prefix: str, tag: str) -> Iterator[Node]:
    """A test or group is marked by a letter before its keyword, or by a tag after its title."""
    for call in filter(_defines, tree.find(("call",))):
        keyword = call.field("method")
        if keyword and keyword.starts_with(prefix):
            yield keyword
        yield from (each for each in _arguments(call)[1:] if each.starts_with(tag))


LANGUAGE = Ruby()
