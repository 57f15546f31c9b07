"""Rust, whose unit tests stand in the file of the code that they test."""

import re
from collections.abc import Iterator

from testing.languages.protocol import (
    ASSERTING_HELPER,
    LOGGER_CALL,
    Block,
    Language,
    Replacement,
)
from testing.languages.syntax import Kinds, Node, Tree

_TEST = r"#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b"
_FOR_TESTS = rf"{_TEST}|#\[cfg\((?:all\()?test\b"
_SKIP = r"#!?\[(?:ignore\b|cfg_attr\([^\]]*\bignore\b|cfg\((?!test\)))"
_ATTRIBUTES = ("attribute_item", "inner_attribute_item")
# The grammar leaves a macro's arguments unread. These take expressions, so they are read as calls.
_CALL_LIKE_MACRO = re.compile(r"\b((?:debug_|prop_)?assert(?:_eq|_ne)?|\w*test)!(?=\()")


class Rust(Language):
    suffixes = (".rs",)
    kinds = Kinds(
        comment=("line_comment", "block_comment"),
        string=("string_literal", "raw_string_literal"),
        scalar=("integer_literal", "float_literal", "char_literal", "boolean_literal"),
        call=("call_expression", "macro_invocation"),
        member=("field_expression",),
        arguments=("arguments", "token_tree"),
        operation=("binary_expression", "unary_expression"),
        function=("function_item", "closure_expression"),
        scope=("impl_item", "trait_item", "mod_item"),
        body=("block",),
        branch=("if_expression",),
        case=("match_arm",),
        pair=(),
        result=("return_expression",),
        assignment=("let_declaration", "assignment_expression"),
        statement=("expression_statement",),
        wrapper=("parenthesized_expression",),
    )
    collected = ""
    assertion = rf"\b(?:debug_|prop_)?assert\w*!|{ASSERTING_HELPER}|\bpanic!|\.unwrap_err\("
    inline = True
    typed = True
    logging = rf"{LOGGER_CALL}|(?:trace|debug|info|warn|error|dbg|debug_assert\w*)!"
    throw = r"(?:panic|unreachable|bail)!"
    asks_if_tested = r"\bcfg!\((?:not\()?test\)|#\[cfg\(not\(test\)\)\]"
    compile_error = r"^error: could not compile\b|^error\[E\d+\]"
    dropped = "if false {{ {} }}"

    def parse(self, path: str, source: str) -> Tree:
        return Tree(source, "rust", self.kinds, _CALL_LIKE_MACRO.sub(r"\1_", source))

    def blocks(self, tree: Tree) -> Iterator[Block]:
        for node in tree.find(("function_item", "mod_item", "impl_item", "call_expression")):
            if node.kind == "call_expression":
                if node.starts_with(r"\w*test!\(\s*\w+\s*,"):
                    name = tree.chain(node).arguments[0].text
                    yield Block("test", name, node.start, node.end, node.line, None)
                continue
            attributes = _attributes(node)
            start = min(each.start for each in (node, *attributes))
            name, body = self.name_of(node), node.field("body")
            block = Block("helper", name, start, node.end, node.line, body)
            if node.kind == "mod_item":
                yield block._replace(role="suite")
            else:
                is_test = any(each.starts_with(_TEST) for each in attributes)
                yield block._replace(role="test") if is_test else block

    def skips(self, tree: Tree) -> Iterator[Node]:
        for mark in tree.find(_ATTRIBUTES):
            # On a `use` or a `struct`, a condition skips no test.
            if mark.starts_with(_SKIP) and (mark.starts_with("#!") or _marks_a_block(mark, tree)):
                yield mark

    def assertion_marks(self, tree: Tree) -> list[Node]:
        return [each for each in tree.find(_ATTRIBUTES) if each.starts_with(r"#\[should_panic")]

    def inline_tests(self, tree: Tree) -> Iterator[tuple[int, int]]:
        end = 0
        for node in tree.find(("function_item", "mod_item", "impl_item", "use_declaration")):
            attributes = _attributes(node) if node.start >= end else []
            if any(each.starts_with(_FOR_TESTS) for each in attributes):
                end = node.end
                yield attributes[-1].start, end

    def name_of(self, definition: Node) -> str:
        return definition.field_text("name", "type").partition("<")[0]

    def implicit_results(self, function: Node, tree: Tree) -> Iterator[Node]:
        for last in tree.statements(function.field("body"))[-1:]:
            if not last.text.endswith(";"):
                yield last

    def wrong_value(self, value: Node, function: Node | None) -> Replacement | None:
        type_name = function.field_text("return_type") if function else ""
        if value.starts_with(r"(?:return\s+)?Err\(") and re.search(r"Result<\(\)", type_name):
            return Replacement(f"{{ let v: {type_name} = {value.text}; v.or(Ok(())) }}", "Ok(())")
        wrong = None if "impl " in type_name else _wrong(type_name)
        if wrong is None or value.starts_with(r"None$|Err\("):
            return None
        return wrong._replace(code=f"{{ let v: {type_name} = {value.text}; {wrong.code} }}")


def _wrong(type_name: str) -> Replacement | None:
    """An expression of `v`."""
    outer, _, inner = type_name.removesuffix(">").partition("<")
    if re.fullmatch(r"[iu](?:\d+|size)", type_name):
        return Replacement("v ^ 1")
    if type_name in ("f32", "f64"):
        return Replacement("v * 2.0 + 1.0")
    if type_name == "bool":
        return Replacement("!v", "its opposite")
    if type_name == "String":
        return Replacement('format!("~{}~", v)')
    if re.fullmatch(r"&(?:'\w+ )?str", type_name):
        return Replacement('&"~~"[v.len().min(1)..]')
    if outer == "Vec":
        return Replacement("v.into_iter().skip(1).collect()", "a shorter list")
    if outer.endswith(("Option", "Result")):
        held = _wrong(inner.partition(",")[0])
        if held:
            return held._replace(code=f"v.map(|v| {held.code})")
    return Replacement("v.and(None)", "None", blunt=True) if outer == "Option" else None


def _attributes(item: Node) -> list[Node]:
    """They stand before the item, and not in it. The nearest comes first."""
    found, node = [], item.previous
    while node and node.kind in ("attribute_item", *Rust.kinds.comment):
        if node.kind == "attribute_item":
            found.append(node)
        node = node.previous
    return found


def _marks_a_block(mark: Node, tree: Tree) -> bool:
    following = tree.find(("function_item", "mod_item"), mark.end)[:1]
    return any(each.start == mark.start for item in following for each in _attributes(item))


LANGUAGE = Rust()
