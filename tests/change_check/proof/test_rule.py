"""What blocks, and why a test failed, as tables."""

import pytest

from change_check.proof.causes import cause_of, failures_named
from change_check.proof.rule import (
    TrialFailure,
    Tried,
    blocking_code,
    function_outcome,
    is_unguarded,
)

MISSING = TrialFailure(None, "missing_name")
ASSERTS = TrialFailure("new", "assertion", is_new=True)
CRASHES = ASSERTS._replace(cause="crash")
OLD = TrialFailure("old", "assertion")
EMPTY = CRASHES._replace(checks="nothing")
NOT_NONE = ASSERTS._replace(checks="existence")


def fault(*failures, reach="all_tests"):
    return Tried(object(), failures, reach)


@pytest.mark.parametrize(
    ("without", "faults", "checks_values", "code"),
    [
        ([ASSERTS], [], True, None),
        ([CRASHES], [], True, None),
        ([OLD], [], True, None),
        ([ASSERTS._replace(checks="nothing")], [], False, None),  # through a helper
        ([MISSING], [fault(ASSERTS)], True, None),
        ([MISSING], [fault(reach="not_valid")], True, None),
        ([], [fault(ASSERTS)], True, "untested"),
        ([EMPTY], [fault(EMPTY)], False, "untested"),
        ([NOT_NONE], [fault(NOT_NONE)], False, "untested"),
        ([MISSING], [], False, "untested"),
        ([MISSING], [fault(OLD)], True, "untested"),
        ([MISSING], [fault(CRASHES), fault()], True, "untested"),
        ([MISSING], [fault(CRASHES)], True, None),
        ([MISSING], [fault(), fault(reach="not_yet")], True, "not_tried"),
        (None, [], True, "not_tried"),
    ],
)
def test_what_stops_a_change(without, faults, checks_values, code):
    assert blocking_code(without, faults, checks_values, False) == code


@pytest.mark.parametrize(
    ("faults", "code"),
    [
        ([fault(), fault(OLD)], None),
        ([fault(reach="not_yet")], None),
        ([fault(), fault(reach="not_yet")], "untested"),
    ],
)
def test_new_assertions_that_pass_without_the_change_need_a_noticed_fault(faults, code):
    assert blocking_code([], faults, True, True) == code


@pytest.mark.parametrize(
    ("faults", "unguarded"),
    [
        ([fault(), fault(reach="not_valid")], True),
        ([fault(), fault(), fault(), fault(reach="not_yet")], True),
        ([fault(), fault(), fault(reach="own_tests")], False),
        ([fault(), fault(), fault(), fault(OLD)], False),
        ([], False),
    ],
)
def test_a_function_is_not_judged_on_the_first_fault_that_there_was_time_for(faults, unguarded):
    assert is_unguarded(faults) == unguarded


@pytest.mark.parametrize(
    ("faults", "outcome"),
    [
        ([fault(), fault(OLD)], "noticed"),
        ([fault(CRASHES)], "noticed"),
        ([fault(TrialFailure(None, "hang"))], "noticed"),
        ([fault(EMPTY), fault(NOT_NONE), fault(MISSING)], "unnoticed"),
        ([fault(reach="own_tests"), fault(reach="not_valid"), fault(reach="not_yet")], "not_tried"),
        ([], "not_tried"),
    ],
)
def test_a_function_needs_one_noticed_fault(faults, outcome):
    assert function_outcome(faults) == outcome


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("assert 5 == 6", "assertion"),
        ("AssertionError: assert <Result TypeError('a')>.exit_code == 0", "assertion"),
        ("AssertionError: 'ImportError' not found in ''", "assertion"),
        ("Failed: DID NOT RAISE <class 'ValueError'>", "assertion"),
        ("Error: expect(received).toBe(expected)", "assertion"),
        ("AssertionError [ERR_ASSERTION]: 5 == 6", "assertion"),
        ("    calc_test.go:9: got 5", "assertion"),
        ("thread 'a' panicked at src/lib.rs:9:5:\nassertion `left == right` failed", "assertion"),
        ("ZeroDivisionError: division by zero", "crash"),
        ("AttributeError: 'NoneType' object has no attribute 'a'", "crash"),
        ('  File "t.py", line 3, in t\n    assert f(0) == 1\nValueError: no', "crash"),
        ("Error: Unknown option\n    at parse (index.js:9:3)\n\nNode.js v22.1.0", "crash"),
        ("panic: runtime error: index out of range", "crash"),
        ("thread 'a' panicked at src/lib.rs:2:5:\nattempt to divide by zero", "crash"),
        ("AttributeError: module 'calc' has no attribute 'mul'", "missing_name"),
        ("TypeError: f() got an unexpected keyword argument 'a'", "missing_name"),
        ("TypeError: calc.mul is not a function", "missing_name"),
        ("Error: Cannot find module './mul'", "missing_name"),
        ("wanted 6", "unknown"),
    ],
)
def test_the_cause_of_a_failure(message, cause):
    assert cause_of(message) == cause


@pytest.mark.parametrize(
    "printed",
    [
        "a (t.T.a) ... ok\nb (t.T.b) ... FAIL\n=====\nFAIL: b (t.T.b)\nAssertionError: 1 != 2",
        "  ✔ a\n  1) b\n\n  1) calc\n       b:\n     AssertionError: expected 1",
    ],
)
def test_a_runner_without_a_report_names_what_failed(printed):
    named = failures_named(printed, ["a", "b", "c"])
    assert {name: cause_of(text) for name, text in named.items()} == {"b": "assertion"}
