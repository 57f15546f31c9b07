"""A part of the tests to run."""

from typing import NamedTuple

from testing.reports import ReportedTest


class Selection(NamedTuple):
    """A runner may run more than this, and never less. The empty selection is every test."""

    paths: tuple[str, ...] = ()  # test files or folders, from the repo's root
    tests: tuple[ReportedTest, ...] = ()  # as an earlier run reported them
    first_failure: bool = False  # Stop there.
    pattern: str = ""  # of the names, in the runner's own notation
    marks: str = ""  # pytest's `-m`

    @property
    def is_partial(self) -> bool:
        return any(self)


EVERY_TEST = Selection()
