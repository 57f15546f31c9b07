"""Show the pull request's check in a terminal, as Markdown, or to GitHub Actions."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from change_check.report import (
    NO_PROOF,
    ChangeReport,
    FeatureWork,
    Finding,
    NewTests,
    Proof,
    Requirement,
    RequirementStatus,
    Verdict,
)
from cli.render.health import show_annotations, show_conditions
from cli.render.output import Style, plain, say
from workspace import text
from workspace.conditions import Condition

_VERDICTS: dict[Verdict, tuple[str, Style]] = {
    "passed": ("passed", "green"),
    "accepted": ("passed, as accepted", "green"),
    "needs_person": ("needs a person", "yellow"),
    "fails": ("failed", "red"),
}
_NEW_TESTS: dict[NewTests, str] = {
    "fail_without_change": "The new tests fail without the change",
    "pass_without_change": "The new tests pass without the change too, so they do not show it",
    "could_not_tell": "Could not tell whether the new tests fail without the change",
}
_MARKS: dict[RequirementStatus, tuple[str, Style]] = {
    "proved": ("✓", "green"),
    "kept": ("·", "dim"),
    "manual": ("!", "yellow"),
    "unproved": ("!", "yellow"),
    "not_tried": ("?", "yellow"),
}
_ONLY_REPORTED = "Only reported, since no feature is closed"
_UNNOTICED = "Faults that no test notices"
_HOW_TO_ACCEPT = "A maintainer who has looked at these lets them pass with `--accept`."
_SHOWN, _FOLDED = 8, 200  # lines of one list, before and behind the fold
_DETAIL_LINES = 30

_PIECE = re.compile(r"(?<!\S)`([^`]+)`([.,:;]?)(?!\S)|(\S+?)([.,:;]?)(?!\S)")
_PROSE = re.compile(r"\(?(?!GH-)[^\W_]+(?:['’:-][^\W_]+)*\)?")


def announce(step: str) -> None:
    say((f"{step} ...", "dim"), stream=sys.stderr)


def remark(report: ChangeReport) -> str:
    count = report.changed_files
    fails, looks = len(report.of_kind("fails")), len(report.of_kind("needs_person"))
    parts = [f"{count:,} file{'s' * (count != 1)} changed since {report.base}"]
    parts += [f"{fails} failure{'s' * (fails > 1)}"] if fails else []
    parts += [f"{looks} to look at"] if looks else [] if fails else ["nothing to look at"]
    return ", ".join(parts)


def show_text(report: ChangeReport, accept: bool, warnings: list[Condition]) -> None:
    for work in report.features:
        say(("  · ", "dim"), _about(work))
        _show_requirements(work, "    ")
    for line in (*report.backlog_edits, *_seen_in_runs(report)):
        say(("  · ", "dim"), text.one_line(line))
    show_conditions(warnings)
    _show_what_does_not_block(report.proof)
    for title, findings in _sections(report, accept):
        say((title, "bold"))
        show_conditions(list(map(_condition, findings)))
    _show_verdict(report, accept)


def show_proof(report: ChangeReport) -> None:
    """For `harness test --proof`, where all the findings are the proof's."""
    say(f"\nProof of the change since {re.sub('^refs/(heads|remotes)/', '', report.base)}")
    for work in report.features:
        _show_requirements(work, "  ")
    say(("  · ", "dim"), report.proof.summary if report.proof else NO_PROOF)
    _show_what_does_not_block(report.proof)
    if report.findings:
        say(("The pull request's check will ask a person about these", "bold"))
        show_conditions(list(map(_condition, report.findings)))


def _show_requirements(work: FeatureWork, indent: str) -> None:
    for each in work.requirements:
        mark, style = _MARKS[each.status]
        say((f"{indent}{mark} ", style), text.one_line(each.line, 500))


def _show_what_does_not_block(proof: Proof | None) -> None:
    if proof is None:
        return
    lines = [text.one_line(fault.place_and_fault) for fault in proof.other_unnoticed]
    if lines:
        say((_UNNOTICED, "bold"))
        rest = [f"and {len(lines) - 2 * _SHOWN:,} more, in --json"] * (len(lines) > 2 * _SHOWN)
        for line in (*lines[: 2 * _SHOWN], *rest):
            say(("  · ", "dim"), line)
    if proof.findings and not proof.blocks:
        say((_ONLY_REPORTED, "bold"))
        show_conditions(list(map(_condition, proof.findings)))


