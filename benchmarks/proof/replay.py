"""One commit as a pull request that closes a feature, judged by the installed `harness`."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks.lab import HARNESS, Lab
from benchmarks.proof.corpus import Project, chosen, edits_of
from benchmarks.proof.twins import Files
from workspace.config.load import CONFIG_NAME

_TOOL_VARIABLES = ("PATH", "NODE_PATH", "GOCACHE", "GOROOT", "CGO_ENABLED")

Made = dict[Project, tuple[Files, Files]]


class Replay:
    def __init__(self, lab: Lab, project: Project, clone: Path, made: Made) -> None:
        """The replays of one run share `made`."""
        self._lab, self._project = lab, project
        # The tests get the caller's tools, and not those of harness's own environment.
        lab.env |= {name: os.environ[name] for name in _TOOL_VARIABLES if name in os.environ}
        self.root = lab.git_repo()
        lab.run(self.root, "git", "fetch", "--quiet", str(clone), "+HEAD:refs/upstream")
        self._made = made

    def show(self, commit: str, files: Files | None = None) -> None:
        """The working tree becomes that of a commit, with our config and these files."""
        self._lab.run(self.root, "git", "read-tree", "--reset", "-u", commit)
        self._lab.run(self.root, "git", "clean", "-dxfq")
        config = json.dumps({"testing": {"fastCommand": self._project.command}})
        written: Files = {CONFIG_NAME: config.encode(), **(files or {})}
        if self._project.language == "Go" and not (self.root / "go.mod").exists():
            written["go.mod"] = f"module github.com/{self._project.name}\n".encode()
        for path, content in written.items():
            if content is None:
                (self.root / path).unlink(missing_ok=True)
            else:
                (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                (self.root / path).write_bytes(content)

    def passes(self, commit: str) -> bool:
        self.show(commit)
        done = self.run(self._project.command)
        # Mocha also passes on the tests of another runner, of which it finds none.
        return done.returncode == 0 and " 0 passing" not in done.stdout

    def run(self, command: str | list[str]) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            shell=isinstance(command, str),
            cwd=self.root,
            env=self._lab.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )

    def judge(self, commit: str, files: Files, seconds: int | None = None) -> dict[str, Any]:
        """What `harness verify --base --run --json` says of the commit, with `files` over it.

        `seconds` takes the place of the minute that the proof gets where the tests are quick.
        """
        set_up, closed = self._harness_files()
        if seconds:
            config = {"testing": {"fastCommand": self._project.command}}
            written = json.loads(set_up.get(CONFIG_NAME) or json.dumps(config))
            written.setdefault("gates", {})["proofSeconds"] = seconds
            set_up = set_up | {CONFIG_NAME: json.dumps(written).encode()}
        self.show(f"{commit}^", set_up)
        self._lab.commit(self.root)
        self.show(commit, set_up | closed | files)
        self._lab.commit(self.root)
        started = time.monotonic()
        done = self.run([HARNESS, "verify", "--base", "HEAD~", "--run", "--json"])
        change = json.loads(done.stdout or "{}").get("change")
        if change is None or not change["features"]:
            raise SystemExit(f"{commit} was not judged:\n{done.stdout}{done.stderr}")
        taken = {"seconds": time.monotonic() - started, "load": psutil.getloadavg()[0]}
        return {"findings": change["findings"], "proof": change["proof"], **taken}

    def _harness_files(self) -> tuple[Files, Files]:
        """What `setup` writes, and what closing a feature adds. Both are made once for a repo."""
        if self._project not in self._made:
            self.show(chosen()[self._project.name][0])
            self._lab.commit(self.root)
            close = (
                "feature add change",
                "feature set 1 in_progress",
                "test",
                "feature set 1 done",
            )
            set_up = self._written_by("setup --clients claude")
            self._made[self._project] = set_up, self._written_by(*close)
        return self._made[self._project]

    def _written_by(self, *commands: str) -> Files:
        for command in commands:
            self._lab.run(self.root, HARNESS, *command.split())
        self._lab.commit(self.root)
        edits = edits_of(self.root, "HEAD")
        return {each.path: each.after for each in edits if "__pycache__" not in each.path}
