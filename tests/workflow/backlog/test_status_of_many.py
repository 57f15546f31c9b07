"""A kept status sees any edit at its next call, without a look at every closed feature."""

import shutil
import time

import pytest

from reconciler.health.status import StatusReader
from tests.mcp_server.client import in_process
from workspace import stamps, watcher

IN_BOTH_FORMATS = True
LOOP = ".harness/metrics/loops/{0}_f{0}.json"


def fill(project, count):
    closed = [{"id": n, "name": f"f{n}", "status": "done"} for n in range(1, count + 1)]
    project.store([{"id": count + 1, "name": "open", "status": "pending"}], closed)
    project.write({LOOP.format(each["id"]): {"events": [{"phase": "done"}]} for each in closed})


def settled(project):
    time.sleep(0.03)  # Younger files are not trusted.
    reader = StatusReader(project.repo)
    assert reader.health() is reader.health()
    return reader


@pytest.fixture
def reader(project, watching):
    fill(project, 10)
    return settled(project)


def has_broken_loop(reader):
    return any(alert.code == "loop.file.valid" for alert in reader.health().alerts)


def test_with_notices_a_call_looks_at_no_closed_feature(project, reader, monkeypatch):
    watch = watcher.FolderWatch(project.root)
    has_notices = [watch.take(), watch.take()] == [None, set()]
    seen, read = [], stamps.read
    monkeypatch.setattr(stamps, "read", lambda path: seen.append(path) or read(path))
    reader.health()
    numbered = [path for path in seen if path.endswith(".json") and path[-6].isdigit()]
    assert bool(numbered) != has_notices


@pytest.mark.parametrize("how", ["in place", "replaced", "in a new folder"])
def test_an_edit_is_seen_at_the_next_call(project, reader, how):
    path = project.root / LOOP.format(9)
    if how == "in a new folder":
        shutil.copytree(path.parent.rename(project.root / "old"), path.parent)
    if how == "replaced":
        path.unlink()
    path.write_text("{")
    assert has_broken_loop(reader)


def test_an_edit_through_a_link_is_seen(project, watching):
    fill(project, 10)
    link = project.root / LOOP.format(9)
    link.symlink_to(link.rename(project.root / "target"))
    reader = settled(project)
    project.write({"target": "{"})
    assert has_broken_loop(reader)


def test_a_running_server_sees_a_closed_feature_edited_in_place(project):
    fill(project, 200)
    time.sleep(0.03)
    path = ".harness/features/150.json" if project.in_files else ".harness/feature_history.json"
    with in_process(project.root) as client:
        for _ in range(3):
            assert "belongs to" in client.error("harness_add", name="f150")
            assert "workflow.names.unique" not in client.text("harness_status")
        project.write({path: project.read(path).replace('"f150"', '"OPEN"')})
        assert "workflow.names.unique" in client.text("harness_status")
        assert client.data("harness_add", name="f150")["added"]["name"] == "f150"
