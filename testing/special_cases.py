"""Changed code that is made for its test: it knows the test's values, or asks if it is tested."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from testing.changed_code import EditedUnit, Unit, edited_units
from testing.languages import language_of
from testing.languages.syntax import Node, Tree, is_readable, operator_of, outermost, unquoted
from testing.outline import split_inline_tests
from workspace import text

_EQUALITY = ("==", "===", "is", "in")
_EQUALS_CALL = r"(?i)\b(?:\w*equal\w*|eql?)\??\(\)$"
# Real code has a case of its own for these, such as the end of a recursion.
_EDGES = frozenset({"0", "1", "", " ", "true", "false", "null"})
_NULL = ("None", "nil", "undefined")
_BETWEEN = 3  # how many other literals may stand among a test's inputs and its expected value
_NOT_WRITTEN = r"(?i)not.?(?:implemented|supported)|\btodo\b"


class SpecialCase(NamedTuple):
    path: str
    line: int
    kind: Literal["test_literals", "asks_if_tested"]
    description: str


class _Row(NamedTuple):
    """Code that gives a fixed result for fixed inputs."""

    node: Node
    test: Node
    result: Node
    inputs: list[str]
    outputs: list[str]


def special_cases(path: str, old: str, new: str, tests: Mapping[str, str]) -> list[SpecialCase]:
    """`tests` has the text of each file of tests by its path."""
    units = edited_units(path, old, new)
    if not units:
        return []
    found = list(_asking(path, old, new, units[0].now))
    rows = {unit: list(_rows(unit.now)) for unit in units if unit.now.name}
    if any(rows.values()):
        sources = {**tests, path: split_inline_tests(path, new)[1]}
        literals = [_literals_of_file(*each) for each in sources.items()]
        for unit, own in rows.items():
            found += _knowing(unit, own, literals)
    return sorted(found)


def _asking(path: str, old: str, new: str, unit: Unit) -> Iterator[SpecialCase]:
    language = unit.language
    if not re.search(language.asks_if_tested, new):
        return

    def questions(tree: Tree) -> Iterator[re.Match[str]]:
        prose = [each for each in tree.find(tree.kinds.statement) if language.is_inert(each)]
        left_out = [*language.inline_tests(tree), *((each.start, each.end) for each in prose)]
        for asked in re.finditer(language.asks_if_tested, tree.code):
            if not any(start <= asked.start() < end for start, end in left_out):
                yield asked

    known = Counter(asked[0] for asked in questions(language.parse(path, old)))
    for asked in questions(unit.tree):
        known[asked[0]] -= 1
        if known[asked[0]] < 0:
            said = f"asks whether it runs under a test: `{text.one_line(asked[0], 60)}`"
            yield SpecialCase(path, unit.tree.line_at(asked.start()), "asks_if_tested", said)


def _knowing(unit: EditedUnit, rows: list[_Row], tests: list[list[str]]) -> Iterator[SpecialCase]:
    rows = [row for row in rows if not _is_edge(row)]
    tested = [row for row in rows if any(_stand_together(row, each) for each in tests)]
    # A real table has rows that no test names, or an answer of its own for every other input.
    is_table = len({r.node for r in tested}) < len({r.node for r in rows}) or _has_default(
        unit.now, rows
    )
    for row in tested:
        if unit.touches(row.node) and not (is_table and len(row.inputs) == 1):
            given, result = (text.one_line(each.text, 50) for each in (row.test, row.result))
            said = f"gives `{result}` for `{given}`, which are its test's own values"
            yield SpecialCase(unit.function.path, row.node.line, "test_literals", said)


def _is_edge(row: _Row) -> bool:
    inputs, outputs = set(row.inputs), set(row.outputs)
    if outputs <= _EDGES and len(row.inputs) == 1:
        # As in `if answer == "yes": return True`, or where 2 is the one even prime.
        return not re.fullmatch(r"[3-9]|\d\d+", row.inputs[0])
    return inputs <= _EDGES


def _has_default(unit: Unit, rows: list[_Row]) -> bool:
    tree, last = unit.tree, max((row.result.end for row in rows), default=0)
    rest = tree.code[last : unit.node.end]
    by_name = all(re.fullmatch(r"\D\S*", row.inputs[0]) for row in rows)
    if by_name and re.search(unit.language.throw, rest) and not re.search(_NOT_WRITTEN, rest):
        return True
    later = [each for each in _results(unit) if each.start >= last]
    return any(set(_constant(each, tree) or ()) - _EDGES for each in later[-1:])


def _stand_together(row: _Row, literals: list[str]) -> bool:
    """Whether a test has the row's inputs next to its result. One may leave `True` unsaid."""
    wanted = Counter(row.inputs + [each for each in row.outputs if each not in ("true", "false")])
    width = wanted.total() + _BETWEEN
    starts = (index for index, each in enumerate(literals) if each in wanted)
    return any(wanted <= Counter(literals[start : start + width]) for start in starts)