def show_github(report: ChangeReport, accept: bool, warnings: list[Condition], root: Path) -> None:
    findings = [each for _, section in _sections(report, accept) for each in section]
    show_annotations([*map(_condition, findings), *warnings], root)
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    if summary:
        with open(summary, "a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(markdown(report, accept))
    _show_verdict(report, accept)


def _show_verdict(report: ChangeReport, accept: bool) -> None:
    verdict = report.verdict(accept)
    say("verify ", _VERDICTS[verdict], f": {remark(report)}")
    if verdict == "needs_person":
        say((_HOW_TO_ACCEPT, "dim"))


def _sections(report: ChangeReport, accept: bool) -> Iterator[tuple[str, list[Finding]]]:
    fails, looks = report.of_kind("fails"), report.of_kind("needs_person")
    if fails:
        yield "Fails", fails
    if looks:
        yield "Accepted" if accept else "Needs a person", looks


def _condition(finding: Finding) -> Condition:
    return Condition(
        finding.code,
        "error" if finding.kind == "fails" else "warn",
        text.one_line(finding.message, 1000),
        fix_hint=finding.fix,
        path=finding.path,
        line=finding.line,
        detail="\n".join((finding.detail or "").splitlines()[-_DETAIL_LINES:]) or None,
    )


def _about(work: FeatureWork) -> str:
    said = f"{'Closed' if work.closed else 'Started'} {work.id}:{text.one_line(work.name, 100)}"
    if work.spec is None:
        return f"{said}, with no spec"
    if work.approved_by is None:
        return f"{said}; its spec {work.spec}/ is not approved"
    if work.approved_via == "merged":
        return text.one_line(
            f"{said}; its spec {work.spec}/ stands as merged on {work.approved_by}"
        )
    via = f" ({work.approved_via})" if work.approved_via else ""
    return text.one_line(f"{said}; its spec {work.spec}/ was approved by {work.approved_by}{via}")


def _seen_in_runs(report: ChangeReport) -> list[str]:
    if report.runs is None:
        return []
    if report.proof:
        return [*report.runs.passed, report.proof.summary]
    new_tests = report.runs.new_tests
    return [*report.runs.passed, *([_NEW_TESTS[new_tests]] if new_tests else [])]


def markdown(report: ChangeReport, accept: bool) -> str:
    """The reviewer's summary. What does not fit on a screen is folded away."""
    verdict = report.verdict(accept)
    parts = [f"## harness: {_VERDICTS[verdict][0]}"]
    requirements = list(_requirement_lines(report))
    if requirements:
        parts.append(_folded(requirements, 3 * _SHOWN))
    parts.append(f"{_inline(remark(report))}.")
    for title, findings in _sections(report, accept):
        parts += f"### {title}", _folded(list(map(_finding_line, findings)))
    if verdict == "needs_person":
        parts.append(_HOW_TO_ACCEPT)
    lines = [f"- {_inline(_about(work))}" for work in report.features]
    lines += [f"- {_inline(edit)}" for edit in report.backlog_edits]
    if lines:
        parts += "### Features", _folded(lines, 2 * _SHOWN)
    if report.runs is None:
        parts.append("No tests were run: that takes `--run`.")
    seen = _seen_in_runs(report)
    if seen:
        parts += "### Test runs", _folded([f"- {_inline(line)}" for line in seen])
    proof = report.proof
    if proof and proof.findings and not proof.blocks:
        parts += f"### {_ONLY_REPORTED}", _folded(list(map(_finding_line, proof.findings)))
    if proof and proof.unnoticed:
        lines = [f"- {_inline(fault.place_and_fault)}" for fault in proof.unnoticed]
        parts += f"### {_UNNOTICED}", _folded(lines)
    return "\n\n".join(parts) + "\n"


def _finding_line(finding: Finding) -> str:
    said = finding.message.removesuffix(".")
    for name in finding.tests[:_SHOWN]:  # A title of several words stays in one piece.
        said = re.sub(rf"(?<!\S){re.escape(name)}(?=[,.]|$| )", r"`\g<0>`", said, count=1)
    return f"- {_inline(f'{said}. ' + (finding.fix or ''))}"


def _requirement_lines(report: ChangeReport) -> Iterator[str]:
    several = sum(bool(work.requirements) for work in report.features) > 1
    for work in report.features:
        for each in work.requirements:
            name = f"{each.id} of {work.name}" if several else each.id
            yield f"- {_MARKS[each.status][0]} {_inline(name)}{_tests_and_catch(each)}"


def _tests_and_catch(requirement: Requirement) -> str:
    cited = [_code(text.one_line(test.replace("`", ""), 120)) for test in requirement.tests]
    return f" → {text.listed(cited, 3) or 'no test'}: {_inline(requirement.verdict)}"


def _folded(lines: list[str], shown: int = _SHOWN) -> str:
    first, rest = "\n".join(lines[:shown]), lines[shown:]
    if not rest:
        return first
    hidden = rest[:_FOLDED] + (["- The rest is in `--json`."] if rest[_FOLDED:] else [])
    more = "\n".join(hidden)
    return f"{first}\n\n<details><summary>{len(rest):,} more</summary>\n\n{more}\n\n</details>"


def _inline(said: str) -> str:
    """All but plain words becomes code, the one place where no site makes links or mentions."""

    def shown(piece: re.Match[str]) -> str:
        word, end = piece[1] or piece[3], piece[2] or piece[4] or ""
        opens_list = (
            piece.start() == 0 and word.rstrip(")").isdigit() and word + end != word.strip(")")
        )
        is_prose = piece[3] and _PROSE.fullmatch(word) and not opens_list
        return (word if is_prose else _code(word)) + end

    return _PIECE.sub(shown, plain(text.one_line(said, 700)))


def _code(word: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    space = " " if "`" in word else ""
    return f"{fence}{space}{plain(word) or ' '}{space}{fence}"
