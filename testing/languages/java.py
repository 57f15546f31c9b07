"""Java, with JUnit, TestNG, AssertJ and Mockito."""

import re
from collections.abc import Iterator

from testing.languages.protocol import ASSERTING_HELPER, Block, Language, Replacement
from testing.languages.syntax import Kinds, Node, Tree

_ANNOTATIONS = ("marker_annotation", "annotation")
_TEST = r"@(?:\w+\.)*(?:(?:Parameterized|Repeated)?Test|TestFactory|TestTemplate|Property)\b"
_SKIP = r"(?s)@(?:\w+\.)*(?:Disabled|Enabled|Ignore\b|Test\(.*\benabled\s*=\s*false)"
_EMPTY = {
    "List": "java.util.Collections.emptyList()",
    "Collection": "java.util.Collections.emptyList()",
    "Set": "java.util.Collections.emptySet()",
    "Map": "java.util.Collections.emptyMap()",
    "Optional": "java.util.Optional.empty()",
}


class Java(Language):
    suffixes = (".java",)
    kinds = Kinds(
        comment=("line_comment", "block_comment"),
        string=("string_literal",),
        scalar=(
            *("decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal"),
            *("character_literal", "true", "false", "null_literal"),
        ),
        call=("method_invocation",),
        member=("field_access",),
        arguments=("argument_list",),
        operation=("binary_expression", "unary_expression"),
        function=("method_declaration", "constructor_declaration", "lambda_expression"),
        scope=(
            *("class_declaration", "interface_declaration"),
            *("enum_declaration", "record_declaration"),
        ),
        body=("block", "constructor_body", "switch_block_statement_group"),
        branch=("if_statement", "ternary_expression"),
        case=("switch_block_statement_group", "switch_rule"),
        pair=(),
        result=("return_statement",),
        assignment=("assignment_expression", "variable_declarator"),
        statement=(
            *("expression_statement", "throw_statement", "return_statement"),
            "continue_statement",
        ),
        wrapper=("parenthesized_expression", "block"),
        handler=("catch_clause",),
        assert_statement=("assert_statement",),
    )
    collected = r"(?:^|/)(?:Test\w*|\w*(?:Tests?|TestCase|IT))\.java$"
    assertion = rf"{ASSERTING_HELPER}|\bfail\("
    catch_all = r"catch\s*\([^)]*\b(?:AssertionError|Error|Throwable)\b"
    typed = True
    asks_if_tested = r"\"org\.(?:junit|testng)|\"(?:surefire\.|org\.gradle\.test)"
    compile_error = r"COMPILATION ERROR|Compilation failed|\.java:\d+: error:"

    def parse(self, path: str, source: str) -> Tree:
        return Tree(source, "java", self.kinds)

    def blocks(self, tree: Tree) -> Iterator[Block]:
        for node in tree.find((*self.kinds.scope, "method_declaration")):
            name = node.field("name") or node
            block = Block("helper", name.text, node.start, node.end, name.line, node.field("body"))
            annotations = tree.find(_ANNOTATIONS, node.start, name.start)
            named_so = name.starts_with("test") and "extends TestCase" in tree.source  # JUnit 3
            if node.kind in self.kinds.scope:
                yield block._replace(role="suite")
            elif named_so or any(each.starts_with(_TEST) for each in annotations):
                yield block._replace(role="test")
            else:
                yield block

    def skips(self, tree: Tree) -> Iterator[Node]:
        yield from (each for each in tree.find(_ANNOTATIONS) if each.starts_with(_SKIP))
        if re.search("assum|abort", tree.source):
            skipping = r"\bassum(?:e[A-Z]\w*|ingThat)\(|^(?:Assumptions\.)?abort\("
            yield from (chain.node for chain in tree.chains(skipping))

    def assertion_marks(self, tree: Tree) -> list[Node]:
        expects = r"@Test\([^)]*\bexpected"
        return [each for each in tree.find(_ANNOTATIONS) if each.starts_with(expects)]

    def is_inert(self, node: Node) -> bool:
        return node.kind in _ANNOTATIONS and node.starts_with(r"@(?:Override|SuppressWarnings)\b")

    def wrong_value(self, value: Node, function: Node | None) -> Replacement | None:
        type_name = function.field_text("type").partition("<")[0] if function else ""
        if type_name.lower() in ("int", "integer", "long", "float", "double"):
            return Replacement(f"({value.text}) + 1")
        if type_name in ("short", "byte", "char"):
            return Replacement(f"({type_name}) (({value.text}) + 1)")
        if type_name.lower() == "boolean":
            return Replacement(f"!({value.text})", "its opposite")
        if type_name == "String":
            return Replacement(f'("~" + ({value.text}) + "~")')
        if type_name in ("", "void") or re.search(r"^null$|\bempty\w*\(\)$", value.text):
            return None
        if type_name in _EMPTY:
            return Replacement(_EMPTY[type_name], "an empty one")
        return Replacement("null", "null", blunt=True)


LANGUAGE = Java()
