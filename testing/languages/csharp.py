"""C#, with xUnit, NUnit, MSTest and the fluent assertion libraries."""

import re
from collections.abc import Iterator

from testing.languages.protocol import ASSERTING_HELPER, Block, Language, Replacement
from testing.languages.syntax import Kinds, Node, Tree

_TEST = r"(?:\w+\.)*(?:\w*Fact|\w*Theory|Test|TestCase(?:Source)?|(?:Data)?TestMethod)\b"
_SKIP = r"(?s)(?:\w+\.)*(?:Ignore|Explicit)\b|.*\b(?:Skip|Ignore)\s*="
_SKIP_CALL = r"^Assert\.(?:Ignore|Inconclusive|Skip|Pass)|^Skip\.If|^Assume\."
_NUMBER = r"u?(?:int|long|short)|s?byte|float|double|decimal|char"


class CSharp(Language):
    suffixes = (".cs",)
    kinds = Kinds(
        comment=("comment",),
        string=(
            *("string_literal", "verbatim_string_literal", "raw_string_literal"),
            "interpolated_string_expression",
        ),
        scalar=(
            *("integer_literal", "real_literal", "character_literal", "boolean_literal"),
            "null_literal",
        ),
        call=("invocation_expression",),
        member=("member_access_expression",),
        arguments=("argument_list",),
        operation=("binary_expression", "prefix_unary_expression"),
        function=(
            *("method_declaration", "constructor_declaration", "property_declaration"),
            *("operator_declaration", "local_function_statement", "lambda_expression"),
        ),
        scope=(
            *("class_declaration", "struct_declaration"),
            *("record_declaration", "interface_declaration"),
        ),
        body=("block", "switch_section"),
        branch=("if_statement", "conditional_expression"),
        case=("switch_section", "switch_expression_arm"),
        pair=(),
        result=("return_statement",),
        assignment=("assignment_expression", "variable_declarator"),
        statement=(
            *("expression_statement", "throw_statement", "return_statement"),
            "continue_statement",
        ),
        wrapper=("parenthesized_expression", "block", "argument"),
        handler=("catch_clause",),
    )
    collected = ""
    assertion = (
        r"^\w*Assert\.(?!Ignore|Inconclusive|Skip|Pass)|\.Should\w*\(|\b(?:Assert|Check|Verify)\w*\("
        rf"|\.(?:DidNotReceive|Received)\(|{ASSERTING_HELPER}"
    )
    catch_all = r"catch\s*(?:\{|\((?:System\.)?Exception\b|\(\w*(?:Assert|Xunit)\w*)"
    typed = True
    asks_if_tested = r"(?i)\"(?:xunit|nunit|testhost|Microsoft\.(?:VisualStudio\.)?Test)"
    compile_error = r"\berror CS\d+"

    def parse(self, path: str, source: str) -> Tree:
        return Tree(source, "csharp", self.kinds)

    def blocks(self, tree: Tree) -> Iterator[Block]:
        for node in tree.find((*self.kinds.scope, "method_declaration")):
            name = node.field("name") or node
            block = Block("helper", name.text, node.start, node.end, name.line, node.field("body"))
            attributes = tree.find(("attribute",), node.start, name.start)
            if node.kind in self.kinds.scope:
                yield block._replace(role="suite")
            elif any(each.starts_with(_TEST) for each in attributes):
                yield block._replace(role="test")
            else:
                yield block

    def skips(self, tree: Tree) -> Iterator[Node]:
        yield from (each for each in tree.find(("attribute",)) if each.starts_with(_SKIP))
        if re.search("Ignore|Inconclusive|Skip|Pass|Assume", tree.source):
            yield from (chain.node for chain in tree.chains(_SKIP_CALL))

    def assertion_marks(self, tree: Tree) -> list[Node]:
        expects = r"(?s)ExpectedException\b|.*\bExpectedResult\s*="
        return [each for each in tree.find(("attribute",)) if each.starts_with(expects)]

    def is_inert(self, node: Node) -> bool:
        return node.kind in ("preproc_region", "preproc_endregion", "preproc_pragma")

    def implicit_results(self, function: Node, tree: Tree) -> Iterator[Node]:
        body = function.field("body", "value")
        if body and body.kind == "arrow_expression_clause":
            yield from (each for each in body.parts if each.kind != "throw_expression")

    def wrong_value(self, value: Node, function: Node | None) -> Replacement | None:
        type_name = function.field_text("returns", "type") if function else ""
        if function and any(part.text == "async" for part in function.parts):
            type_name = type_name.partition("<")[2].removesuffix(">")
        if re.fullmatch(_NUMBER, type_name):
            return Replacement(f"({type_name})(({value.text}) + 1)")
        if type_name == "bool":
            return Replacement(f"!({value.text})", "its opposite")
        if type_name.rstrip("?") == "string":
            return Replacement(f'("~" + ({value.text}) + "~")')
        if type_name in ("", "void") or value.text in ("null", "default"):
            return None
        if re.match(r"(?:List|HashSet|Dictionary)<.*>$", type_name):
            return Replacement(f"new {type_name}()", "an empty one")
        return Replacement(f"default({type_name})", "the default value", blunt=True)


LANGUAGE = CSharp()
