import os
import signal
from pathlib import Path

import pytest

from tests.support import git

_KEPT_OUT = ("HARNESS_", "harness_", "ARUFHEIM_", "XDG_", "GIT_", "ANTHROPIC_", "OPENAI_", "CODEX_")
_COMPILED_RULES = str(Path(__file__).parents[1] / ".pytest_cache" / "credential-rules")

# A shell's background job ignores Ctrl-C, and so would each command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets an empty home and none of the caller's settings."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(_KEPT_OUT) or name in ("FORCE_COLOR", "NO_COLOR", "GITHUB_ACTIONS"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("APPDATA", str(folder / "AppData/Roaming"))
    monkeypatch.setenv("LOCALAPPDATA", str(folder / "AppData/Local"))
    # Compiling the rules for credentials takes seconds, so all tests share the result.
    monkeypatch.setenv("KF_RULE_CACHE_DIR", _COMPILED_RULES)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    return folder


@pytest.fixture
def root(tmp_path):
    """An empty git repo on `main`."""
    folder = tmp_path.resolve() / "repo"
    folder.mkdir()
    git(folder, "init", "--quiet", "--initial-branch", "main")
    return folder
