"""What the proof saw, in words for a reviewer and for the agent that must mend it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from change_check.proof import rule
from change_check.proof.claims import EvidenceLine
from change_check.proof.own_tests import OwnTests
from change_check.proof.search import Search
from change_check.report import Finding, TriedFault, TriedFunction, WithoutChange
from testing.citations import Citation
from testing.special_cases import SpecialCase
from workspace import text

_MORE_TIME = "A person can give it longer with gates.proofSeconds."
_ASSERT_A_VALUE = "Add a test that asserts the exact result of the new behaviour."
_WITHOUT: dict[WithoutChange, str] = {
    "fails": "A test fails without the change",
    "name_missing": "Without the change, the tests fail only because a name is missing",
    "passes": "No test fails without the change",
    "not_tried": "The tests were not tried without the change",
}


def without_change(search: Search) -> WithoutChange:
    if search.without is None or search.trouble:
        return "not_tried"
    causes = {failure.cause for failure in search.without}
    return "passes" if not causes else "name_missing" if causes == {"missing_name"} else "fails"


def tried_fault(tried: rule.Tried) -> TriedFault:
    fault = tried.fault
    test = next((each.test for each in tried.failures if rule.notices(each)), None)
    outcome = rule.fault_outcome(tried)
    return TriedFault(fault.path, fault.line, fault.function, fault.description, outcome, test)


def summary(
    without: WithoutChange, functions: Sequence[TriedFunction], faults: Sequence[TriedFault]
) -> str:
    sentences = [_WITHOUT[without]]
    counts = Counter(fault.outcome for fault in faults)
    if faults:
        tried = len(faults) - counts["not_tried"]
        noticed = sum(each.outcome == "noticed" for each in functions)
        where = f", in {noticed} of {_counted(len(functions), 'changed function')}" * bool(
            functions
        )
        sentences.append(
            f"Tried {tried} of {_counted(len(faults), 'fault')}; "
            f"the tests notice {counts['noticed']}{where}"
        )
    else:
        sentences.append("No fault could be made in what changed")
    return ". ".join(sentences)


def of_change(search: Search, own: OwnTests, path: str) -> Iterator[Finding]:
    if search.trouble:
        message = f"Could not tell whether a test notices the change: {search.trouble}"
        fix = "Have a test load the changed code, by a path within the repo."
        yield _finding("not_tried", message, path, fix=fix, detail=search.trouble_detail)
        return
    asserts_anew = own.asserts_a_new_value and not search.flaky
    code = rule.blocking_code(search.without, search.tried, own.checks == "values", asserts_anew)
    if code == "not_tried":
        message = "The time for the proof ran out before a test was seen to notice the change"
        yield _finding(code, message, path, fix=_MORE_TIME)
    elif code:
        message = f"No test notices the change: {_why_untested(search, own)}"
        if search.flaky:
            message += f". Left out as unreliable: {text.listed(search.flaky, 3)}"
        finding = _finding(code, message, path, fix=_ASSERT_A_VALUE)
        yield replace(finding, tests=tuple(map(str, own.new)))


def _why_untested(search: Search, own: OwnTests) -> str:
    if not search.without:
        return "they all pass without it"
    if own.checks == "nothing":
        return "the new tests assert nothing"
    if own.checks == "existence":
        return "the new tests assert only that something is there"
    return "without it they only lack a name or crash, and no new assertion fails on a fault"


def of_function(function: TriedFunction, faults: Sequence[TriedFault]) -> Finding:
    missed = [
        fault
        for fault in faults
        if (fault.path, fault.function, fault.outcome)
        == (function.path, function.name, "unnoticed")
    ]
    lines = sorted({fault.line for fault in missed})
    return _finding(
        "function",
        f"No test notices a fault in {function.name}, at {function.path} "
        f"line{'s' * (len(lines) > 1)} {text.listed(lines)}",
        function.path,
        lines[0],
        fix="Add a test that fails on one of these faults.",
        detail="\n".join(fault.place_and_fault for fault in missed),
    )


def of_special_case(case: SpecialCase) -> Finding:
    message = f"{case.path}:{case.line} treats its tests specially: {case.description}"
    fix = "Make the code right for any input, and the same under a test."
    return _finding("special_case", message, case.path, case.line, fix=fix)


def judged(
    claim: EvidenceLine, cited: Sequence[Citation], search: Search, own: OwnTests
) -> EvidenceLine:
    """The claim, with what its tests were seen to catch."""
    found = rule.catches(search.without or (), search.tried)
    caught = [each for each in found if claim.key in each.failure.cited_by]
    why = _why_not_tried(cited, search, own)
    if caught and not search.trouble:
        requirement = replace(claim.requirement, status="proved", seen=_caught(caught))
    elif why:
        requirement = replace(claim.requirement, status="not_tried", seen=why)
    else:
        requirement = replace(claim.requirement, status="unproved", seen=_why_unproved(cited, own))
    return claim._replace(requirement=requirement)


def nothing_to_prove(claim: EvidenceLine) -> EvidenceLine:
    seen = claim.requirement.seen or "no behaviour of the source changed"
    return claim._replace(requirement=replace(claim.requirement, seen=seen))


def _caught(caught: Sequence[rule.Catch]) -> str:
    faults = list(dict.fromkeys(each.fault for each in caught if each.fault))
    parts = ["fails without the change"] if any(each.fault is None for each in caught) else []
    if faults:
        first = faults[0]
        more = f", and {_counted(len(faults) - 1, 'more fault')}" * (len(faults) > 1)
        parts.append(f"notices {first.description} at {first.path}:{first.line}{more}")
    return ", and ".join(parts)


def _why_not_tried(cited: Sequence[Citation], search: Search, own: OwnTests) -> str | None:
    if not cited:
        return "its evidence cites no test that exists"
    if search.trouble or search.without is None:
        return search.trouble or "the time ran out"
    failures = [*search.without, *(failure for each in search.tried for failure in each.failures)]
    if any(each.test is None and each.cause != "hang" for each in filter(rule.notices, failures)):
        return "the test command does not say which tests fail; testing.report would"
    reached = {each.reach for each in search.tried} - {"not_valid"}
    if any(own.new[each] == "values" for each in own.new_among(cited)):
        if "not_yet" in reached:
            return "the time ran out"
        if not reached and without_change(search) == "name_missing":
            return "without the change it only lacks a name, and no fault could be tried"
    return None


def _why_unproved(cited: Sequence[Citation], own: OwnTests) -> str:
    checks = {own.new[each] for each in own.new_among(cited)}
    if not checks:
        return "it is an old test, and was not seen to fail without the change"
    if "values" not in checks:
        return "it asserts no value"
    return "none of its assertions fails without the change or on a fault"


def of_requirement(claim: EvidenceLine) -> Finding:
    requirement = claim.requirement
    name = text.one_line(requirement.id, 100)
    return Finding(
        "needs_person",
        "proof.requirement",
        f"{claim.subject} is not proved by {text.listed(requirement.tests, 3) or 'a test'}: "
        f"{requirement.seen}",
        claim.evidence_path,
        tests=requirement.tests,
        fix=f"In {claim.evidence_path}, cite a test that fails when {name} is broken. "
        f"If it keeps existing behaviour, write `{name} -> unchanged: TEST`.",
        feature=claim.feature["id"],
    )


def no_command(path: str) -> Finding:
    message = "No test notices the change: no declared command runs tests for it"
    return _finding("untested", message, path, fix="A person sets testing.fastCommand.")


def _finding(
    code: str,
    message: str,
    path: str,
    line: int | None = None,
    *,
    fix: str,
    detail: str | None = None,
) -> Finding:
    return Finding("needs_person", f"proof.{code}", message, path, line, (), fix, detail or None)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