def _rows(unit: Unit) -> Iterator[_Row]:
    tree, kinds = unit.tree, unit.tree.kinds
    names = _input_names(unit)
    for node in unit.find(kinds.branch + kinds.case + kinds.pair):
        if node.kind in kinds.branch:
            test, taken = tree.condition(node), tree.consequence(node)
            choices = list(_compared(test, tree, names)) if test else []
        elif len(node.parts) > 1 and (node.kind in kinds.case or _is_looked_up(node, tree, names)):
            test, taken = node.parts[0], node.parts[-1]
            choices = [_literals(test, tree)]
        else:
            continue
        result = _result_of(taken, tree)
        outputs = result and _constant(result, tree)
        if test and result and outputs:
            yield from (_Row(node, test, result, each, outputs) for each in choices if each)


def _input_names(unit: Unit) -> set[str]:
    """The parameters, and the locals that are made of them."""
    parameters = unit.node.field_text("parameters", "parameter")
    names = {"self", "this", *re.findall(r"[A-Za-z_]\w*", parameters)}
    for assignment in unit.find(unit.tree.kinds.assignment):
        target, _, value = assignment.text.partition("=")
        if names.intersection(re.findall(r"\w+", value)):
            names.update(re.findall(r"\w+", target))
    return names


def _compared(test: Node, tree: Tree, names: set[str], depth: int = 0) -> Iterator[list[str]]:
    """For each way in which the condition can hold, the literals that inputs must then equal."""
    test = tree.unwrapped(test)
    operator, sides = "", test.parts
    if test.kind in tree.kinds.operation:
        operator = operator_of(test)
    elif test.kind in tree.kinds.call and re.search(_EQUALS_CALL, tree.chain(test).path):
        operator, sides = "==", [test]
    if operator in ("or", "||", "and", "&&") and depth < 20:
        ways = [list(_compared(side, tree, names, depth + 1)) for side in sides]
        if operator in ("or", "||"):
            yield from (way for side in ways for way in side)
        else:
            yield [literal for side in ways for way in side[:1] for literal in way]
    elif operator in _EQUALITY and not test.starts_with(r"typeof\b|len\("):
        named = re.findall(r"\w+", tree.code_without(tree.literal_kinds, test.start, test.end))
        if names.intersection(named):
            options = sides[-1].parts if operator == "in" else [test]
            yield from (_literals(each, tree) for each in options)


def _is_looked_up(pair: Node, tree: Tree, names: set[str]) -> bool:
    """Whether its table is written where an input is looked up in it, or is a local for that."""
    table = pair.parent
    holder = table and table.parent
    if table is None or holder is None:
        return False
    rest = tree.code[table.end : table.end + 400]
    local = holder.field_text("left", "name") if holder.kind in tree.kinds.assignment else ""
    subject = rf"\b{re.escape(local)}" if local else r"^\)?"
    key = re.search(rf"{subject}(?:\[|\.get\(|\.fetch\()(.*)", rest)
    return bool(key and names.intersection(re.findall(r"\w+", key[1])))


def _result_of(taken: Node | None, tree: Tree) -> Node | None:
    """The value with which a branch ends, whether it returns it, stores it or is it."""
    last = next(reversed(tree.statements(taken)), None)
    if last and last.kind == "expression_statement":
        last = last.parts[0]
    if last and last.kind in tree.kinds.result:
        return next(iter(last.parts), None)
    return last.field("right") if last and last.kind in tree.kinds.assignment else last


def _results(unit: Unit) -> list[Node]:
    said = [part for each in unit.find(unit.tree.kinds.result) for part in each.parts[:1]]
    return said + list(unit.language.implicit_results(unit.node, unit.tree))


def _constant(node: Node, tree: Tree) -> list[str] | None:
    """Its literals, if it has nothing else but the names of types, keys and constructors."""
    rest = tree.code_without(tree.literal_kinds, node.start, node.end)
    rest = re.sub(r"\bnew\b|\w+\s*[:=]|(?:[A-Z]\w*\.\w+|\b[A-Z]\w*|\w+!|\]\w+)\s*[(\[{]", "", rest)
    interpolates = re.search(r"\bf['\"].*\{|[$#]\{", node.text)
    if interpolates or re.search(r"\w", rest):
        return None
    # Go's `return 6, nil`.
    return [each for each in _literals(node, tree) if each != "null"] or None


def _literals(node: Node, tree: Tree) -> list[str]:
    found = []
    for literal in outermost(tree.find(tree.literal_kinds, node.start, node.end)):
        if literal.kind in tree.kinds.string:
            found.append(unquoted(literal.text))
        else:
            said = "null" if literal.text in _NULL else literal.text.lower()
            found.append(re.sub(r"(?<=\d)\.0+$", "", said))
    return found


def _literals_of_file(path: str, source: str) -> list[str]:
    language = language_of(path)
    if language is None or not is_readable(source):
        return []
    tree = language.parse(path, source)
    return _literals(tree.root, tree)
