"""From the stored results to the tables of the docs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any, NamedTuple

from benchmarks.proof.corpus import PROJECTS, Project
from benchmarks.proof.twins import TWINS


class Result(NamedTuple):
    project: Project
    commit: str
    variant: str  # `real`, a twin, `mutmut`, or `longer`: the real commit with more time
    seen: dict[str, Any]  # empty where the twin could not be made

    @property
    def counts(self) -> bool:
        """A twin whose own tests fail is stopped without the proof, so it is left out."""
        return bool(self.seen) and all(each["kind"] != "fails" for each in self.seen["findings"])

    @property
    def blocking(self) -> set[str]:
        return {each["code"] for each in self.seen["findings"] if each["code"].startswith("proof.")}


def ran_out(proof: dict[str, Any]) -> bool:
    """The proof stops a little early, to keep time for its last control."""
    return bool(proof["seconds"] > 0.8 * proof["budget_seconds"])


def tables(results: Sequence[Result]) -> Iterator[str]:
    judged = [each for each in results if each.variant in ("real", *TWINS)]
    counted = [each for each in judged if each.counts]
    yield f"| Repo | Real commits stopped | {' | '.join(map(str.title, TWINS))} | All twins |"
    yield "|---" * 6 + "|"
    for tuned_on, label in ((True, "**Tuned on**"), (False, "**Held out**")):
        for project in (each for each in PROJECTS if each.tuned_on == tuned_on):
            own = [each for each in counted if each.project == project]
            yield _row(f"{project.name} ({project.language})", own)
        yield _row(label, [each for each in counted if each.project.tuned_on == tuned_on])
    yield _row("**All**", counted)
    unmade = sum(not each.seen for each in judged)
    yield f"\nLeft out: {unmade} twins not made, {len(judged) - len(counted) - unmade} that fail.\n"
    real = [each for each in counted if each.variant == "real"]
    for code, count in Counter(code for each in real for code in each.blocking).most_common():
        yield f"{code} stops {count} real commits"
    yield from _stricter(real)
    yield from _under_load(real, [each for each in results if each.variant == "longer"])
    yield from _costs(real, {each.commit: each for each in results if each.variant == "mutmut"})
    yield f"All the runs took {sum(each.seen.get('seconds') or 0 for each in results):.0f} s"


def surprises(results: Sequence[Result]) -> Iterator[str]:
    """The real commits that were stopped, and the twins that were not."""
    for each in results:
        if each.variant != "mutmut" and each.counts:
            about = f"{each.project.name} {each.commit[:10]} {each.variant}"
            if each.variant not in TWINS:
                found = (f for f in each.seen["findings"] if f["code"] in each.blocking)
                yield from (f"{about}: {finding['message']}" for finding in found)
            elif not each.blocking:
                yield f"{about}: not stopped"


def _row(label: str, results: list[Result]) -> str:
    groups = [[each for each in results if each.variant == name] for name in ("real", *TWINS)]
    groups.append([each for each in results if each.variant != "real"])
    return f"| {label} | {' | '.join(map(_share, groups))} |"


def _share(results: list[Result]) -> str:
    stopped = sum(bool(each.blocking) for each in results)
    return f"{stopped} of {len(results)} ({stopped / max(len(results), 1):.0%})"


def _stricter(real: list[Result]) -> Iterator[str]:
    """What two rules that only report would stop."""
    proofs = [each.seen["proof"] for each in real if each.seen["proof"]]
    passing = sum(each["without_change"] == "passes" for each in proofs)
    missed = sum(any(f["outcome"] == "unnoticed" for f in each["functions"]) for each in proofs)
    yield f"No test fails without the change in {passing} real commits"
    yield f"No fault is noticed in some changed function in {missed} real commits"


def _under_load(real: list[Result], longer: list[Result]) -> Iterator[str]:
    if not real:
        return
    loads = [each.seen["load"] for each in real]
    yield f"Load average: median {median(loads):.0f}, from {min(loads):.0f} to {max(loads):.0f}"
    short = sum(bool(each.seen["proof"] and ran_out(each.seen["proof"])) for each in real)
    stopped = {each.commit for each in real if each.blocking}
    again = [each for each in longer if each.seen]
    changed = sum(bool(each.blocking) != (each.commit in stopped) for each in again)
    yield f"The time ran out on {short} real commits. With more, {changed} of {len(again)} changed"


def _costs(real: list[Result], mutmut: dict[str, Result]) -> Iterator[str]:
    proofs = {each.commit: each.seen["proof"] for each in real if each.seen["proof"]}
    compared = [c for c in proofs if c in mutmut and mutmut[c].seen["seconds"]]
    rows = {
        "The proof, all commits": list(proofs.values()),
        "The proof, those in which mutmut tried a mutant": [proofs[each] for each in compared],
        "mutmut, the same commits": [mutmut[each].seen for each in compared],
    }
    yield "\n| Time, in runs of the tests | Commits | Median | Most |\n|---|---|---|---|"
    for label, timed in rows.items():
        ratios = [each["seconds"] / each["test_seconds"] for each in timed]
        if ratios:
            yield f"| {label} | {len(ratios)} | {median(ratios):.0f} | {max(ratios):.0f} |"
    yield ""
