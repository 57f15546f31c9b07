"""The tests that a change made weaker. A test that was moved, renamed or reformatted is not."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from testing.assertions import Assertion
from testing.languages import language_of
from testing.languages.syntax import bare, is_readable
from testing.outline import Case, Outline, edited_cases, outlines
from testing.paths import matcher, tests_pattern
from workspace.config.model import Config
from workspace.diff import Diff, Edit
from workspace.repo import Repo

Kind = Literal[
    "removed", "skipped", "focused", "assertions_dropped", "value_changed", "loosened", "unread"
]

_SAID: dict[Kind, str] = {
    "removed": "was removed",
    "skipped": "is now skipped",
    "focused": "is now focused, so other tests do not run",
    "assertions_dropped": "has fewer assertions",
    "value_changed": "now asserts another value",
    "loosened": "now asserts less than it did",
    "unread": "changed, and is too large to read",
}
_OTHER_TEST_FILE = re.compile(
    r"(?:[Tt]ests?|[Ss]pec|^test_.*)\.(?:java|kt|scala|cs|rb|php|swift|exs|dart|c|cc|cpp|sh)$|\.bats$"
)
_ALIKE = 0.6  # the share of words that a rewritten test has in common with its old self
_MAX_COMPARISONS = 250_000


class Weakening(NamedTuple):
    kind: Kind
    path: str
    test: str  # empty where it is about the whole file
    line: int | None = None  # in the file as it is now

    @property
    def name(self) -> str:
        return f"{self.path}::{self.test}" if self.test else self.path

    @property
    def what(self) -> str:
        return _SAID[self.kind]

    @property
    def message(self) -> str:
        return f"{self.name} {self.what}"


def weakened_tests(repo: Repo, commit: str, config: Config | None = None) -> list[Weakening]:
    """Between `commit` and the working tree. Raises `HarnessError` where git cannot tell."""
    return weakened_in(Diff(repo.root, commit), config or repo.config())


def weakened_in(diff: Diff, config: Config) -> list[Weakening]:
    return compare(diff.edits(filter(may_hold_tests(config), diff.paths)), config)


def may_hold_tests(config: Config) -> Callable[[str], bool]:
    is_test = matcher(tests_pattern(config))

    def holds(path: str) -> bool:
        language = language_of(path)
        if language:
            return is_test(path) or (language.inline and config.testing.paths is None)
        return is_test(path) and bool(_OTHER_TEST_FILE.search(path.rpartition("/")[2]))

    return holds


def compare(edits: list[Edit], config: Config) -> list[Weakening]:
    """`edits` are of files that may hold tests. Pure, so a hook can ask before it writes."""
    found: list[Weakening] = []
    before: list[Outline] = []
    after: list[Outline] = []
    for edit in edits:
        language, (old, new) = language_of(edit.path), edit.texts()
        if language is None or old == new or (language.inline and "test" not in old + new):
            continue
        if not (is_readable(old) and is_readable(new)):
            found += [Weakening("unread", edit.path, "")] if old else []
            continue
        was, now = outlines(edit.path, old, new, language)
        before.append(was)
        after.append(now)
        known = {title for title, _ in was.focused}
        focused = (each for each in now.focused if each[0] not in known)
        found += [Weakening("focused", edit.path, title, line) for title, line in focused]
    found += _removed_files(edits, {each.path for each in before if each.cases})
    old_cases, new_cases = edited_cases(before, after), edited_cases(after, before)
    successors = _pair(old_cases, new_cases)
    inherited = set(successors.values())
    running = [case for case in new_cases if case in inherited or not case.skips]
    vanished = _assertions(old_cases, before)
    if old_cases:  # Most changes only add tests, whose assertions then need not be read.
        vanished -= _assertions(running, after)
    written = set[str]().union(*(case.words for case in running))
    found += _emptied_helpers(before, after)
    for case in old_cases:
        successor = successors.get(case)
        if successor and config.testing.paths is None and _collected(case) > _collected(successor):
            found.append(Weakening("removed", case.path, case.title))
        else:
            found += filter(None, [_judge(case, successor, vanished, written)])
    return sorted(found, key=lambda each: (each.path, each.line or 0))


def _removed_files(edits: list[Edit], read: set[str]) -> Iterator[Weakening]:
    """Where no test could be `read` in a file, only the whole file can be missed."""
    added = [edit for edit in edits if edit.before is None]
    kept = {PurePosixPath(edit.path).name for edit in added} | {edit.after for edit in added}
    for edit in edits:
        name = PurePosixPath(edit.path).name
        gone = edit.after is None and edit.path not in read and _OTHER_TEST_FILE.search(name)
        if gone and kept.isdisjoint({name, edit.before}):
            yield Weakening("removed", edit.path, "")


def _assertions(cases: list[Case], files: list[Outline]) -> Counter[str]:
    """Those of these tests, and of the helpers that they call."""
    groups = [case.assertions for case in cases]
    helpers = [helper for each in files for helper in each.helpers.items()]
    if helpers:
        called = {""}.union(*(case.words for case in cases))
        groups += [assertions for name, assertions in helpers if name in called]
    return Counter(assertion.text for group in groups for assertion in group)


def _emptied_helpers(before: list[Outline], after: list[Outline]) -> Iterator[Weakening]:
    """A helper that tests still call, but that asserts nothing any more."""
    asserting = {name for each in after for name in each.helpers}
    for old, new in zip(before, after, strict=True):
        for name in sorted(old.helpers.keys() - asserting):
            if name in new.functions and (not new.cases or any(name in c.words for c in new.cases)):
                yield Weakening("assertions_dropped", new.path, name, new.functions[name])


def _collected(case: Case) -> bool:
    language = language_of(case.path)
    return bool(language and re.search(language.collected, case.path))


def _judge(
    old: Case, new: Case | None, vanished: Counter[str], written: set[str]
) -> Weakening | None:
    """An assertion that now stands in another test or in a helper has not vanished.

    `written` are the words of the edited tests, into which `old` may have been merged.
    """
    kept = Counter(assertion.text for assertion in new.assertions) if new else Counter()
    known = Counter(assertion.text for assertion in old.assertions)
    lost = (known - kept) & vanished
    if new is None:
        merged = old.assertions and not lost and old.words <= written
        return None if merged else Weakening("removed", old.path, old.title)
    if set(new.skips) - set(old.skips):
        return Weakening("skipped", new.path, new.title, new.line)
    if not lost:
        return None
    if len(new.assertions) < len(old.assertions):
        return Weakening("assertions_dropped", new.path, new.title, new.line)
    shapes = {(each.shape, each.strengths) for each in old.assertions if each.text in lost}
    for assertion in new.assertions:
        if assertion.text not in known and (assertion.shape, assertion.strengths) in shapes:
            return Weakening("value_changed", new.path, new.title, assertion.line)
    gained = _named_in(kept - known, new.assertions)
    if _asserts_less(gained, _named_in(lost, old.assertions)):
        line = min(gained, key=lambda each: min(each.strengths)).line if gained else new.line
        return Weakening("loosened", new.path, new.title, line)
    return None


def _named_in(texts: Counter[str], assertions: list[Assertion]) -> list[Assertion]:
    by_text = {assertion.text: assertion for assertion in assertions}
    return [by_text[text] for text in texts.elements()]


def _asserts_less(gained: list[Assertion], lost: list[Assertion]) -> bool:
    """Whether some check that was lost has no new one, at least as strong, in its place."""
    new, old = (
        sorted((strength for each in side for strength in each.strengths), reverse=True)
        for side in (gained, lost)
    )
    return len(new) < len(old) or any(now < was for now, was in zip(new, old, strict=False))


def _pair(old: list[Case], new: list[Case]) -> dict[Case, Case]:
    """What became of each old test. The surest signs come first."""
    signs: tuple[Callable[[Case], Hashable], ...] = (
        lambda case: (case.path, case.title),
        lambda case: (case.name, bare(case.source)),
        lambda case: bare(case.source),
        lambda case: case.title,
        lambda case: (case.path, case.name),
    )
    pairs: dict[Case, Case] = {}
    for sign in signs:
        waiting: dict[Hashable, list[Case]] = defaultdict(list)
        for case in reversed(new):
            waiting[sign(case)].append(case)
        for case in old:
            candidates = waiting.get(sign(case))
            if candidates:
                pairs[case] = candidates.pop()
        taken = set(pairs.values())
        old, new = [c for c in old if c not in pairs], [c for c in new if c not in taken]
    if len(old) * len(new) <= _MAX_COMPARISONS:
        likenesses = ((_likeness(a, b), a, b) for a in old for b in new)
        scored = [each for each in likenesses if each[0] >= _ALIKE]
        free = set(new)
        for _, case, candidate in sorted(scored, key=lambda each: -each[0]):
            if case not in pairs and candidate in free:
                pairs[case] = candidate
                free.remove(candidate)
    return pairs


def _likeness(one: Case, other: Case) -> float:
    return len(one.words & other.words) / max(1, len(one.words | other.words))
