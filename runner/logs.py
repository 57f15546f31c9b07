"""A feature's logs and what is under way, in a folder of the checkout that git ignores."""

import contextlib
from dataclasses import asdict
from pathlib import Path

from runner.results import FeatureRun
from workspace import files, json_text, paths
from workspace.errors import HarnessError
from workspace.repo import Repo


def runs_folder(repo: Repo) -> Path:
    return repo.harness_dir / "logs" / "runs"


class Logs:
    def __init__(self, repo: Repo, key: str) -> None:
        self._all = paths.confine(repo.root, runs_folder(repo))
        self.folder, self._progress = self._all / key, self._all / f"{key}.json"

    def save(self, run: FeatureRun) -> None:
        files.make_local_folder(self._all)
        files.write_atomic(self._progress, json_text.pretty(asdict(run)))

    @property
    def stage(self) -> str | None:
        """What the feature's runner last said that it was doing."""
        with contextlib.suppress(HarnessError, OSError, TypeError):
            return FeatureRun(**json_text.read_json(self._progress)).stage
        return None

    def new_log(self, name: str) -> Path:
        """Numbered in order, so that no run writes over another's."""
        files.make_local_folder(self._all)
        self.folder.mkdir(exist_ok=True)
        numbers = (each.partition("-")[0] for each in files.list_names(self.folder))
        last = max(map(int, filter(str.isdecimal, numbers)), default=0)
        return self.folder / f"{last + 1:02}-{name}"

    def bundle(self) -> Path:
        """For work that the remote refuses. A CI job keeps it with the logs."""
        files.make_local_folder(self._all)
        self.folder.mkdir(exist_ok=True)
        return self.folder / "work.bundle"

    @property
    def last_failure(self) -> str:
        """Kept out of the commits: a test may print a secret."""
        return (files.read_bytes(self.folder / "last-failure.txt") or b"").decode(errors="replace")

    def note_failure(self, said: str) -> None:
        files.make_local_folder(self._all)
        files.write_atomic(self.folder / "last-failure.txt", said.encode(errors="replace"))
