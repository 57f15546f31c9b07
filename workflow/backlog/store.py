"""The one store of features. Nothing above it knows which format keeps them, or in what files."""

from collections import Counter
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from workflow.backlog import names
from workflow.backlog.feature import Feature, dependencies
from workflow.backlog.files_format import FilesFormat
from workflow.backlog.format import Flaw, Format
from workflow.backlog.list_format import ListFormat
from workflow.backlog.paths import Places
from workflow.backlog.sources import WORKING_TREE, Revision
from workspace import files
from workspace.errors import ContentError, FileError, HarnessError
from workspace.repo import Repo


class Backlog:
    """A snapshot of the working tree or, for reading only, of a git revision.

    What does not parse reads as absent, and is among `flaws`. `open`, `closed`, `everything` and
    `flaws` read every feature. In the `files` format, a `quick` snapshot answers the rest from
    the outlines that this process keeps, and reads only the features that it returns.
    """

    def __init__(self, repo: Repo, *, revision: str | None = None, quick: bool = False) -> None:
        self.repo = repo
        self.source = WORKING_TREE if revision is None else Revision(repo.root, revision)
        self.places = Places(repo, self.source)
        self._stored: Format = (
            FilesFormat(self.places, self.source, quick)
            if self.places.format == "files"
            else ListFormat(self.places, self.source)
        )
        # `Format` says what these are.
        self.path, self.history_path = self._stored.path, self._stored.history_path
        self.error, self.half_closed = self._stored.error, self._stored.half_closed
        self.merges_without_driver = self._stored.merges_without_driver

    @property
    def exists(self) -> bool:
        """Whether there is a backlog at all, even an empty one."""
        return self.source.exists(self.path)

    def path_of(self, feature: Feature) -> Path:
        return self._stored.path_of(feature)

    @property
    def open(self) -> list[Feature]:
        """Oldest first."""
        return self._stored.open

    @property
    def closed(self) -> list[Feature]:
        """In the order in which they were closed."""
        return self._stored.closed

    @property
    def everything(self) -> list[Feature]:
        return [*self.closed, *self.open]

    @property
    def open_count(self) -> int:
        return self._stored.open_count

    @property
    def flaws(self) -> list[Flaw]:
        return self._stored.flaws

    @property
    def closed_in_place(self) -> list[Feature]:
        return self._stored.closed_in_place

    @property
    def disputed_files(self) -> list[Path]:
        return self._stored.disputed_files

    @cached_property
    def highest_id(self) -> int:
        return max([0, *(feature["id"] for feature in self.everything)])

    @cached_property
    def shared_ids(self) -> set[int]:
        counts = Counter(feature["id"] for feature in self.everything)
        return {feature_id for feature_id, count in counts.items() if count > 1}

    def with_id(self, feature_id: int) -> list[Feature]:
        """The open ones first. A merge can leave more than one."""
        return self._stored.with_id(feature_id)

    def named(self, name: str) -> list[Feature]:
        """Open or closed, whatever the case of the name."""
        return self._stored.named(names.folded(name))

    def with_status(self, status: str) -> list[Feature]:
        """Of the open ones, oldest first."""
        return self._stored.with_status(status)

    def is_closed(self, feature: Feature) -> bool:
        return self._stored.is_closed(feature)

    def waits_for(self, feature: Feature) -> list[Any]:
        """The dependencies that are not done."""
        return [d for d in dependencies(feature) if type(d) is not int or not self._is_done(d)]

    def _is_done(self, feature_id: int) -> bool:
        found = self.with_id(feature_id)
        still_open = [each for each in found if not self.is_closed(each)]
        if any(each.get("status") != "done" for each in still_open):
            return False
        # Early versions of arufheim-harness left done features in the backlog.
        return len(found) > len(still_open) or any("uid" not in each for each in still_open)

    def find(self, feature_id: int) -> Feature | None:
        return next(iter(self.with_id(feature_id)), None)

    def is_taken(self, feature_id: int) -> bool:
        """By a feature, even one whose file does not parse."""
        return bool(self.with_id(feature_id) or self._stored.error_of(feature_id))

    def get(self, feature_id: int) -> Feature:
        feature = self.find(feature_id)
        if feature:
            return feature
        error = self._stored.error_of(feature_id)
        if error:
            raise AdvisedError(error)
        raise HarnessError(
            f"There is no feature {feature_id}. harness_status or `harness feature list` "
            "shows the ids."
        )

    def get_open(self, feature_id: int) -> Feature:
        found = [each for each in self.with_id(feature_id) if not self.is_closed(each)]
        if len(found) > 1:
            raise HarnessError(
                f"{len(found)} features have the id {feature_id}. "
                "Run `harness repair`, which renumbers them."
            )
        if not found:
            self.get(feature_id)
            raise HarnessError(
                f"Feature {feature_id} is closed and cannot change. Add a new one for more work, "
                f"or have a person run `harness feature reopen {feature_id}`."
            )
        return found[0]

    def new_id(self, seed: str | None = None) -> int:
        return self._stored.new_id(seed)

    def mark_start(self, feature: Feature) -> None:
        self._stored.mark_start(feature)

    def add(self, feature: Feature) -> None:
        """Store a new feature. This and the other writes belong inside a `transaction`."""
        # Finer than other times, since it alone orders features that a script adds.
        now = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
        feature.setdefault("created_at", now)
        self._stored.add(feature)

    def put(self, *features: Feature) -> None:
        """Store the edits that were made to these features."""
        self._stored.put(features)

    def archive(self, feature: Feature, archived: Feature) -> None:
        """Decide a close: `archived` replaces `feature`. End it with `drop_leftover`."""
        self._stored.archive(feature, archived)

    def drop_leftover(self, feature: Feature) -> None:
        self._stored.drop_leftover(feature)

    def reopen(self, feature: Feature) -> None:
        """Store a closed feature as open. Change its status and take its `receipts` off first."""
        self._stored.reopen(feature)


def read_backlog(repo: Repo, *, revision: str | None = None) -> Backlog:
    """Refuses while a list is broken, so that it is never written over."""
    backlog = Backlog(repo, revision=revision, quick=True)
    if backlog.error:
        raise AdvisedError(backlog.error)
    return backlog


def refuse_while_migrating(places: Places) -> None:
    """Call under the lock, before a write. A migration holds the lock, so this one was killed."""
    if files.exists(places.migration_flag):
        raise HarnessError(
            "A migration of the backlog was cut short. `harness repair` finishes it."
        )


class AdvisedError(FileError):
    """A broken file, with how to mend it. The checks show the two apart."""

    def __init__(self, error: FileError) -> None:
        cause = f"{error.cause}. {how_to_mend(error)}"
        super().__init__(error.path, cause, error.line, error.column)
        self.plain, self.is_merge_conflict = error, error.is_merge_conflict


def how_to_mend(error: ContentError) -> str:
    if error.is_merge_conflict:
        return "`harness repair` resolves it and keeps both sides."
    return "Mend the file or restore it from git; harness does not write over it."
