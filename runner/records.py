"""A feature's logs and its last known state, in a folder of the checkout that git ignores."""

import contextlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from runner.results import FeatureRun
from runner.setting import private_folder
from workspace import files, git, json_text, paths
from workspace.errors import HarnessError
from workspace.repo import Repo

_LOCK_SECONDS = 0.3  # The dashboard holds a lock for an instant, to see whether it is free.


def runs_folder(repo: Repo) -> Path:
    return repo.harness_dir / "logs" / "runs"


class Records:
    def __init__(self, repo: Repo, key: str) -> None:
        self._all = paths.confine(repo.root, runs_folder(repo))
        self._key, self.folder = key, self._all / key

    def save(self, run: FeatureRun) -> None:
        files.make_local_folder(self._all)
        files.write_atomic(self._all / f"{self._key}.json", json_text.pretty(asdict(run)))

    def new_log(self, name: str) -> Path:
        """Numbered in order, so that no run writes over another's."""
        files.make_local_folder(self._all)
        self.folder.mkdir(exist_ok=True)
        numbers = (each.partition("-")[0] for each in files.list_names(self.folder))
        last = max(map(int, filter(str.isdecimal, numbers)), default=0)
        return self.folder / f"{last + 1:02}-{name}"

    @property
    def last_failure(self) -> str:
        """Kept out of the commits: a test may print a secret."""
        return (files.read_bytes(self.folder / "last-failure.txt") or b"").decode(errors="replace")

    def note_failure(self, said: str) -> None:
        files.write_atomic(self.folder / "last-failure.txt", said.encode(errors="replace"))


@contextlib.contextmanager
def holding(checkout: git.Checkout, key: str, wait: float = _LOCK_SECONDS) -> Iterator[bool]:
    """Whether this runner has the feature to itself in the clone. A killed one lets go."""
    from filelock import FileLock, Timeout

    folder = private_folder(checkout)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / f"{key}.lock", wait, preserve_lock_file=True)
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(Timeout):
            stack.enter_context(lock)
        yield lock.is_locked


def is_running(checkout: git.Checkout, key: str) -> bool:
    if not (private_folder(checkout) / f"{key}.lock").exists():
        return False
    with holding(checkout, key, wait=0) as held:
        return not held


def read_runs(repo: Repo) -> list[FeatureRun]:
    """The latest run of each feature. One whose runner was killed reads as waiting."""
    folder, checkout, runs = runs_folder(repo), git.find_checkout(repo.root), []
    for name in files.list_names(folder):
        if checkout and name.endswith(".json"):
            with contextlib.suppress(HarnessError, OSError, TypeError):
                run = FeatureRun(**json_text.read_json(folder / name))
                if run.result is None and not is_running(checkout, name.removesuffix(".json")):
                    run.result, run.stage = "waiting", None
                    run.reason = "Its runner is gone. `harness run` resumes it."
                runs.append(run)
    return runs
