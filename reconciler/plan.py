"""A plan is data: what a person is told (`actions`) and what the applier does (`writes`)."""

from collections.abc import Collection, Sequence
from enum import Enum, StrEnum, auto
from typing import Literal, NamedTuple, get_args

from resources.kinds.registry import KINDS
from resources.model import Content, Fields, Key
from workspace.conditions import Condition
from workspace.errors import ContentError

ActionName = Literal["create", "update", "prune", "preserved_override", "blocked"]
ACTION_NAMES: tuple[ActionName, ...] = get_args(ActionName)


class Origin(Enum):
    """Which side moved."""

    DESIRED = auto()  # the config or harness changed, and the file is as harness left it
    ACTUAL = auto()  # the file was edited or removed


class Why(StrEnum):
    """The reason code of an action. Its value follows a subject: "managed block is out of date"."""

    PLAIN = ""  # the action says it all: what is absent is created, what is unwanted is pruned
    OUTDATED = "is out of date"
    INCOMPLETE = "is incomplete"
    SET_ANEW = "is set anew"
    CANNOT_RUN = "lost its run bit or its LF line ends"
    EDIT_UNDONE = "was edited; a backup is kept"
    TAKEN_OVER = "differs; a backup is kept"
    EDITED = "was edited here"
    EDITED_UNWANTED = "is no longer wanted, but was edited"
    MOVED = "moves to the source"
    FOUND = "is no longer wanted, but was there before harness"
    FOREIGN = "was not written by harness"


class Action(NamedTuple):
    action: ActionName
    path: str
    kind: str
    reason: str
    code: str = "scaffold.unwanted"
    origin: Origin = Origin.ACTUAL
    key: Key = ()
    line: int | None = None
    before: Fields | None = None  # our fields, for the diff
    after: Fields | None = None
    resettable: bool = False  # an override that `repair --reset` would end
    why: Why | None = None  # None where the policy table had no say
    source: str = ""  # see `Resource.source`

    @property
    def is_whole_file(self) -> bool:
        return self.kind in KINDS and not KINDS[self.kind].shares_file

    @property
    def is_self_evident(self) -> bool:
        """Whether the action and the path leave nothing for the reason to add."""
        return self.why is Why.PLAIN and self.is_whole_file

    @property
    def is_change(self) -> bool:
        return self.action in ("create", "update", "prune")


def blocked(path: str, kind: str, error: ContentError, code: str) -> Action:
    place = f"line {error.line}" if error.line else ""
    place += f", column {error.column}" if error.line and error.column else ""
    reason = f"{place}: {error.cause}" if place else error.cause
    return Action("blocked", path, kind, reason, code, line=error.line)


class Backup(Enum):
    NONE = auto()
    IN_OWN_FOLDER = auto()
    BESIDE = auto()


class Write(NamedTuple):
    """All edits of one file, folded."""

    path: str
    kind: str  # any kind in the file: it names the medium
    before: Content | None
    after: Content | None
    needs: Collection[str] = ()  # the paths that are written before it
    backup: Backup = Backup.NONE
    ends_conflict: bool = False  # git has to be told that the file is resolved


class Plan(NamedTuple):
    actions: Sequence[Action] = ()
    writes: Sequence[Write] = ()  # in order
    warnings: Sequence[Condition] = ()

    @property
    def is_blocked(self) -> bool:
        return any(action.action == "blocked" for action in self.actions)
