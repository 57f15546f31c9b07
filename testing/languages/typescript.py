"""TypeScript, with JSX in `.tsx`. Its tests are written as JavaScript's are."""

from testing.languages.javascript import WRONG_VALUE, JavaScript
from testing.languages.protocol import Replacement
from testing.languages.syntax import Node, Tree

_ONLY_TYPES = frozenset(
    {
        *("type_annotation", "type_parameters", "type_arguments", "type_predicate_annotation"),
        *("asserts_annotation", "interface_declaration", "type_alias_declaration"),
        *("ambient_declaration", "function_signature", "method_signature", "implements_clause"),
        *("abstract_method_signature", "index_signature", "override_modifier"),
    }
)
_CASTS = ("as_expression", "satisfies_expression")


class TypeScript(JavaScript):
    suffixes = (".ts", ".tsx", ".mts", ".cts")
    kinds = JavaScript.kinds._replace(
        scope=(*JavaScript.kinds.scope, "abstract_class_declaration", "internal_module"),
        wrapper=(
            *JavaScript.kinds.wrapper,
            *(*_CASTS, "non_null_expression", "required_parameter", "optional_parameter"),
        ),
    )
    compile_error = rf"{JavaScript.compile_error}|\bTS\d{{4,5}}\b"

    def parse(self, path: str, source: str) -> Tree:
        # `<T>x` is a cast in `.ts` and an element in `.tsx`, so each has its own grammar.
        return Tree(source, "tsx" if path.endswith(".tsx") else "typescript", self.kinds)

    def is_inert(self, node: Node) -> bool:
        if node.kind in ("import_statement", "export_statement"):
            return node.starts_with(r"(?:im|ex)port\s+(?:type|interface|declare)\s")
        if node.kind.endswith("_type") or node.kind in ("type_identifier", "type_query"):
            previous = node.previous
            return previous is not None and previous.kind in ("as", "satisfies")
        return node.kind in _ONLY_TYPES

    def wrong_value(self, value: Node, function: Node | None) -> Replacement:
        wrong = WRONG_VALUE.replace("(x) =>", "(x: any) =>")
        change = f"function f(v: any, depth: number): any {{ return {wrong} }}"
        # The value keeps its declared type, so that the code around it still compiles.
        return Replacement(f"(({change}) as <T>(v: T, depth: number) => T)(({value.text}), 3)")


LANGUAGE = TypeScript()
