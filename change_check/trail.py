"""What a change did to the backlog, and whether each close that it claims was earned."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from change_check.base import Change
from change_check.report import FeatureWork, Finding, FindingKind, Requirement
from testing.citations import missing_tests
from testing.paths import matcher
from testing.reports import Report
from workflow.backlog.feature import Feature, dependencies, fields_of, is_sdd, label, status_of
from workflow.backlog.lookup import labels_of
from workflow.backlog.store import Backlog, how_to_mend
from workflow.gates.approval import Approvals
from workflow.gates.edits import source_of
from workflow.gates.evidence import evidence_of
from workflow.gates.receipts import closed_receipt_problems
from workflow.gates.source import source_pattern
from workflow.gates.spec import Spec, spec_folder, spec_of
from workflow.gates.tree import state_paths
from workspace import text
from workspace.errors import FileError

_PROOF = ("closed_at", "receipts", "closed_without_tests", "approval", "requirements_proved")
_CLOSE_AGAIN = "Reopen it, run `harness test`, and close it with harness_update."


def read_trail(
    change: Change, managed: Sequence[str], reported: Report | None
) -> tuple[list[FeatureWork], list[str], list[Finding]]:
    """The features that the change started or closed, its other edits of them, and the findings."""
    now = before = Backlog(change.repo)
    state = state_paths(now.places)
    if any(f"{path}/".startswith(state) for path in change.diff.paths):
        before = Backlog(change.repo, revision=change.merge_base)
    if now.error:
        return [], [], [_unreadable(change, now.error)]
    trail = _Trail(change, before, now, reported)
    if before.error:
        cause = change.repo.describe(before.error)
        message = f"Could not tell what became of the features of {change.ref}. There, {cause}"
        return [], [], [Finding("needs_person", "trail.base_unreadable", message)]
    trail.follow()
    unclaimed = _unclaimed_source(change, now, managed, trail.work)
    return trail.work, trail.edits, [*trail.findings, *unclaimed]


def _unreadable(change: Change, error: FileError) -> Finding:
    message, path = change.repo.describe(error), change.repo.display(Path(error.path))
    return Finding("fails", "trail.unreadable", message, path, error.line, fix=how_to_mend(error))


def _unclaimed_source(
    change: Change, backlog: Backlog, managed: Sequence[str], work: list[FeatureWork]
) -> Iterator[Finding]:
    if work or not change.rules.gates.require_feature:
        return
    is_source = matcher(source_of(backlog, source_pattern(change.rules, managed)))
    source = list(filter(is_source, change.diff.paths))
    if source:
        yield Finding(
            "fails",
            "trail.no_feature",
            f"{text.listed(source, 3)} changed, but this branch started or closed no feature, "
            "which gates.requireFeature asks for",
            source[0],
            fix="Add a feature with `harness feature add NAME`, start it, and commit .harness/.",
        )


def _successors(before: list[Feature], now: list[Feature]) -> dict[int, Feature]:
    """From the `id()` of each feature now to what it was. Ids and names may both change."""
    found: dict[int, Feature] = {}
    for keys in (("uid",), ("id", "name"), ("name",), ("id",)):
        waiting = {
            repr([fields_of(each).get(key) for key in keys]): each
            for each in before
            if ("uid" in each) == ("uid" in keys)  # Only older tools' features lack a uid.
        }
        for feature in now:
            sign = repr([fields_of(feature).get(key) for key in keys])
            if id(feature) not in found and sign in waiting:
                found[id(feature)] = waiting.pop(sign)
        taken = set(map(id, found.values()))
        before = [each for each in before if id(each) not in taken]
    return found


def _is_done(feature: Feature | None) -> bool:
    return feature is not None and feature.get("status") == "done"


class _Trail:
    def __init__(
        self, change: Change, before: Backlog, now: Backlog, reported: Report | None
    ) -> None:
        self.work: list[FeatureWork] = []
        self.edits: list[str] = []
        self.findings: list[Finding] = []
        self._change, self._before, self._now, self._reported = change, before, now, reported
        self._approvals = Approvals(change.repo, mode=change.rules.gates.approval, base=change.tip)
        self._touched = set(change.diff.paths)
        for path in change.diff.paths:
            folder = path.rpartition("/")[0]
            while folder and folder not in self._touched:
                self._touched.add(folder)
                folder = folder.rpartition("/")[0]

    def follow(self) -> None:
        old_features, features = self._before.everything, self._now.everything
        was = _successors(old_features, features)
        kept = set(map(id, was.values()))
        broken = {flaw.path: flaw.error for flaw in self._now.flaws if flaw.error}
        self.findings += [_unreadable(self._change, error) for error in broken.values()]
        for old in old_features:
            if id(old) not in kept and self._before.path_of(old) not in broken:
                path = self._change.repo.display(self._before.path_of(old))
                self._note("needs_person", "feature_vanished", old, "has vanished", path=path)
        closes = [each for each in features if self._was_closed_here(was.get(id(each)), each)]
        last = max(closes, key=lambda each: str(each.get("closed_at")), default=None)
        for feature in features:
            earlier = was.get(id(feature))
            if earlier:
                self.edits += self._edits(earlier, feature)
            try:
                closed = any(feature is each for each in closes)
                self._judge(was.get(id(feature)), feature, closed, feature is last)
            except FileError as error:
                cause = self._change.repo.describe(error)
                self._note("fails", "unreadable", feature, f"cannot be checked: {cause}")

    def _edits(self, old: Feature, feature: Feature) -> Iterator[str]:
        """The steps that pass no gate, by which work could get round one."""
        before, now = status_of(old), status_of(feature)
        if now == "cancelled" != before:
            yield f"Cancelled {label(feature)}{', which needed a spec' * is_sdd(old)}"
        elif before in ("done", "cancelled") and now != before:
            yield f"Reopened {label(feature)}, which was {before}"
        dropped = [each for each in dependencies(old) if each not in dependencies(feature)]
        unfinished = self._now.waits_for({"depends_on": dropped})
        if unfinished:
            named = text.listed(labels_of(self._now, unfinished))
            yield f"Took the unfinished {named} off the dependencies of {label(feature)}"

    def _was_closed_here(self, old: Feature | None, feature: Feature) -> bool:
        """An edit to the proof of an older close makes it this change's to answer for."""
        if not _is_done(feature):
            return False
        if old is None:  # A first backlog may bring along what another tool closed.
            return "uid" in feature or self._before.exists
        edited = any(fields_of(old).get(key) != fields_of(feature).get(key) for key in _PROOF)
        return edited or not _is_done(old)

    def _judge(self, old: Feature | None, feature: Feature, closed: bool, last: bool) -> None:
        had_spec = old is not None and is_sdd(old)
        if old and had_spec and not (feature.get("sdd") if old.get("sdd") else is_sdd(feature)):
            self._note("needs_person", "sdd_removed", feature, "no longer needs a spec (`sdd`)")
        if old and had_spec and _is_done(old):
            self._old_close(old, feature, closed)
        if closed:
            self._receipts(feature, last)
        elif not _was_started_here(old, feature):
            under_way = feature.get("status") == "in_progress" and is_sdd(feature)
            if under_way and spec_folder(self._now.places, feature) in self._touched:
                self._approver(feature, spec_of(self._now.places, feature))
            return
        if not is_sdd(feature):
            self.work.append(FeatureWork(feature["id"], feature["name"], closed))
            return
        spec = spec_of(self._now.places, feature)
        by, via = self._approver(feature, spec)
        requirements = self._evidence(feature, spec, spec.requirements) if closed else ()
        about = (spec.folder, by, via, requirements)
        self.work.append(FeatureWork(feature["id"], feature["name"], closed, *about))

    def _old_close(self, old: Feature, feature: Feature, closed_again: bool) -> None:
        places = self._now.places
        folders = {spec_folder(places, each) for each in (old, feature)}
        if len(folders) > 1 or folders & self._touched:
            spec = spec_of(places, feature)
            if spec.digest != spec_of(places, old, self._change.merge_base).digest:
                said = f"was closed, and its spec in {spec.folder}/ has been rewritten"
                self._note("needs_person", "spec_rewritten", feature, said, path=spec.folder)
        evidence = self._change.repo.display(places.progress_file("impl", feature["name"]))
        rewritten = evidence in self._touched and evidence not in self._change.diff.added
        if rewritten and _is_done(feature) and not closed_again:
            spec = spec_of(places, feature)
            proved = feature.get("requirements_proved")
            names = list(map(str, proved)) if isinstance(proved, list) else spec.requirements
            self._evidence(feature, spec, names)

    def _receipts(self, feature: Feature, last: bool) -> None:
        """Only the last close can answer for every suite that the change touched."""
        change = self._change
        paths = [p for p in change.diff.paths if not p.startswith(".harness/")] if last else []
        problems = closed_receipt_problems(feature, change.rules.testing, paths)
        if not problems:
            return
        now = change.config_now
        if now and not closed_receipt_problems(feature, now.testing, paths):
            said = f"was closed under other testing commands than the base's, and {problems[0]}"
            self._note("needs_person", "receipts", feature, said)
        else:
            said = f"is closed, but {', and '.join(problems)}"
            self._note("fails", "receipts", feature, said, fix=_CLOSE_AGAIN)

    def _approver(self, feature: Feature, spec: Spec) -> tuple[str | None, str | None]:
        change, approval = self._change, self._approvals.of(feature, spec)
        merged = self._approvals.mode == "merged"
        if approval.state == "valid":
            via = approval.record.get("via")
            return change.ref if merged else str(approval.record["by"]), via and str(via)
        if merged:
            said = f"has a spec that does not stand, ready and as it is now, on {change.ref}"
            fix = "Merge the spec first, in a pull request of its own."
        else:
            lack = (
                "changed after it was approved" if approval.state == "void" else "is not approved"
            )
            said, fix = (
                f"has a spec that {lack}",
                f"A person runs `harness approve {feature['id']}`.",
            )
        self._note("fails", "approval", feature, said, fix=fix)
        return None, None

    def _evidence(self, feature: Feature, spec: Spec, names: list[str]) -> tuple[Requirement, ...]:
        evidence = evidence_of(self._now.places, feature, names, spec)
        missing = missing_tests(self._change.repo, evidence.tests, self._reported)
        problems = [*evidence.problems(), *(each.message for each in missing)]
        if problems:
            said = f"has evidence that does not hold. {text.clip(' '.join(problems), 600)}"
            self._note("fails", "evidence", feature, said, path=evidence.impl_path)
        return tuple(Requirement(name, tuple(evidence.tests.get(name, ()))) for name in names)

    def _note(
        self,
        kind: FindingKind,
        code: str,
        feature: Feature,
        said: str,
        *,
        path: str | None = None,
        fix: str | None = None,
    ) -> None:
        path = path or self._change.repo.display(self._now.path_of(feature))
        message = f"Feature {label(feature)} {said}"
        finding = Finding(kind, f"trail.{code}", message, path, fix=fix, feature=feature["id"])
        self.findings.append(finding)


def _was_started_here(old: Feature | None, feature: Feature) -> bool:
    """Or taken over from another branch, or started and then blocked."""
    old = old or {}
    if feature.get("status") == "in_progress":
        return old.get("status") != "in_progress" or old.get("branch") != feature.get("branch")
    return status_of(feature) == "blocked" and feature.get("started_at") != old.get("started_at")
