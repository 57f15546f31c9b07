"""What the checks look at, and how they word a failure."""

from pathlib import Path

from workflow.backlog.feature import Feature, label
from workflow.backlog.store import AdvisedError, Backlog, how_to_mend
from workspace.conditions import Condition
from workspace.errors import FileError

REPAIR = "harness repair"


class Subject:
    def __init__(self, backlog: Backlog, inherited_through_id: int) -> None:
        self.backlog = backlog
        self.places = backlog.places
        self._inherited_through_id = inherited_through_id
        self.backlog_path = backlog.repo.display(backlog.path)
        self.history_path = backlog.repo.display(backlog.history_path)

    def path_of(self, feature: Feature) -> str:
        return self.backlog.repo.display(self.backlog.path_of(feature))

    def is_inherited(self, feature: Feature) -> bool:
        """From before harness took the repo over. Only harness gives a feature a uid."""
        first_id = feature.get("renumbered_from", feature["id"])
        old = isinstance(first_id, int) and first_id <= self._inherited_through_id
        return old and "uid" not in feature

    def fault(
        self,
        code: str,
        feature: Feature,
        message: str,
        hint: str | None = None,
        *,
        command: str | None = None,
        path: str | None = None,
        mild: bool | None = None,
    ) -> Condition:
        """A warning where `mild`, which by default means that the feature is inherited."""
        mild = self.is_inherited(feature) if mild is None else mild
        about, path = f"Feature {label(feature)} {message}", path or self.path_of(feature)
        return Condition(
            code, "warn" if mild else "error", about, command, hint, path, feature=feature["id"]
        )

    def broken(self, code: str, error: FileError, mild: bool = False) -> Condition:
        path = self.backlog.repo.display(Path(error.path))
        hint = how_to_mend(error)
        cause = (error.plain if isinstance(error, AdvisedError) else error).cause
        message = str(FileError(path, cause, error.line, error.column))
        command = REPAIR if error.is_merge_conflict else None
        return Condition(
            code, "warn" if mild else "error", message, command, hint, path, error.line
        )
