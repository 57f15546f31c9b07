"""JavaScript with JSX, under Jest, Vitest, Mocha, AVA, tape, Playwright and `node --test`."""

import re
from collections.abc import Iterator

from testing.languages.protocol import (
    ASSERTING_HELPER,
    LOGGER_CALL,
    Block,
    Language,
    Replacement,
)
from testing.languages.syntax import Chain, Kinds, Node, Tree, unquoted

_RUNNER = r"(?:Deno\.|t\.(?=test))?[xf]?(?:it|test|specify|describe|suite|context)\b"
_DEFINES = rf"{_RUNNER}(?:\(\))?(?:\.(?!extend|use|before|after|step|set|info)\w*(?:\(\))?)*$"
_IS_TEST = r"(?:\w+\.(?=test))?[xf]?(?:it|test|specify)\b(?!\.describe)"
_SKIP = (
    r"^(?:it|test|specify|describe|suite|context|this|t|ctx)\b.*"
    r"\.(?:skip|skipIf|runIf|todo|fails|failing|fixme|ignore)\b|^x(?:it|test|describe|context)\b"
)
_MAY_SKIP = r"skip|runIf|todo|\.fail|fixme|ignore|\bx(?:it|test|descr|context)|each\(\[\]\)"
_FOCUS = rf"^{_RUNNER}.*\.only\b|^f(?:it|describe)\("
# The type is known only when the code runs. This is an expression of `v`, `depth` and `f`.
WRONG_VALUE = (
    "typeof v === 'boolean' ? !v : typeof v === 'number' ? (isFinite(v) ? v + 1 : 1)"
    " : typeof v === 'string' ? '~' + v.slice(1) + '~' : typeof v === 'function' ? () => ({})"
    " : !v || !depth || typeof v !== 'object' ? {}"
    " : typeof v.then === 'function' ? v.then((x) => f(x, depth))"
    " : Array.isArray(v) ? v.concat([v[0]]).map((x) => f(x, depth - 1))"
    " : Object.keys(v).reduce((o, x) => Object.defineProperty(o, x,"
    " { value: f(v[x], depth - 1), enumerable: true, writable: true, configurable: true }),"
    " Object.create(Object.getPrototypeOf(v)))"
)


