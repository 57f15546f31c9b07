"""Find the repo, and name the places in it."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

from workspace import files, git, json_text, paths, roots, sparse, user_folders
from workspace.config.load import CONFIG_NAME, is_blank, load_config
from workspace.config.model import Config
from workspace.errors import FileError, HarnessError
from workspace.freshness import Fresh
from workspace.locks import locked

WorkflowLayout = Literal["hidden", "root-legacy"]

BACKLOG_NAME = "feature_list.json"  # where it lies tells the layout


class Repo:
    """One checkout. It keeps no stale state, so a long-running server can hold on to it."""

    def __init__(self, root: Path, config_path: Path | None = None) -> None:
        self.root = root.resolve()
        self.config_path = config_path or self.root / CONFIG_NAME
        self.harness_dir = self.root / ".harness"
        self._config = Fresh(self._load_config)
        self._had_config = False
        self._has_root_backlog = Fresh(lambda: _is_backlog(self.root / BACKLOG_NAME))

    def config(self) -> Config:
        """The config as it is on disk now. Raises `FileError` while it is broken."""
        return self._config.get()

    def _load_config(self) -> Config:
        if not is_blank(self.config_path):
            self._had_config = True
            return load_config(self.config_path, self.root)
        self.require_no_lost_config()
        return Config()

    def require_no_lost_config(self) -> None:
        """The defaults in place of a lost config would drop its policy, `ignored` and gates."""
        if not is_blank(self.config_path):
            return
        exists, name = files.exists(self.config_path), self.display(self.config_path)
        was_set_up = files.exists(self.harness_dir / "inventory.json")
        if self._had_config or (was_set_up and (exists or self._was_set_up_with(name))):
            raise FileError(
                self.config_path,
                f"is {'empty' if exists else 'absent'}, but this repo had settings. Restore it "
                "from git, or start a new one with `harness config init`",
            )

    def _was_set_up_with(self, name: str) -> bool:
        """Not where `--config` named another file. Nor has a clone one that git ignores."""
        try:
            inventory = json_text.read_json(self.harness_dir / "inventory.json")
        except FileError:
            inventory = None
        own_config = inventory.get("own_config") if isinstance(inventory, dict) else None
        if own_config is None:  # 2.0.0 did not record it, so ask whether git has known the file.
            own_config = git.tracked_files(self.root, name) or git.commits_changing(
                self.root, [name], 1
            )
        return bool(own_config) and not git.ignored(self.root, [name])

    @property
    def config_scope(self) -> Literal["repo", "external"]:
        return "repo" if self.config_path.is_relative_to(self.root) else "external"

    @property
    def workflow_layout(self) -> WorkflowLayout:
        """Early versions of arufheim-harness kept the backlog at the root."""
        moved = any(files.exists(self.harness_dir / name) for name in (BACKLOG_NAME, "features"))
        hidden = moved or not self._has_root_backlog.get()
        return "hidden" if hidden else "root-legacy"

    @property
    def state_dir(self) -> Path:
        """Holds the backlog, the history, `progress/` and `inbox/`."""
        return self.harness_dir if self.workflow_layout == "hidden" else self.root

    def display(self, path: Path) -> str:
        return paths.display(self.root, path)

    def describe(self, error: HarnessError) -> str:
        """An error's message, with the paths in it relative to the root."""
        return str(error).replace(f"{self.root}{os.sep}", "")

    def lock(self) -> AbstractContextManager[None]:
        """Held around every read-modify-write of this checkout's files."""
        sparse.require_state(self.root)
        return locked(paths.confine(self.root, ".harness/locks/repo.lock"))


def _is_backlog(path: Path) -> bool:
    """Other tools use the same file name, for entries without a name and a status."""
    try:
        document = json_text.read_json(path)
    except FileError:
        return True  # Perhaps ours, so it is reported and not passed over.
    entries = document.get("features") if isinstance(document, dict) else document
    return isinstance(entries, list) and (
        not entries or any(isinstance(e, dict) and {"name", "status"} <= e.keys() for e in entries)
    )


def find_repo(
    repo_path: Path | None = None, config_path: Path | None = None, *, user_config: bool = True
) -> Repo:
    """Flags, then variables, then the nearest root above the working folder.

    Outside any repo the user's own config applies, unless `user_config` is false.
    """
    if repo_path is None and config_path is None:
        repo_path, config_path = _variable("REPO_PATH"), _variable("CONFIG")
    if config_path is not None:
        config_path = config_path.expanduser().absolute()
        config_path = config_path.parent.resolve() / config_path.name
        if not config_path.is_file():
            raise FileError(config_path, "no such config file. Correct --config or HARNESS_CONFIG")
    if repo_path is not None:
        if not repo_path.expanduser().is_dir():
            raise HarnessError(
                f"The repo path {repo_path} is not a folder. "
                "Correct --repo-path or HARNESS_REPO_PATH."
            )
        return Repo(repo_path.expanduser(), config_path)
    if config_path is not None:
        return _repo_named_by(config_path, config_path.parent)
    root = enclosing_root(Path.cwd())
    if root:
        return _repo_named_by(root / CONFIG_NAME, root)
    if user_config and user_config_path().is_file():
        return _repo_named_by(user_config_path(), Path.cwd())
    return Repo(Path.cwd())


def enclosing_root(start: Path) -> Path | None:
    root = roots.enclosing(str(start.resolve()))
    return Path(root) if root else None


def user_config_path() -> Path:
    """Ours, or the one of arufheim-harness where only that exists."""
    ours = user_folders.config_folder() / CONFIG_NAME
    inherited = user_folders.node_tool_folder() / CONFIG_NAME
    return inherited if inherited.is_file() and not ours.is_file() else ours


def _repo_named_by(config_path: Path, default_root: Path) -> Repo:
    try:
        named = load_config(config_path).repo_path
    except FileError:
        named = "."  # Whoever reads the config reports this; the server must still start.
    if named == ".":
        return Repo(default_root, config_path)
    root = config_path.parent / Path(named).expanduser()
    if not root.is_dir():
        raise FileError(config_path, f"repoPath must name a folder, and {root} is none")
    return Repo(root, config_path)


def _variable(name: str) -> Path | None:
    # The mixed-case spelling is that of arufheim-harness.
    value = os.environ.get(f"HARNESS_{name}") or os.environ.get(f"harness_{name}")
    return Path(value) if value else None
