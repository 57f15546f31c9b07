import itertools
import shutil
import subprocess
import sys

from tests.workflow.project import FILES, Project
from workflow.actions import write_notes
from workflow.actions.repair import apply_repairs
from workflow.backlog.store import read_backlog
from workflow.views.loop_status import loop_status

CLOSE_AND_DIE = """
import itertools, os, signal, sys, repo_harness
sys.path.insert(0, repo_harness.code_folder())
from pathlib import Path
from workflow.actions.update import update_feature
from workspace.repo import Repo

replace, writes = os.replace, itertools.count()

def replace_or_die(source, target):
    if next(writes) == int(sys.argv[1]):
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    replace(source, target)

os.replace = replace_or_die
update_feature(Repo(Path.cwd()), 1, "done")
"""

ADD_FOREVER = """
import itertools, sys, repo_harness
sys.path.insert(0, repo_harness.code_folder())
from pathlib import Path
from workflow.actions.add import add_feature
from workflow.actions.write_notes import log
from workspace.repo import Repo

for number in itertools.count():
    add_feature(Repo(Path.cwd()), f"f{number}")
    log(Repo(Path.cwd()), f"entry {number}.")
    print(number, flush=True)
"""


def test_a_close_killed_at_each_write_leaves_the_feature_in_one_place(project, tmp_path):
    project.start("a", sdd=True)
    project.write_evidence("a")
    write_notes.log(project.repo, "a note")
    project.run_tests()
    for write in itertools.count():
        copy = Project(shutil.copytree(project.root, tmp_path / str(write)))
        command = [sys.executable, "-c", CLOSE_AND_DIE, str(write)]
        result = subprocess.run(command, cwd=copy.root, capture_output=True)
        assert result.stderr == b""
        if result.returncode == 0:
            break
        backlog = read_backlog(copy.repo)
        assert (len(backlog.open), len(backlog.closed)) == ((0, 1) if write else (1, 0))
        if write == 0:
            copy.update(1, "done")
        elif write % 2:
            assert copy.failures()["workflow.close.finished"] == "error"
            apply_repairs(copy.repo)
        else:
            copy.add("any other change")
        assert [f["id"] for f in copy.backlog + copy.history].count(1) == len(copy.history) == 1
        assert loop_status(copy.repo, 1)["loop"]["phase"] == "done"
        assert copy.read(".harness/progress/history.md").count("a note") == 1
        assert "a note" not in copy.current
        assert copy.failures() == {}
    assert write == 6


def test_a_kill_during_writes_loses_nothing_that_was_acknowledged(project):
    command = [sys.executable, "-c", ADD_FOREVER]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) as writer:
        acknowledged = [int(writer.stdout.readline()) for _ in range(20)]
        writer.kill()
        acknowledged += map(int, writer.stdout)
    assert {f"f{n}" for n in acknowledged} <= {feature["name"] for feature in project.backlog}
    assert all(f"entry {n}." in project.current for n in acknowledged)
    assert project.add("after") > len(acknowledged)
    assert project.failures() == {}


def test_a_close_in_place_killed_at_each_write_is_finished_by_repair(root, tmp_path):
    project = Project.seeded(root, **FILES)
    project.store([{"id": 1, "name": "a", "status": "pending", "uid": "a"}])
    project.update(1, "in_progress")
    project.run_tests()
    for write in itertools.count():
        copy = Project(shutil.copytree(project.root, tmp_path / str(write)))
        command = [sys.executable, "-c", CLOSE_AND_DIE, str(write)]
        if subprocess.run(command, cwd=copy.root).returncode == 0:
            break
        apply_repairs(copy.repo)
        phase = loop_status(copy.repo, 1)["loop"]["phase"]
        assert (len(copy.history), phase) == ((1, "done") if write else (0, "plan"))
        assert copy.failures() == {} and not list(copy.root.rglob("*.harness-tmp"))
    assert write == 3