class JavaScript(Language):
    suffixes: tuple[str, ...] = (".js", ".jsx", ".mjs", ".cjs")
    kinds = Kinds(
        comment=("comment",),
        string=("string", "template_string", "regex"),
        scalar=("number", "true", "false", "null", "undefined"),
        call=("call_expression",),
        member=("member_expression",),
        arguments=("arguments", "template_string"),
        operation=("binary_expression", "unary_expression"),
        function=(
            *("function_declaration", "function_expression", "arrow_function"),
            *("generator_function_declaration", "generator_function", "method_definition"),
        ),
        scope=("class_declaration", "class"),
        body=("statement_block", "else_clause", "switch_case", "switch_default"),
        branch=("if_statement", "ternary_expression"),
        case=("switch_case",),
        pair=("pair",),
        result=("return_statement",),
        assignment=("assignment_expression", "variable_declarator"),
        statement=(
            *("expression_statement", "throw_statement", "return_statement"),
            "continue_statement",
        ),
        wrapper=("parenthesized_expression", "statement_block", "formal_parameters"),
        handler=("catch_clause",),
    )
    collected = r"[._-](?:test|spec|test-d|cy)\.\w+$|(?:^|/)(?:__tests__/|tests?[/.]|spec/|e2e/)"
    assertion = (
        rf"\b(?:expect|assert)\w*[.(].*\)|\bexpect\w*\(|{ASSERTING_HELPER}|\.should\b"
        r"|^s?t\.(?:is|not|true|false|truthy|falsy|ok|like|regex|snapshot|same|match|fail"
        r"|\w*[eE]qual|\w*[tT]hrow)"
    )
    catch_all = "catch"
    logging = rf"{LOGGER_CALL}|console\.(?:debug|trace|info|warn|error)\(|debug\("
    asks_if_tested = (
        r"\b(?:JEST_WORKER_ID|NODE_TEST_CONTEXT)\b|\benv\W{1,2}VITEST"
        r"|\b(?:NODE_ENV|env\.MODE)\W{0,2}\s*[!=]==?\s*['\"`]test['\"`]"
        r"|['\"`]test['\"`]\s*[!=]==?\s*process\.env"
        r"|\btypeof\s+(?:global(?:This)?\.)?(?:jest|vi|describe|it|expect)\s*[!=]="
    )
    compile_error = r"\bSyntaxError: (?!.*JSON)|\bTransform failed\b|\bFailed to parse source\b"
    dropped = ";"

    def parse(self, path: str, source: str) -> Tree:
        return Tree(source, "javascript", self.kinds)

    def blocks(self, tree: Tree) -> Iterator[Block]:
        previous = -1
        for node in tree.find(("call_expression", "function_declaration")):
            if node.kind == "function_declaration":
                name = node.field_text("name")
                yield Block("helper", name, node.start, node.end, node.line, None, collects=True)
            elif node.start != previous and node.starts_with(_RUNNER):
                yield from self._defined_by(tree.chain(node))
            previous = node.start

    def _defined_by(self, chain: Chain) -> Iterator[Block]:
        """The title is the first argument of the last call in `it.each(rows)("title", ...)`."""
        node, given = chain.node, chain.links[-1].arguments
        if not given or not re.match(_DEFINES, chain.path):
            return
        function = next((each for each in given[1:] if each.kind in self.kinds.function), None)
        is_title = given[0].kind in self.kinds.string
        if is_title or function or (given[1:] and given[-1].kind not in self.kinds.string):
            title = " ".join(unquoted(given[0].text).replace("\\", "").split())
            body = function.field("body") if function else None
            block = Block("suite", title, node.start, node.end, node.line, body, collects=True)
            yield block._replace(role="test") if re.match(_IS_TEST, chain.path) else block

    def skips(self, tree: Tree) -> Iterator[Node]:
        if not re.search(_MAY_SKIP, tree.source):
            return
        for chain in tree.chains(_SKIP):
            defines = any(each.kind in self.kinds.function for each in chain.arguments)
            yield chain.node.parts[0] if defines else chain.node
        for chain in tree.chains(rf"^{_RUNNER}"):
            yield from _options(chain, r"(?:skip|todo)\s*:(?!\s*false)")
            tables = (link.arguments or () for link in chain.links if link.name == "each")
            yield from (each for table in tables for each in table if each.text == "[]")

    def focuses(self, tree: Tree) -> Iterator[Node]:
        if not re.search(r"only|\bf(?:it|describe)\(", tree.source):
            return
        for chain in tree.chains(rf"^{_RUNNER}"):
            if re.search(_FOCUS, chain.path) and any(self._defined_by(chain)):
                yield chain.node
            yield from _options(chain, r"only\s*:\s*true")

    def name_of(self, definition: Node) -> str:
        """A function without a name goes by that of the variable or key that holds it."""
        holder = definition.parent
        if definition.field("name") or holder is None:
            return definition.field_text("name")
        held = holder.field("value", "right")
        if held is None or held.start != definition.start:
            return ""
        return unquoted(holder.field_text("name", "key", "left", "property"))

    def wrong_value(self, value: Node, function: Node | None) -> Replacement:
        return Replacement(f"(function f(v, depth) {{ return {WRONG_VALUE} }})(({value.text}), 3)")


def _options(chain: Chain, pattern: str) -> Iterator[Node]:
    """The matching entries of an argument such as `{ skip: true }`."""
    for argument in chain.links[-1].arguments or ():
        if argument.kind == "object":
            yield from (entry for entry in argument.parts if entry.starts_with(pattern))


LANGUAGE = JavaScript()
