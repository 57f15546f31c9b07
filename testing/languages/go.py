"""Go, with the standard `testing` package and testify."""

import re
from collections.abc import Iterator

from testing.languages.protocol import ASSERTING_HELPER, Block, Language, Replacement
from testing.languages.syntax import Kinds, Node, Tree

_IS_TEST = r"(?:Test(?!Main$)|Fuzz|Example)(?![a-z])"
_NUMBER = r"u?int\d*|float\d+|byte|rune|time\.Duration"


class Go(Language):
    suffixes = (".go",)
    kinds = Kinds(
        comment=("comment",),
        string=("interpreted_string_literal", "raw_string_literal"),
        scalar=("int_literal", "float_literal", "rune_literal", "true", "false", "nil"),
        call=("call_expression",),
        member=("selector_expression",),
        arguments=("argument_list",),
        operation=("binary_expression", "unary_expression"),
        function=("function_declaration", "method_declaration", "func_literal"),
        scope=(),
        body=("block", "statement_list"),
        branch=("if_statement",),
        case=("expression_case",),
        pair=("keyed_element",),
        result=("return_statement",),
        assignment=("short_var_declaration", "assignment_statement"),
        statement=(
            *("expression_statement", "assignment_statement", "inc_statement", "dec_statement"),
            *("return_statement", "continue_statement", "break_statement"),
        ),
        wrapper=("parenthesized_expression", "expression_list", "literal_element"),
    )
    collected = r"^(?!(?:.*/)?(?:testdata/|[_.])).*_test\.go$"
    assertion = (
        r"^(?:t|tb|f)\.(?:Error|Fatal|Fail)\w*\(|^(?:assert|require|is|qt)\.(?!New\()\w+\("
        rf"|\.(?:Assert|Require|Check)\(|\bExpect\(|{ASSERTING_HELPER}"
    )
    fails_without_an_error = r"if (?:[^{]*recover\(\)[^{]*|(?:[^{]*; *)?err) == nil \{"
    typed = True
    throw = r"panic\("
    asks_if_tested = (
        r"\btesting\.Testing\(\)|\bLookup\(\"test\.|\bos\.Args\b.{0,60}\"[-_.]test[.\"]"
    )
    compile_error = r"\[(?:build|setup) failed\]"
    dropped = "if false {{ {} }}"  # A variable or an import that nothing uses is an error.

    def parse(self, path: str, source: str) -> Tree:
        return Tree(source, "go", self.kinds)

    def blocks(self, tree: Tree) -> Iterator[Block]:
        for node in tree.find(("function_declaration", "method_declaration")):
            name = node.field_text("name")
            block = Block("helper", name, node.start, node.end, node.line, node.field("body"))
            yield block._replace(role="test") if re.match(_IS_TEST, name) else block

    def skips(self, tree: Tree) -> Iterator[Node]:
        if "Skip" in tree.source:
            yield from (chain.node for chain in tree.chains(r"\.Skip(?:f|Now)?\("))
        comments = tree.find(self.kinds.comment)
        yield from (each for each in comments if each.starts_with("//go:build"))

    def name_of(self, definition: Node) -> str:
        receiver = re.search(r"(\w+)(?:\[.*\])?\s*\)$", definition.field_text("receiver"))
        name = definition.field_text("name")
        return f"{receiver[1]}.{name}" if receiver else name

    def wrong_value(self, value: Node, function: Node | None) -> Replacement | None:
        """The results pass through a function, which keeps all that they name in use."""
        types = _result_types(function) if function else []
        if not types:
            return None
        names = [f"v{index}" for index in range(len(types))]
        fails = types[-1] == "error" and not re.search(r"\bnil$", value.text)
        passes_on = len(types) > 1 and value.kind == "call_expression"
        index = len(types) - 1 if fails and not passes_on else 0
        wrong = _wrong(types[index], names[index], value.text)
        if wrong is None:
            return None
        parameters = ", ".join(map(" ".join, zip(names, types, strict=True)))
        results = ", ".join([*names[:index], wrong.code, *names[index + 1 :]])
        code = f"func({parameters}) ({', '.join(types)}) {{ return {results} }}({value.text})"
        return wrong._replace(code=code)


def _result_types(function: Node) -> list[str]:
    result = function.field("result")
    if result is None or result.kind != "parameter_list":
        return [result.text] if result else []
    # `(a, b int)` declares two results in one.
    return [each.field_text("type") for each in result.parts for _ in each.parts[1:] or [each]]


def _wrong(type_name: str, name: str, value: str) -> Replacement | None:
    if re.fullmatch(_NUMBER, type_name):
        return Replacement(f"{name} + 1")
    if type_name == "string":
        return Replacement(f'"~" + {name} + "~"')
    if type_name == "bool":
        return Replacement(f"!{name}", "its opposite")
    if type_name == "error":
        return None if value == "nil" else Replacement("nil", "no error")
    if type_name.startswith("[]"):
        return Replacement(f"append(make({type_name}, 1), {name}...)")
    if type_name.startswith("*"):
        return Replacement(f"new({type_name[1:]})", "an empty value")
    if type_name.startswith("map["):
        return Replacement(f"{type_name}{{}}", "an empty map")
    return Replacement(f"*new({type_name})", "the zero value")


LANGUAGE = Go()
