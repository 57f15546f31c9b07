"""Small faults to put into changed code, each of which a good test of that code would notice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal, TypeVar

from testing.changed_code import EditedUnit, edited_units, signature
from testing.languages.protocol import IMPORT
from testing.languages.syntax import Node, operator_of, outermost
from workspace import text

FaultKind = Literal[
    "edit_undone", "result_replaced", "condition_flipped", "statement_dropped", "value_changed"
]
_Item = TypeVar("_Item")

_MAX_IN_A_FUNCTION = 8
_OPPOSITE = {"true": "false", "false": "true", "True": "False", "False": "True"}
_COMPARISONS = ("==", "!=", "===", "!==", "<", "<=", ">", ">=", "in", "not in", "is", "is not")
_GUARDS_A_USE = r"\b(?:None|null|nil|undefined|isinstance|hasattr|typeof|instanceof)\b"
_NO_RESULT = r"(?:None|undefined|self|this|NotImplemented|\.\.\.|pass)$|super\b[^.]*$"
_ALWAYS_NEEDED = r"(?:super|this)\s*\(|\.\.\.$|['\"]use \w+['\"]|(?:yield|require\w*)\b"
_NOT_WRITTEN_YET = r"\W*\w+ +(?:new )?Not(?:Implemented|Supported)|(?:todo|unimplemented)!"


@dataclass(frozen=True)
class Fault:
    """An edit of one stretch of the changed file."""

    path: str
    function: str  # as `ChangedFunction.name`
    line: int
    kind: FaultKind
    description: str
    start: int
    end: int
    replacement: str
    blunt: bool  # It is likely to crash, so that a test that only calls the code would fail too.
    original: str = field(repr=False, compare=False)  # the whole file

    @property
    def source(self) -> str:
        """The whole file with the fault in it."""
        return self.original[: self.start] + self.replacement + self.original[self.end :]


def faults_in(path: str, old: str, new: str) -> list[Fault]:
    """The best fault of each changed function, then the second best of each, and so on."""
    return _in_turn([_Faults(unit).best() for unit in edited_units(path, old, new)])


def _in_turn(groups: list[list[_Item]]) -> list[_Item]:
    return [each for row in zip_longest(*groups) for each in row if each is not None]


class _Faults:
    """Those of one function."""

    def __init__(self, edited: EditedUnit) -> None:
        self._edited, self._unit = edited, edited.now
        self._tree, self._kinds = edited.now.tree, edited.now.tree.kinds
        self._language = edited.now.language

    def best(self) -> list[Fault]:
        """The kinds take turns, since a test that misses one fault often misses its like."""
        if not self._edited.positions:
            return []
        makers = (self._undone, self._results, self._conditions, self._statements, self._values)
        groups = [list(make()) for make in makers]
        sharp = _in_turn([[each for each in group if not each.blunt] for group in groups])
        blunt = _in_turn([[each for each in group if each.blunt] for group in groups])
        unique: dict[tuple[int, int, str], Fault] = {}
        for fault in [*sharp, *blunt]:
            is_literal = fault.kind == "value_changed"
            place = (fault.start, fault.end)
            if not (is_literal and any(place == key[:2] for key in unique)):
                unique.setdefault((*place, fault.replacement), fault)
            if len(unique) == _MAX_IN_A_FUNCTION:
                break
        return list(unique.values())

    def _undone(self) -> Iterator[Fault]:
        before, now = self._edited.before, self._unit
        if before is None or not now.name or now.apart:
            return
        old, new = before.node, now.node
        # The old code may name what is gone, or take other arguments than its callers now give.
        gone = _words(before.tree.code[old.start : old.end]) - _words(now.tree.code)
        outside = before.tree.code[: old.start] + before.tree.code[old.end :]
        stale = bool(gone & _words(outside)) or signature(before) != signature(now)
        fits = _indent(old, before.tree.source) == _indent(new, now.tree.source)
        if fits and not (stale and self._language.typed):
            line = min(self._edited.function.lines)
            said = f"the edit of `{now.name}` undone"
            yield self._fault("edit_undone", new, old.text, said, blunt=stale, line=line)

    def _results(self) -> Iterator[Fault]:
        functions = self._unit.find(self._kinds.function)
        values = [part for each in self._unit.find(self._kinds.result) for part in each.parts[:1]]
        for function in functions:
            values += self._language.implicit_results(function, self._tree)
        # The last result is as a rule the main one, and those before it are for rare inputs.
        for value in sorted(values, key=lambda each: -each.start):
            owners = [each for each in functions if each.holds(value) and each.start < value.start]
            is_thrown = value.starts_with(self._language.throw)
            if self._edited.touches(value) and not is_thrown and owners:
                yield from self._wrong_value("result_replaced", value, owners[-1], blunt=False)

    def _conditions(self) -> Iterator[Fault]:
        flipped: list[Node] = []
        for branch in self._unit.find(self._kinds.branch):
            condition, taken = self._tree.condition(branch), self._tree.consequence(branch)
            if not (condition and taken and self._edited.touches(condition)):
                continue
            flipped.append(condition)
            steps = self._tree.statements(taken)
            only_logs = all(each.starts_with(self._language.logging) for each in steps)
            if not (condition.kind.startswith("let_") or (only_logs and branch.end == taken.end)):
                throws = any(each.starts_with(self._language.throw) for each in steps)
                yield self._flipped(condition, blunt=throws)
        comparisons = (
            each for each in self._unit.find(self._kinds.operation) if _is_comparison(each)
        )
        for comparison in outermost(comparisons):
            # The test of a loop, flipped, may never end.
            in_loop = bool(re.search(r"\b(?:while|until|for)\b", self._line_before(comparison)))
            done = any(each.holds(comparison) for each in flipped)
            if self._edited.touches(comparison) and not done:
                yield self._flipped(comparison, blunt=in_loop)

    def _statements(self) -> Iterator[Fault]:
        results = {
            each.start for each in self._language.implicit_results(self._unit.node, self._tree)
        }
        for statement in self._unit.find(self._kinds.statement):
            if statement.start in results:
                continue
            if self._unit.name and self._edited.touches(statement) and self._may_drop(statement):
                code = self._language.dropped.format(statement.text)
                said = f"{_shown(statement)} dropped"
                yield self._fault("statement_dropped", statement, code, said, blunt=False)

    def _values(self) -> Iterator[Fault]:
        imports = [each for each in self._unit.node.parts if each.starts_with(IMPORT)]
        for literal in outermost(self._unit.find(self._tree.literal_kinds)):
            other = _other_literal(literal.text) if self._edited.touches(literal) else None
            if other and not any(each.holds(literal) for each in imports):
                said = f"{_shown(literal)} replaced by `{text.one_line(other, 40)}`"
                # A string is often a key or a name, and a wrong one is simply not found.
                blunt = literal.kind in self._kinds.string
                yield self._fault("value_changed", literal, other, said, blunt=blunt)
        for assignment in self._unit.find(self._kinds.assignment):
            value = assignment.field("right", "value")
            if value and self._edited.touches(value) and value.kind not in self._kinds.assignment:
                stored = bool(re.search(r"[.\[@]", assignment.field_text("left")))
                if self._unit.name:
                    yield from self._wrong_value("value_changed", value, None, blunt=not stored)

    def _wrong_value(
        self, kind: FaultKind, value: Node, function: Node | None, *, blunt: bool
    ) -> Iterator[Fault]:
        value = self._tree.unwrapped(value)
        if value.kind in self._kinds.function or value.starts_with(_NO_RESULT):
            return
        if value.text in _OPPOSITE:
            other = _OPPOSITE[value.text]
            yield self._fault(
                kind, value, other, f"`{value.text}` replaced by `{other}`", blunt=False
            )
            return
        wrong = self._language.wrong_value(value, function)
        if wrong:
            said = f"{_shown(value)} replaced by {wrong.said}"
            yield self._fault(kind, value, wrong.code, said, blunt=blunt or wrong.blunt)

    def _flipped(self, condition: Node, *, blunt: bool) -> Fault:
        code, said = self._language.negation.format(condition.text), f"{_shown(condition)} flipped"
        blunt = blunt or bool(re.search(_GUARDS_A_USE, condition.text))
        return self._fault("condition_flipped", condition, code, said, blunt=blunt)

    def _may_drop(self, statement: Node) -> bool:
        parent, kinds = statement.parent, self._kinds
        if parent is None or statement.starts_with(f"{_ALWAYS_NEEDED}|{_NOT_WRITTEN_YET}"):
            return False
        taken = self._tree.consequence(parent) if parent.kind in kinds.branch else None
        if parent.kind not in kinds.body and not (taken and taken.start == statement.start):
            return False
        if statement.starts_with(r"return\b"):
            return statement.text.rstrip("; ") == "return"  # Else the result would be null.
        inner = statement.parts[0] if statement.kind == "expression_statement" else statement
        if inner.field("body", "consequence") or inner.kind in kinds.body:
            return False  # In Rust, an `if` or a loop is a statement of this kind too.
        if statement.starts_with(self._language.throw):
            # A compiler wants a result on every way through the function.
            return not self._language.typed or statement.end_line < self._unit.node.end_line - 1
        if inner.kind in kinds.assignment and not self._language.typed:
            # Without its first assignment, a name does not exist.
            target = re.escape(inner.field_text("left"))
            earlier = self._tree.code[self._unit.node.start : statement.start]
            return "[" in target or re.search(rf"(?<![\w.]){target}(?!\w)", earlier) is not None
        return True

    def _line_before(self, node: Node) -> str:
        return self._tree.code[self._tree.source.rfind("\n", 0, node.start) + 1 : node.start]

    def _fault(
        self, kind: FaultKind, node: Node, code: str, said: str, *, blunt: bool, line: int = 0
    ) -> Fault:
        function, source = self._edited.function, self._tree.source
        place = (function.path, function.name, line or node.line)
        return Fault(*place, kind, said, node.start, node.end, code, blunt, source)


def _other_literal(literal: str) -> str | None:
    if literal in _OPPOSITE:
        return _OPPOSITE[literal]
    number = re.fullmatch(r"(0|[1-9]\d{0,8})(\.\d+)?", literal)
    if number:
        return f"{int(number[1]) + 1}{number[2] or ''}"
    # One character in single quotes is no string in most compiled languages.
    string = re.fullmatch(r"([a-zA-Z]{0,2}([\"'`]))(?!\2)(.+\2)", literal)
    is_character = re.fullmatch(r"b?'(?:.|\\.+)'", literal)
    return f"{string[1]}~{string[3]}" if string and not is_character else None


def _is_comparison(operation: Node) -> bool:
    return len(operation.parts) == 2 and operator_of(operation) in _COMPARISONS


def _indent(node: Node, source: str) -> str:
    line = source[source.rfind("\n", 0, node.start) + 1 : node.start]
    return line[: len(line) - len(line.lstrip())]


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))


def _shown(node: Node) -> str:
    return f"`{text.one_line(node.text, 60)}`"
