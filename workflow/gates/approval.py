"""Whether a spec is approved: by a person here, or by standing on the default branch."""

from functools import cached_property
from typing import Any, Literal, NamedTuple

from workflow.backlog.feature import Feature, is_sdd, status_of
from workflow.backlog.format import identity
from workflow.backlog.store import Backlog
from workflow.gates.rules import ApprovalState, approval_problems, approval_state
from workflow.gates.spec import Spec, spec_of
from workspace import clock, git, text
from workspace.repo import Repo

Mode = Literal["local", "merged"]


class Approval(NamedTuple):
    state: ApprovalState
    record: dict[str, Any]  # by, at, via and spec_digest; empty where none was given
    problem: str | None = None  # with the way to clear it


class Approvals:
    """Made for one operation. `mode` defaults to the config's, `base` to the default branch."""

    def __init__(self, repo: Repo, *, mode: Mode | None = None, base: str | None = None) -> None:
        self._repo, self._mode, self._base = repo, mode, base

    @cached_property
    def mode(self) -> Mode:
        return self._mode or self._repo.config().gates.approval

    @cached_property
    def base(self) -> str | None:
        return self._base or git.default_branch(self._repo.root)

    @cached_property
    def _at_base(self) -> Backlog:
        return Backlog(self._repo, revision=self.base)

    def of(self, feature: Feature, spec: Spec) -> Approval:
        if self.mode == "merged":
            return self._merged(feature, spec)
        state = approval_state(feature, spec)
        record = {} if state == "missing" else feature["approval"]
        return Approval(state, record, next(iter(approval_problems(feature, spec)), None))

    def _merged(self, feature: Feature, spec: Spec) -> Approval:
        if self.base is None:
            problem = (
                'gates.approval is "merged", but this clone has no default branch of a remote. '
                "Run `git fetch origin`, then `git remote set-head origin --auto`."
            )
            return Approval("missing", {}, problem)
        base = text.one_line(self.base.removeprefix("refs/remotes/"))
        how = "Stop and ask a person to review and merge it as spec_ready; then `git fetch`."
        merged = self._merged_twin(feature)
        if merged is None:
            return Approval("missing", {}, f"The spec in {spec.folder}/ is not on {base}. {how}")
        digest = spec_of(self._at_base.places, merged, self.base).digest
        record = {"by": base, "at": clock.timestamp(), "via": "merged", "spec_digest": digest}
        stored = feature.get("approval")
        if isinstance(stored, dict) and stored == record | {"at": stored.get("at")}:
            record = stored
        if digest == spec.digest:
            return Approval("valid", record)
        return Approval("void", record, f"The spec in {spec.folder}/ differs from {base}'s. {how}")

    def _merged_twin(self, feature: Feature) -> Feature | None:
        """The same feature at the base, if it is spec_ready or later there."""
        for twin in (*self._at_base.with_id(feature["id"]), *self._at_base.named(feature["name"])):
            status = status_of(twin)
            later = status in ("spec_ready", "in_progress", "done") or (
                status == "blocked" and "started_at" in twin
            )
            if later and is_sdd(twin) and identity(twin) == identity(feature):
                return twin
        return None


def approval_of(
    repo: Repo, feature: Feature, spec: Spec, *, mode: Mode | None = None, base: str | None = None
) -> Approval:
    return Approvals(repo, mode=mode, base=base).of(feature, spec)
