"""What harness asks of a language. A module subclasses `Language`, and so gets its defaults."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, Protocol

from testing.languages.syntax import Kinds, Node, Tree

NOTHING = "(?!)"
ASSERTING_HELPER = r"\b_?(?:assert|check|verify|expect)\w*!?\("
IMPORT = r"(?:import|from|use|using|require\w*)\b|[^(]*\brequire\("
LOGGER_CALL = (
    r"(?i:(?:\w+\.)?[@_]*(?:[sk]?log|logger|logging|tracing)(?:\.|::)"
    r"(?:debug|info|warn|error|exception|critical|trace|print|log|fine|severe))"
)


class Block(NamedTuple):
    """A test, a group of tests, or another definition in a file of tests."""

    role: Literal["test", "suite", "helper"]
    name: str
    start: int  # with its decorators
    end: int
    line: int
    body: Node | None
    collects: bool = False  # tests in it run, though it is no suite


class Replacement(NamedTuple):
    """Code that gives a wrong value in place of the right one."""

    code: str
    said: str = "another value of its type"
    blunt: bool = False  # It is null or the like, so that merely using it fails.


class Language(Protocol):
    """Patterns are regular expressions. Those for calls are searched in `Chain.path`."""

    suffixes: tuple[str, ...]
    kinds: Kinds

    # Reading tests.
    collected: str  # the paths that the usual runners pick up
    assertion: str  # a call that can fail a test
    catch_all: str = NOTHING  # the start of a handler that takes a failed assertion
    fails_without_an_error: str = NOTHING  # an `if` by which a test demands an error or a panic
    inline: bool = False  # tests stand in the files of the code that they test
    last_name_wins: bool = False  # a second test of one name replaces the first

    # Reading and changing the code under test.
    typed: bool = False  # a compiler refuses a value of the wrong type
    logging: str = LOGGER_CALL  # the start of a statement that only logs
    throw: str = r"throw\b"  # the start of a statement that throws
    asks_if_tested: str  # code that finds out whether a test is running
    compile_error: str  # in the output of a run that never came to the tests
    negation: str = "!({})"
    dropped: str = "{{}}"  # takes the place of a statement, which is its `{}`

    def parse(self, path: str, source: str) -> Tree: ...

    def blocks(self, tree: Tree) -> Iterable[Block]:
        """In the order of the file, each before those in it."""

    def skips(self, tree: Tree) -> Iterable[Node]:
        """Each mark skips the block in which it stands, or else the whole file."""

    def wrong_value(self, value: Node, function: Node | None) -> Replacement | None:
        """For a result of `function`, or for any value. None where nothing would compile."""

    def focuses(self, tree: Tree) -> Iterable[Node]:
        """The marks that keep all other tests from running."""
        return ()

    def assertion_marks(self, tree: Tree) -> Iterable[Node]:
        """The attributes that assert, such as one that says that a test must throw."""
        return ()

    def muffled(self, tree: Tree) -> Iterable[Node]:
        """Where a failure is swallowed by other means than a handler."""
        return ()

    def inline_tests(self, tree: Tree) -> Iterable[tuple[int, int]]:
        """The stretches of a source file that exist only for its tests."""
        return ()

    def name_of(self, definition: Node) -> str:
        """Of a function or a scope. Empty where it has none."""
        return definition.field_text("name")

    def is_inert(self, node: Node) -> bool:
        """Whether the node does nothing when the program runs, as a type hint does."""
        return False

    def implicit_results(self, function: Node, tree: Tree) -> Iterator[Node]:
        """What a function gives back without saying `return`."""
        body = function.field("body")
        if body and body.kind not in self.kinds.body:
            yield body

    def does_not_compile(self, output: str) -> bool:
        return re.search(self.compile_error, output, re.MULTILINE) is not None
