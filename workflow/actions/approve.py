"""A person's yes, to a spec or to a new loop budget. It covers exactly what was asked."""

import getpass
from typing import Literal, NamedTuple

from workflow.actions.close import transaction
from workflow.backlog.feature import Feature, is_sdd, label, status_of
from workflow.backlog.lookup import Reference, id_of
from workflow.backlog.store import Backlog, read_backlog
from workflow.gates.approval import Approvals
from workflow.gates.rules import has_approval
from workflow.gates.spec import Spec, spec_of
from workflow.loop import status_events
from workflow.loop.reducer import BUDGET_STOPS
from workflow.loop.store import Loop, Loops, configured_budgets
from workflow.progress import head
from workspace import clock, git, text
from workspace.errors import HarnessError
from workspace.repo import Repo

Channel = Literal["terminal", "dashboard", "elicitation"]

_FILES_IN_FULL = 8  # More files share the room that these would have.
_QUESTIONS_SHOWN = 20


class ApprovalRequest(NamedTuple):
    """What waits for a person: a spec, a spent budget, or both."""

    feature: Feature
    spec: Spec | None
    spent_loop: Loop | None

    @property
    def digest(self) -> str:
        """Hand this to `approve`, as proof of what the person saw."""
        budget = f"+budget:{len(self.spent_loop.events)}" if self.spent_loop else ""
        return (self.spec.digest if self.spec else "") + budget

    @property
    def question(self) -> str:
        waiting = {"the spec": self.spec, "a new loop budget": self.spent_loop}
        asked = [what for what, waits in waiting.items() if waits]
        return f"Approve {' and '.join(asked)} for feature {label(self.feature)}?"

    @property
    def open_questions(self) -> str:
        """What the spec's writer could not settle. Empty where there is nothing."""
        asked = self.spec.open_questions if self.spec else []
        lines = [f"- {question}" for question in asked[:_QUESTIONS_SHOWN]]
        if asked[_QUESTIONS_SHOWN:]:
            lines.append(f"- and {len(asked) - _QUESTIONS_SHOWN} more")
        advice = "Answer them in the spec first. If you approve it as it is, the agent will guess."
        return "\n".join(["== Open questions", *lines, advice]) if asked else ""

    def details(self, limit: int | None = None) -> str:
        """Plain text to show with the question. Past `limit`, a file is cut and says so."""
        parts = []
        if limit is not None and self.spec:
            limit = min(limit, limit * _FILES_IN_FULL // max(1, len(self.spec.texts)))
        for name, content in self.spec.texts.items() if self.spec else ():
            shown = content.strip()
            if limit is not None and len(shown) > limit:
                shown = f"{shown[:limit]}\n[cut here: open the file to read the rest]"
            parts.append(f"== {self.spec and self.spec.folder}/{name}\n{shown}")
        if self.spent_loop:
            state = self.spent_loop.state
            parts.append(
                f"== The loop stopped in attempt {state.attempt_index}\n"
                f"{BUDGET_STOPS[state.spent_budget or '']}.\n"
                f"Last error: {text.one_line(state.last_error_signature or 'none')}\n"
                f"Last strategy: {text.one_line(state.last_strategy_delta or 'none')}"
            )
        # Where they are read: a terminal shows the end of a text, and a client's prompt its start.
        parts.insert(len(parts) if limit is None else 0, self.open_questions)
        return "\n\n".join(filter(None, parts))


def waiting_request(repo: Repo, feature_id: Reference) -> ApprovalRequest | None:
    """None where nothing waits. Raises where the spec is too incomplete to be approved."""
    backlog = read_backlog(repo)
    return _request(backlog, backlog.get_open(id_of(backlog, feature_id)))


def _request(backlog: Backlog, feature: Feature) -> ApprovalRequest | None:
    if status_of(feature) == "cancelled":
        return None
    loop = Loops(backlog).find(feature)
    spent = loop if loop and loop.state.spent_budget else None
    spec = spec_of(backlog.places, feature) if is_sdd(feature) else None
    approvals = Approvals(backlog.repo)
    lacking = approvals.of(feature, spec).problem if spec else None
    problems = spec.problems() if spec and lacking else None
    if problems:
        raise HarnessError("\n- ".join([f"The spec of {label(feature)} is incomplete:", *problems]))
    if lacking and approvals.mode == "merged":
        if not spent:
            raise HarnessError(
                f"Here the team's review approves a spec (gates.approval). {lacking}"
            )
        lacking = None
    return ApprovalRequest(feature, spec if lacking else None, spent) if lacking or spent else None


def approve(repo: Repo, feature_id: Reference, digest: str, via: Channel) -> Feature:
    """Record the yes to the `ApprovalRequest` that had this digest. Call it only for a person."""
    person = _person(repo)
    with transaction(repo) as backlog:
        feature = backlog.get_open(id_of(backlog, feature_id))
        request = _request(backlog, feature)
        if (
            request is None
            and has_approval(feature)
            and feature["approval"]["spec_digest"] == digest
        ):
            return feature  # Someone else has just approved the same spec.
        if request is None or request.digest != digest:
            raise HarnessError(
                f"The spec or loop of {label(feature)} changed after it was shown, so nothing was "
                f"approved. A person must read it again: `harness approve {feature['id']}`."
            )
        loop = request.spent_loop
        if loop:
            status_events.grant_budget(loop, configured_budgets(repo), person)
            if feature.get("status") == "in_progress":
                status_events.resume(loop)
            Loops(backlog).save(loop, feature)
        if request.spec:
            given = {"by": person, "at": clock.timestamp(), "via": via}
            feature["approval"] = given | {"spec_digest": request.spec.digest}
            if feature.get("status") == "pending":
                feature["status"] = "spec_ready"
            backlog.put(feature)
        if loop:
            head.write_head(backlog, feature, loop)
        return feature


def _person(repo: Repo) -> str:
    named = git.setting(repo.root, "user.name")
    try:
        return named or getpass.getuser()
    except (OSError, KeyError):  # a container's user may have no name
        return "unknown"
