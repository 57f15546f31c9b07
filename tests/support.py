"""What tests of every package need: the command, git and files."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from tests import warm

SCRIPTS = sysconfig.get_path("scripts")
HARNESS = shutil.which("harness", path=SCRIPTS)
PROJECT = Path(__file__).resolve().parents[1]
_READ_AT_START = ("PYTHON", "LANG", "LC_")


def environment(**extra):
    """The test's environment, with the installed `harness` on PATH."""
    return {**os.environ, "PATH": SCRIPTS + os.pathsep + os.environ["PATH"], **extra}


def harness(cwd, *args, code=0, stdin="", env=None, cold=False):
    """Run the command and check its exit code. `code=None` accepts any.

    `cold` starts the installed script, for a test of what happens as Python starts.
    """
    argv, env = [HARNESS, *map(str, args)], env or {}
    if cold or not hasattr(os, "fork") or any(name.startswith(_READ_AT_START) for name in env):
        streams = {"input": stdin, "capture_output": True, "encoding": "utf-8"}
        result = subprocess.run(argv, cwd=cwd, env=environment(**env), timeout=120, **streams)
    else:
        result = warm.run(argv, cwd, environment(**env), stdin, timeout=120)
    assert "Traceback" not in result.stderr, result.stderr
    assert_no_crash(result.stdout + result.stderr)
    assert code in (None, result.returncode), result.stdout + result.stderr
    return result


def assert_no_crash(printed):
    log = re.search(r"Unexpected error .* attach (\S+\.log)", printed)
    assert not log, Path(log[1]).read_text("utf-8")


def harness_json(cwd, *args, **options):
    return json.loads(harness(cwd, *args, "--json", **options).stdout)


def git(cwd, *args, check=True, env=None):
    result = subprocess.run(
        ["git", *map(str, args)],
        cwd=cwd,
        env=environment(**(env or {})),
        capture_output=True,
        encoding="utf-8",
    )
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def commit_all(root, message="work"):
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--allow-empty", "--message", message)


def write(root, contents):
    """Write `{relative path: bytes, text or a JSON value}` byte for byte."""
    for name, content in contents.items():
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def snapshot(root):
    """Every file outside `.git`, with its bytes."""
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in sorted(root.rglob("*"))
        if path.is_file() and ".git" not in path.relative_to(root).parts
    }
