"""Show the pull request's check in a terminal, as Markdown, or to GitHub Actions."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from change_check.report import ChangeReport, FeatureWork, Finding, NewTests, Verdict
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
_HOW_TO_ACCEPT = "A maintainer who has looked at these lets them pass with `--accept`."
_SHOWN, _FOLDED = 8, 200  # lines of one list, before and behind the fold
_DETAIL_LINES = 30

_PIECE = re.compile(r"(?<!\S)`([^`]+)`([.,:;]?)(?!\S)|(\S+?)([.,:;]?)(?!\S)")
_PROSE = re.compile(r"\(?(?!GH-)[^\W_]+(?:['’:-][^\W_]+)*\)?")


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
    for line in (*report.backlog_edits, *_seen_in_runs(report)):
        say(("  · ", "dim"), text.one_line(line))
    show_conditions(warnings)
    for title, findings in _sections(report, accept):
        say((title, "bold"))
        show_conditions(list(map(_condition, findings)))
    _show_verdict(report, accept)


def show_github(report: ChangeReport, accept: bool, warnings: list[Condition], root: Path) -> None:
    findings = [each for _, section in _sections(report, accept) for each in section]
    show_annotations([*map(_condition, findings), *warnings], root)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(markdown(report, accept))
    _show_verdict(report, accept)


def _show_verdict(report: ChangeReport, accept: bool) -> None:
    verdict = report.verdict(accept)
    say("verify ", _VERDICTS[verdict], f": {remark(report)}")
    if verdict == "needs_person":
        say((_HOW_TO_ACCEPT, "dim"))


def _sections(report: ChangeReport, accept: bool) -> Iterator[tuple[str, list[Finding]]]:
    if fails := report.of_kind("fails"):
        yield "Fails", fails
    if looks := report.of_kind("needs_person"):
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
    new_tests = report.runs.new_tests
    return [*report.runs.passed, *([_NEW_TESTS[new_tests]] if new_tests else [])]


def markdown(report: ChangeReport, accept: bool) -> str:
    """The reviewer's summary. What does not fit on a screen is folded away."""
    verdict = report.verdict(accept)
    parts = [f"## harness: {_VERDICTS[verdict][0]}", f"{_inline(remark(report))}."]
    for title, findings in _sections(report, accept):
        parts += f"### {title}", _folded(list(map(_finding_line, findings)))
    if verdict == "needs_person":
        parts.append(_HOW_TO_ACCEPT)
    lines = [line for work in report.features for line in _feature_lines(work)]
    lines += [f"- {_inline(edit)}" for edit in report.backlog_edits]
    if lines:
        parts += "### Features", _folded(lines, 2 * _SHOWN)
    if report.runs is None:
        parts.append("No tests were run: that takes `--run`.")
    elif seen := _seen_in_runs(report):
        parts += "### Test runs", _folded([f"- {_inline(line)}" for line in seen])
    return "\n\n".join(parts) + "\n"


def _finding_line(finding: Finding) -> str:
    said = finding.message.removesuffix(".")
    for name in finding.tests[:_SHOWN]:  # A title of several words stays in one piece.
        said = re.sub(rf"(?<!\S){re.escape(name)}(?=[,.]|$| )", r"`\g<0>`", said, count=1)
    return f"- {_inline(f'{said}. ' + (finding.fix or ''))}"


def _feature_lines(work: FeatureWork) -> Iterator[str]:
    yield f"- {_inline(_about(work))}"
    for each in work.requirements:
        cited = (_code(text.one_line(test.replace("`", ""), 120)) for test in each.tests)
        yield f"  - {_inline(each.id)} → {text.listed(cited, 3) or 'no test'}"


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
