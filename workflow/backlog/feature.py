"""A feature is the JSON object as stored, so that fields which harness does not know survive."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict, TypeGuard, cast, get_args

from workspace import text

Status = Literal["pending", "spec_ready", "in_progress", "done", "blocked", "cancelled"]
STATUSES: tuple[Status, ...] = get_args(Status)
SET_ASIDE = ("pending", "spec_ready", "blocked")

PRIORITY_WORDS = {"urgent": 0, "high": 1, "normal": 2, "medium": 2, "low": 3}

# Holds the other side's values where a merge found that both sides changed one field.
CONFLICTS_KEY = "merge_conflicts"


class Feature(TypedDict, total=False):
    """The fields that harness knows. A stored feature has at least an id and a name.

    Those two are checked when it is read. A hand edit may leave anything in the others.
    """

    id: int
    name: str
    description: str
    title: str  # from arufheim-harness
    status: str
    sdd: bool
    refactor: bool  # It keeps behaviour, so its tests need not notice it.
    depends_on: list[int]
    depends_on_uids: list[str]
    uid: str  # tells features apart where two clones chose one id
    renumbered_from: int
    former_names: list[str]  # whose files may still turn up, from a merge or a rename cut short
    created_at: str
    approval: dict[str, Any]
    branch: str
    started_at: str
    resumed: int  # how often; a merge can tell from it which side's status is the later
    closed_at: str
    receipts: list[Any]
    closed_without_tests: bool
    requirements_proved: list[str]
    spec_folder: str  # where its spec lies, if not in specs/<name>
    priority: int
    ticket: str
    started_in: str  # the clone, in the `files` format
    started_from: str  # the commit
    cancelled_at: str
    tests_missing: list[dict[str, str]]
    tests_weakened: list[dict[str, str]]
    earlier: list[dict[str, Any]]  # what each close or cancelling before a reopening recorded
    merge_conflicts: list[dict[str, Any]]


def fields_of(feature: Feature) -> dict[str, Any]:
    """The same object, for code that treats all fields alike, unknown ones included."""
    return cast(dict[str, Any], feature)


def is_feature(entry: object) -> TypeGuard[Feature]:
    return type(entry) is dict and type(entry.get("id")) is int and type(entry.get("name")) is str


def is_sdd(feature: Feature) -> bool:
    """Taking the flag off a feature that has been approved does not take its gates off."""
    return bool(feature.get("sdd")) or "approval" in feature


def status_of(feature: Feature) -> str:
    return str(feature.get("status"))


def parse_priority(value: object) -> int | None:
    """From 0 to 4, also written as `P1` or as a word."""
    word = str(value).strip().lower()
    number = word.removeprefix("p")
    return int(number) if number in ("0", "1", "2", "3", "4") else PRIORITY_WORDS.get(word)


def in_order(features: Iterable[Feature]) -> list[Feature]:
    """By priority. Equals stay as they come, which from the store is oldest first."""

    def rank(feature: Feature) -> int:
        number = parse_priority(feature["priority"]) if "priority" in feature else None
        return PRIORITY_WORDS["normal"] if number is None else number

    return sorted(features, key=rank)


def closed_by_harness(feature: Feature) -> bool:
    return "receipts" in feature


def note_conflict(record: dict[str, Any], other_values: dict[str, Any]) -> None:
    noted = record.get(CONFLICTS_KEY)
    noted = noted if isinstance(noted, list) else []
    record[CONFLICTS_KEY] = noted if other_values in noted else [*noted, other_values]


def count_resume(feature: Feature, status: str) -> None:
    """Call before `status` is set. Or going away from a status and back would leave no trace."""
    restarts = status == "in_progress" and "started_at" in feature
    if feature.get("status") != status and (restarts or feature.get("status") == "blocked"):
        feature["resumed"] = times_resumed(feature) + 1


def times_resumed(feature: Mapping[str, Any]) -> int:
    count = feature.get("resumed")
    return count if type(count) is int else 0


def former_names(feature: Feature) -> list[str]:
    stored = feature.get("former_names")
    return [name for name in stored if type(name) is str] if isinstance(stored, list) else []


def label(feature: Feature) -> str:
    return f"{feature['id']}:{text.one_line(feature['name'], 150)}"


def goal(feature: Feature) -> str:
    return str(feature.get("description") or feature.get("title") or feature["name"])


def dependencies(feature: Feature) -> list[Any]:
    """Whatever a hand edit left there: a value that is no id is never done, so it bars a start."""
    stored = feature.get("depends_on") or []
    return stored if isinstance(stored, list) else [stored]


def recorded_messages(findings: object) -> list[str]:
    """Of `tests_missing` or `tests_weakened`, whatever a hand edit left there."""
    listed = findings if isinstance(findings, list) else []
    return [text.one_line(each.get("message")) for each in listed if isinstance(each, dict)]
