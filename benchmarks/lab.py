"""A scratch folder with its own home, in which the installed command runs."""

import json
import os
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.connection import Connection

_SCRIPTS = sysconfig.get_path("scripts")
_HOME_VARIABLES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA")
HARNESS = os.path.join(_SCRIPTS, "harness")


def bare_environment(home: Path, *path: str | Path) -> dict[str, str]:
    """Only this home and this PATH, and what Windows needs to start a program."""
    kept = {name: os.environ[name] for name in ("SYSTEMROOT", "PATHEXT") if name in os.environ}
    folders = dict.fromkeys(_HOME_VARIABLES, str(home))
    return kept | folders | {"PATH": os.pathsep.join(map(str, path))}


class Lab:
    def __init__(self, folder: Path, *, quick: bool = False) -> None:
        self.folder, self.quick = folder, quick
        self.home = folder / "home"
        self.home.mkdir()
        self.env = bare_environment(self.home, _SCRIPTS, os.environ["PATH"])
        self.server_peaks: list[int] = []
        self.locomo: Path | None = None

    def size(self, full: int) -> int:
        return full // 50 if self.quick else full

    def rounds(self, full: int) -> int:
        return 1 if self.quick else full

    def run(self, cwd: Path, *command: str) -> str:
        result = subprocess.run(
            command, cwd=cwd, env=self.env, stdin=subprocess.DEVNULL, capture_output=True
        )
        if result.returncode:
            raise SystemExit(f"{command} failed:\n{(result.stdout + result.stderr).decode()}")
        return result.stdout.decode()

    def git_repo(self) -> Path:
        root = Path(tempfile.mkdtemp(dir=self.folder))
        self.run(root, "git", "init", "--quiet")
        return root

    def repo(self, config: dict[str, object] | None = None) -> Path:
        """Set up for the four default clients, and committed."""
        root = self.git_repo()
        if config:
            (root / "harness.config.json").write_text(json.dumps(config))
        self.run(root, HARNESS, "setup")
        self.commit(root)
        return root

    def commit(self, root: Path) -> None:
        settings = ("user.name=Benchmark", "user.email=benchmark@example.com", "gc.auto=0")
        self.run(root, "git", "add", "--all")
        options = [word for setting in settings for word in ("-c", setting)]
        self.run(root, "git", *options, "commit", "--quiet", "--message", "sample")

    def connect(self, root: Path) -> Connection:
        return Connection([HARNESS, "mcp"], root, self.env)

    @contextmanager
    def server(self, root: Path) -> Iterator[Connection]:
        """A server whose peak memory is noted at the end."""
        connection = self.connect(root)
        try:
            yield connection
            peak = connection.peak_bytes()
            if peak:
                self.server_peaks.append(peak)
        finally:
            connection.close()


@contextmanager
def open_lab(*, quick: bool = False) -> Iterator[Lab]:
    with tempfile.TemporaryDirectory() as folder:
        yield Lab(Path(folder).resolve(), quick=quick)
