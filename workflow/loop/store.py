"""Loop files: `.harness/metrics/loops/<id>_<slug>.json`."""

from bisect import bisect_left
from functools import cached_property
from pathlib import Path
from typing import Any

from workflow.backlog import names
from workflow.backlog.feature import Feature, goal
from workflow.backlog.ids import LOOP_FILE_NAME
from workflow.backlog.store import AdvisedError, Backlog
from workflow.loop import reducer
from workflow.loop.reducer import Budgets
from workspace import clock, files, json_text, text
from workspace.errors import ContentError
from workspace.repo import Repo


def configured_budgets(repo: Repo) -> Budgets:
    policy = repo.config().loop_policy
    return Budgets(*(getattr(policy, field) for field in Budgets._fields))


class Loop:
    """The stored document. Of its fields, only the budgets and the events decide the state."""

    def __init__(self, path: Path, document: Any) -> None:
        if not isinstance(document, dict) or not isinstance(document.get("events"), list):
            raise ContentError('should be an object with a list under "events"')
        self.path = path
        self.document: dict[str, Any] = document
        self.events: list[Any] = document["events"]
        stored = self._section("budgets")
        usable = {
            field: stored[field]
            for field, default in Budgets._field_defaults.items()
            if type(stored.get(field)) is type(default)
        }
        self.budgets = Budgets(**usable)
        self.state = reducer.replay(self.budgets, self.events)

    def _section(self, key: str) -> dict[str, Any]:
        section = self.document.get(key)
        return section if isinstance(section, dict) else {}

    def add(self, phase: str, actor: str, outcome: str, summary: str, **details: str) -> None:
        event = {"timestamp": clock.timestamp(), "phase": phase, "actor": actor}
        event |= {"outcome": outcome, "summary": summary, **details}
        self.events.append(event)
        self.state = reducer.step(self.state, self.budgets, event)

    def adopt(self, budgets: Budgets) -> None:
        """Take new budgets, unless they would change what has already happened."""
        if reducer.replay(budgets, self.events) == self.state:
            self.budgets = budgets

    def as_json(self) -> dict[str, Any]:
        state = self.state
        ending = {"status": state.status, "reason": state.end_reason, "at": state.ended_at}
        left = reducer.remaining(state, self.budgets)
        derived = {
            "phase": state.phase,
            "attempt_index": state.attempt_index,
            "review_round": state.review_round,
            "next_actor": state.next_actor,
            "termination": {
                key: value
                for key, value in (self._section("termination") | ending).items()
                if value is not None
            },
            "budgets": self._section("budgets")
            | self.budgets._asdict()
            | {f"remaining_{name}": count for name, count in left.items()},
            "last_outcome": state.last_outcome,
            "last_error_signature": state.last_error_signature,
            "last_strategy_delta": state.last_strategy_delta,
            "no_progress_streak": state.no_progress_streak,
            "repeated_failure_streak": state.repeated_failure_streak,
        }
        kept = {k: v for k, v in self.document.items() if k not in ("blocked_reason", "events")}
        blocked = {"blocked_reason": state.blocked_reason} if state.blocked_reason else {}
        return kept | derived | blocked | {"events": self.events}

    def summary(self) -> dict[str, Any]:
        state, left = self.state, reducer.remaining(self.state, self.budgets)
        has_room = left["attempts"] > 0 and left["no_progress_rounds"] > 0
        reason = state.blocked_reason
        return {
            "feature_id": self.document.get("feature_id"),
            "phase": state.phase,
            "attempt_index": state.attempt_index,
            "review_round": state.review_round,
            "next_actor": state.next_actor,
            "last_outcome": state.last_outcome and text.clip(state.last_outcome, 100),
            "can_retry": state.status == "open" and has_room,
            "budget_remaining": left,
            **({"blocked_reason": text.clip(reason, 300)} if reason else {}),
        }


class Loops:
    """The loop files of a repo, listed once."""

    def __init__(self, backlog: Backlog) -> None:
        self._backlog = backlog
        self._folder = backlog.places.loops

    @cached_property
    def _names(self) -> list[str]:
        return files.list_names(self._folder)

    def _under_id(self, feature_id: int) -> list[str]:
        # The backtick is the character after the underscore.
        first, last = (bisect_left(self._names, f"{feature_id}{mark}") for mark in "_`")
        return list(filter(LOOP_FILE_NAME.fullmatch, self._names[first:last]))

    def find(self, feature: Feature) -> Loop | None:
        """Raises `FileError` where a file under this id is broken."""
        usual = self._folder / f"{_stem(feature)}.json"
        if "uid" in feature and files.exists(usual):  # This spares a listing of all loops.
            loop = _read(usual)
            if loop.document.get("feature_uid") == feature["uid"]:
                return loop
        unnamed = None
        for name in self._under_id(feature["id"]):
            loop = _read(self._folder / name)
            uid = loop.document.get("feature_uid")
            if uid and "uid" in feature:
                if uid == feature["uid"]:
                    return loop
            elif loop.document.get("feature_name") == feature["name"]:
                return loop
            elif len(self._backlog.with_id(feature["id"])) < 2:
                unnamed = unnamed or loop
        return unnamed or self._under_former_id(feature)

    def _under_former_id(self, feature: Feature) -> Loop | None:
        """A branch may have started the loop before it learned of the renumbering."""
        former = feature.get("renumbered_from")
        if "uid" not in feature or type(former) is not int:
            return None
        for name in self._under_id(former):
            loop = _read(self._folder / name)
            if loop.document.get("feature_uid") == feature["uid"]:
                loop.document["feature_id"] = feature["id"]
                return loop
        return None

    def find_or_start(self, feature: Feature) -> Loop:
        loop = self.find(feature)
        if loop:
            return loop
        budgets = configured_budgets(self._backlog.repo)._asdict()
        document = {"version": 1, **_owner(feature), "loop_kind": "plan_execute_verify"}
        return Loop(self.free_path(feature), document | {"budgets": budgets, "events": []})

    def free_path(self, feature: Feature) -> Path:
        stem = _stem(feature)
        path, number = self._folder / f"{stem}.json", 1
        while files.exists(path):
            number += 1
            path = self._folder / f"{stem}_{number}.json"
        return path

    def save(self, loop: Loop, feature: Feature) -> None:
        """The file follows a change of the feature's name or id."""
        places = self._backlog.places
        renamed = names.slug(str(loop.document.get("feature_name"))) != names.slug(feature["name"])
        loop.document |= _owner(feature)
        places.write(loop.path, json_text.pretty(loop.as_json()))
        if renamed or not loop.path.name.startswith(f"{feature['id']}_"):
            target = self.free_path(feature)
            files.replace(loop.path, places.inside(target))
            loop.path = target


def _stem(feature: Feature) -> str:
    return f"{feature['id']}_{names.slug(feature['name'])}"


def _owner(feature: Feature) -> dict[str, Any]:
    return {
        "feature_id": feature["id"],
        **({"feature_uid": feature["uid"]} if "uid" in feature else {}),
        "feature_name": feature["name"],
        "feature_slug": names.slug(feature["name"]),
        "goal_summary": goal(feature),
    }


def _read(path: Path) -> Loop:
    try:
        return Loop(path, json_text.read_json(path))
    except ContentError as error:
        raise AdvisedError(error.in_file(path)) from error
