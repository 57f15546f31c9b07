"""Where the workflow's files are, in either layout."""

from functools import cached_property
from pathlib import Path

from workflow.backlog import names
from workflow.backlog.sources import WORKING_TREE, FileSource
from workspace import files, paths
from workspace.config.model import StateFormat
from workspace.errors import FileError
from workspace.repo import BACKLOG_NAME, Repo

HISTORY_NAME = "feature_history.json"
LIST_NAMES = (BACKLOG_NAME, HISTORY_NAME)
FEATURES_NAME = "features"
SPECS_NAME = "specs"
SPEC_FILES = ("spec_summary.md", "requirements.md", "design.md", "tasks.md")


def is_feature_file(name: str) -> bool:
    return name.endswith(".json") and not name.startswith((".", "_"))


class Places:
    """Made for one operation: the layout may change under a running server."""

    def __init__(self, repo: Repo, source: FileSource = WORKING_TREE) -> None:
        state_dir = repo.state_dir
        self.repo, self._source = repo, source
        self.features = repo.harness_dir / FEATURES_NAME
        self.features_readme = self.features / "README.md"
        self.backlog = state_dir / BACKLOG_NAME
        self.history = state_dir / HISTORY_NAME
        self.inbox = state_dir / "inbox"
        self.progress = state_dir / "progress"
        self.current_notes = self.progress / "current.md"
        self.past_notes = self.progress / "history.md"
        self.past_entries = self.progress / "history"
        self.draft_notes = self.progress / "local" / "draft.md"
        self.loops = repo.harness_dir / "metrics" / "loops"
        self.cache = repo.harness_dir / "cache"
        self.migration_flag = self.cache / "migrating"

    @cached_property
    def format(self) -> StateFormat:
        """The one that the state is in, which the config decides only where there is no state.

        A migration switches it in one step, by writing or removing the README of `features/`.
        """
        exists = self._source.exists
        if exists(self.features_readme):
            return "files"
        if exists(self.backlog) or exists(self.history):
            return "list"
        if exists(self.features):
            return "files"
        try:
            return self.repo.config().scaffold.state
        except FileError:
            return "list"

    def spec_folder(self, name: str) -> Path:
        return self.repo.root / SPECS_NAME / names.stem(name)

    def progress_file(self, kind: str, name: str) -> Path:
        """`kind` is head, impl, review, spec or notes."""
        return self.progress / f"{kind}_{names.stem(name)}.md"

    def inside(self, path: Path) -> Path:
        """Where `path` leads. A link out of the repo is refused."""
        return paths.confine(self.repo.root, path)

    def write(self, path: Path, content: str | bytes) -> None:
        files.write_atomic(self.inside(path), content)
