"""What a failed test shows, and what follows from that. All of it is pure."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from change_check.report import Noticed
from testing.changed_tests import Checks
from testing.faults import Fault
from testing.reports import ReportedTest

Cause = Literal["assertion", "crash", "hang", "missing_name", "unknown"]

_ENOUGH_MISSES = 3  # One or two unnoticed faults may change nothing that a caller can see.


class TrialFailure(NamedTuple):
    """A test that passes on the change, and failed on other code."""

    test: str | None  # None where the runner names none
    cause: Cause
    checks: Checks = "values"
    is_new: bool = False  # The change added or edited the test.
    cited_by: frozenset[str] = frozenset()  # the keys of requirements
    reported: ReportedTest | None = None


class Tried(NamedTuple):
    """What became of one fault."""

    fault: Fault
    failures: tuple[TrialFailure, ...] = ()
    reach: Literal["not_yet", "not_valid", "own_tests", "all_tests"] = "not_yet"


class Catch(NamedTuple):
    failure: TrialFailure
    fault: Fault | None  # None: without the change


def notices(failure: TrialFailure) -> bool:
    """Code that crashes or is missing fails even a test that asserts nothing of its result."""
    if failure.cause == "assertion":
        return failure.checks != "existence"  # A helper may assert for a test that does not.
    return failure.cause != "missing_name" and failure.checks == "values"


def catches(without: Iterable[TrialFailure], faults: Iterable[Tried]) -> list[Catch]:
    """The failures that show a test to check the new behaviour.

    On a fault that takes a new test, since an old one notices faults in a function whose new
    behaviour nothing checks. And it takes an assertion, unless no fault got past the new tests.
    """
    valid = [each for each in faults if each.reach != "not_valid"]
    found = [
        Catch(f, each.fault) for each in valid for f in each.failures if f.is_new and notices(f)
    ]
    if len({each.fault for each in found}) < len(valid):
        found = [each for each in found if each.failure.cause in ("assertion", "unknown")]
    return [*(Catch(failure, None) for failure in without if notices(failure)), *found]


def fault_outcome(tried: Tried) -> Noticed:
    if any(map(notices, tried.failures)):
        return "noticed"
    return "unnoticed" if tried.reach == "all_tests" else "not_tried"


def function_outcome(faults: Iterable[Tried]) -> Noticed:
    outcomes = set(map(fault_outcome, faults))
    order: tuple[Noticed, ...] = ("noticed", "unnoticed")
    return next((each for each in order if each in outcomes), "not_tried")


def is_unguarded(faults: Sequence[Tried]) -> bool:
    """Whether enough of a function's faults got past all the tests to say that none guards it."""
    outcomes = [fault_outcome(each) for each in faults if each.reach != "not_valid"]
    enough = min(_ENOUGH_MISSES, len(outcomes))
    return function_outcome(faults) == "unnoticed" and outcomes.count("unnoticed") >= enough


def blocking_code(
    without: Sequence[TrialFailure] | None,
    faults: Sequence[Tried],
    checks_values: bool,
    asserts_a_new_value: bool,
) -> Literal["untested", "not_tried"] | None:
    """Why the change as a whole needs a person, if it does.

    `without` is what failed without the change, or None where that was not tried.
    `checks_values` says whether any of its new or edited tests asserts a value, and
    `asserts_a_new_value` whether the change wrote such an assertion, in a test that ran.
    """
    if without is None:
        return "not_tried"
    if not without:
        # A rewrite for speed comes with tests that pass without it. Some test then sees a fault.
        is_unseen = function_outcome(faults) == "unnoticed"
        return None if asserts_a_new_value and not is_unseen else "untested"
    if catches(without, faults):
        return None
    reached = {each.reach for each in faults} - {"not_valid"}
    if checks_values and not reached:
        return None  # Only names were added: there is no code that could be wrong.
    return "not_tried" if checks_values and "not_yet" in reached else "untested"
