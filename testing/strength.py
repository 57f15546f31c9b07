"""How much an assertion pins down. Test libraries name their checks alike in every language."""

import re
from enum import IntEnum

from testing.languages.syntax import Chain, Link, Node, Tree, bare, operator_of


class Strength(IntEnum):
    EXISTS = 0  # not null, of some type, or other than one value
    TRUTH = 1  # a call or a field is true, or false
    PARTIAL = 2  # a bound, a part, a pattern, or near a value
    EXACT = 3


# One for each thing that is asserted. There is none where the assertion cannot fail.
Strengths = tuple[Strength, ...]

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NEGATED = {"not", "ne", "refute", "wont", "isnt", "never"}
_THROWS = {"raise", "raises", "throw", "throws", "thrown", "rejects", "panics", "warns"}
_WHOLE = {"snapshot", "exactly"}
_EQUAL = {"equal", "equals", "eq", "eql", "same"}
_SOME_VALUE = {"defined", "instance", "isinstance", "instanceof", "kind", "exist", "exists"}
_SOME_VALUE |= {"anything", "callable", "hasattr"}
_PARTIAL = {
    *("greater", "less", "above", "below", "least", "most", "gt", "gte", "lt", "lte", "between"),
    *("within", "range", "positive", "negative", "operator", "close", "almost", "approx", "delta"),
    *("contain", "contains", "containing", "include", "includes", "in", "subset", "superset"),
    *("match", "matches", "regex", "regexp", "like", "search", "prefix", "suffix"),
    *("start", "starts", "startswith", "end", "ends", "endswith", "isclose", "allclose"),
}
_TRUE = {"assert", "true", "truthy", "ok", "that", "expect"}
_FALSE = {"false", "falsy", "falsey", "refute"}
_TAKES_A_MATCHER = ("to", "not_to", "to_not", "should", "should_not", "To", "ToNot", "NotTo")
_ANY_ERROR = r"(?:Base|Standard|Runtime)?(?:Exception|Error|Throwable)(?:\.class)?"
_LOOSE_OPERAND = r"(?:pytest\.)?approx\(|expect\.\w+\(|(?:mock\.)?ANY$"
_ALWAYS = ("true", "True", "1")
_TRUTH_VALUES = ("true", "True", "false", "False")
_OPPOSITES = {"==": "!=", "===": "!=", "is": "!=", "!=": "==", "!==": "==", "is not": "=="}
_MAX_DEPTH = 20


def of_call(chain: Chain, tree: Tree) -> Strengths:
    """A check that is not known, such as a team's own helper, counts as exact."""
    links = _with_matcher(chain.links, tree)
    words = _words(links[1:] if links[1:] and links[0].arguments is None else links)
    said = set(words)
    given = [each for link in links for each in link.arguments or () if each.text != "t"]
    if said & _THROWS:
        return (Strength.TRUTH,) if said & _NEGATED else _of_throwing(links, tree)
    if given and words and words[-1] in _TRUE | _FALSE:
        negated = (words[-1] in _FALSE) != bool(said & _NEGATED - {"refute"})
        return of_condition(given[0], tree, negated=negated)
    if said & _WHOLE:
        return (Strength.EXACT,)
    if said & _PARTIAL:
        return (Strength.PARTIAL,)
    if said & _SOME_VALUE or words[-1:] in (["a"], ["an"], ["type"]):
        return (Strength.EXISTS,)
    if words[-1:] == ["called"]:
        return (Strength.EXACT if said & _NEGATED else Strength.TRUTH,)
    if said & _NEGATED:
        return (Strength.EXISTS,)
    compares = said & _EQUAL or words[-1:] in (["be"], ["is"])
    return _of_equality(given[:2], tree, 0) if compares and given[1:] else (Strength.EXACT,)


