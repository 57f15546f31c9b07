"""How a change to a file is noticed, and which folder is a repo's root."""

import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import harness_json, write
from workspace import roots, stamps, watcher


def test_on_windows_the_creation_time_is_no_change_time(monkeypatch):
    now = time.time_ns()
    copied = SimpleNamespace(st_ctime_ns=now, st_mtime_ns=123_456_789, st_size=1, st_ino=2)
    assert stamps.is_young(stamps.of_status(copied), now)
    monkeypatch.setattr(stamps, "SEES_EVERY_WRITE", False)
    assert now not in stamps.of_status(copied)


def test_a_stamp_of_whole_seconds_stays_young_for_longer():
    second = 10**9
    assert stamps.is_young([5 * second, 5 * second, 0, 0], 6 * second)
    assert not stamps.is_young([5 * second + 1, 5 * second + 1, 0, 0], 6 * second)


def test_a_watch_that_lost_notices_says_that_anything_may_have_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "_is_on", False)
    watcher.turn_on()
    watch = watcher.FolderWatch(tmp_path)
    if [watch.take(), watch.take()] != [None, set()]:
        pytest.skip("this file system gives no notices")
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if room > 100_000:
        pytest.skip("the queue is too long to fill")
    write(tmp_path, {"a": "", "b": ""})
    assert watch.take() == {"a", "b"}
    for number in range(room + 1):
        os.utime(tmp_path / "ab"[number % 2])
    assert watch.take() is None and watch.take() == set()


@pytest.mark.parametrize("make", [Path.mkdir, Path.touch])
def test_an_empty_git_marker_makes_no_root(root, make):
    inner = root / "a/b"
    inner.mkdir(parents=True)
    make(root / "a/.git")
    assert roots.enclosing(str(inner)) == str(root)
    assert harness_json(inner, "status")["repo_path"] == str(root)
