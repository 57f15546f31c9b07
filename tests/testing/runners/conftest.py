import os
from pathlib import Path

import pytest

# Read before a test gets its scratch home: rustup finds its toolchains there.
RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))


@pytest.fixture(autouse=True)
def toolchains(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    cache = tmp_path_factory.getbasetemp() / "go-cache"
    monkeypatch.setenv("GOCACHE", os.environ.get("GOCACHE", str(cache)))
    monkeypatch.setenv("npm_config_update_notifier", "false")