def of_condition(node: Node, tree: Tree, *, negated: bool = False, depth: int = 0) -> Strengths:
    """Of asserting that the condition holds, or with `negated` that it does not."""
    node = tree.unwrapped(node)
    if node.kind in tree.literal_kinds:
        holds = node.text in _ALWAYS or node.kind in tree.kinds.string
        return () if holds != negated else (Strength.EXACT,)
    if node.kind not in tree.kinds.operation or not node.parts or depth > _MAX_DEPTH:
        return (_of_truth(node, tree, negated),)
    operator, operands = operator_of(node), node.parts
    if operator in ("not", "!"):
        return of_condition(operands[0], tree, negated=not negated, depth=depth + 1)
    if operator in ("and", "&&", "or", "||"):
        sides = [of_condition(each, tree, negated=negated, depth=depth + 1) for each in operands]
        every = tuple(strength for side in sides for strength in side)
        if (operator in ("and", "&&")) != negated:
            return every
        return (min(*every, Strength.TRUTH),) if all(sides) else ()
    if operator not in _OPPOSITES:
        return (Strength.EXISTS if operator == "instanceof" else Strength.PARTIAL,)
    if (_OPPOSITES[operator] == "!=") == negated:
        return (Strength.EXISTS,)
    return _of_equality(operands, tree, depth)


def _of_equality(operands: list[Node], tree: Tree, depth: int) -> Strengths:
    variable = [each for each in operands if each.kind not in tree.literal_kinds]
    texts = {bare(each.text) for each in operands}
    if not variable and len(texts) == 1:
        return ()
    if len(texts) == 1 or any(each.starts_with(r"typeof\b|type\(") for each in operands):
        return (Strength.EXISTS,)
    if len(variable) == 1 and texts.intersection(_TRUTH_VALUES):
        negated = texts.isdisjoint(_ALWAYS)
        return of_condition(variable[0], tree, negated=negated, depth=depth + 1)
    loose = any(each.starts_with(_LOOSE_OPERAND) for each in operands)
    return (Strength.PARTIAL if loose else Strength.EXACT,)


def _of_truth(node: Node, tree: Tree, negated: bool) -> Strength:
    if node.kind not in tree.kinds.call:
        return Strength.TRUTH if negated or node.parts else Strength.EXISTS
    said = set(_words(tree.chain(node).links[-1:]))
    if said & _EQUAL:
        return Strength.EXISTS if negated else Strength.EXACT
    if said & _SOME_VALUE:
        return Strength.EXISTS
    return Strength.PARTIAL if said & _PARTIAL else Strength.TRUTH


def _of_throwing(links: list[Link], tree: Tree) -> Strengths:
    """That it throws at all, then which error, then with which message."""
    first = next(index for index, link in enumerate(links) if _THROWS & set(_words([link])))
    given = [each for link in links[first:] for each in link.arguments or ()]
    given = [each for each in given if each.kind not in tree.kinds.function]
    typed = [each for each in given[:1] if not re.fullmatch(_ANY_ERROR, each.text)]
    worded = {"regex", "regexp", "message"} & set(_words(links[first:])) or any(
        each.starts_with(r"match\s*=") for each in given
    )
    return (Strength.PARTIAL,) * (len(typed) + bool(worded)) or (Strength.EXISTS,)


def _with_matcher(links: list[Link], tree: Tree) -> list[Link]:
    """`expect(a).to eq(b)` and `assertThat(a, is(b))` hold their check in an argument."""
    name, given = links[-1]
    is_that = name.lower().endswith("that") and len(given or ()) > 1
    if not given or not (is_that or name in _TAKES_A_MATCHER):
        return links
    matcher = given[is_that]
    if matcher.kind in tree.kinds.string:
        return links
    if matcher.kind in tree.kinds.operation:  # `be > 5`
        inner = [Link("eq" if operator_of(matcher) == "==" else "operator", matcher.parts[1:])]
    else:
        inner = tree.chain(matcher).links
    return [*links[:-1], Link(name, given[:is_that]), *inner]


def _words(links: list[Link]) -> list[str]:
    return [word.lower() for link in links for word in _WORD.findall(link.name)]
