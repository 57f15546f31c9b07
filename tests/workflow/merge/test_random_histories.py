"""In the `files` format, work on different features merges with no driver and no repair."""

import random
from collections import Counter

import pytest

from tests.workflow.project import FILES, Project
from workflow.actions import write_notes
from workflow.backlog.store import Backlog
from workflow.progress.notes import NEXT_STEP, PLAN
from workflow.views.loop_status import loop_status

WAYS = ("merge", "squash", "rebase")


class Developer:
    """Works in a clone, on features that nobody else touches."""

    def __init__(self, team, name, on_main):
        self.team, self.name, self.on_main, self.random = team, name, on_main, team.random
        self.project = team.host.clone(name)
        self.mine, self.active = [], None
        self.begin()

    def begin(self):
        branch = "main" if self.on_main else self.team.mark(self.name)
        self.project.git("fetch", "--quiet")
        self.project.git("checkout", "--quiet", "-B", branch, "origin/main")
        if self.active:
            self.set_status(self.active, "in_progress")  # It goes on here.

    def work(self):
        project, mark = self.project, self.team.mark(self.name)
        steps = ["add", "log", "plan", "session"]
        if self.active:
            steps += ["event", "block", "close", "close", "rename"]
        elif self.mine:
            steps += ["start"] * 4
        step = self.random.choice(steps)
        self.team.seen[step] += 1
        if step == "add":
            self.mine.append(project.add(mark))
            self.team.features[self.mine[-1]] = [mark, "pending"]
        elif step == "log":
            write_notes.log(project.repo, mark)
            self.team.notes.append(mark)
        elif step == "plan":
            write_notes.set_section(project.repo, self.random.choice([PLAN, NEXT_STEP]), "Go on")
        elif step == "session":
            write_notes.append_session(project.repo, {"changes": mark})
            self.team.notes.append(mark)
        elif step == "event":
            phase = loop_status(project.repo, self.active)["loop"]["phase"]
            if phase in ("plan", "execute", "verify"):
                project.event(self.active, phase)
        elif step == "rename":
            project.update(self.active, name=mark)
            self.team.features[self.active][0] = mark
        elif step == "start":
            self.set_status(self.random.choice(self.mine), "in_progress")
        elif step == "block":
            self.set_status(self.active, "blocked")
        else:
            project.run_tests()
            self.mine.remove(self.active)
            self.set_status(self.active, "done")

    def set_status(self, feature_id, status):
        self.project.update(feature_id, status)
        self.team.features[feature_id][1] = status
        self.active = feature_id if status == "in_progress" else None

    def deliver(self, way):
        """As a hosting site does it. Any conflict fails the git command."""
        host = self.team.host
        self.project.commit()
        host.git("fetch", "--quiet", self.project.root, "HEAD")
        if way == "merge":
            host.git("merge", "--no-edit", "--no-ff", "FETCH_HEAD")
        elif way == "squash":
            host.git("merge", "--squash", "FETCH_HEAD")
            host.commit()
        else:
            host.git("rebase", "main", "FETCH_HEAD")
            host.git("checkout", "--quiet", "-B", "main")
        self.team.seen[way] += 1
        assert host.failures() == {}
        self.begin()


class Team:
    def __init__(self, host, seed):
        self.host, self.random = host, random.Random(seed)
        self.features, self.notes, self.seen, self._marks = {}, [], Counter(), 0

    def mark(self, name):
        self._marks += 1
        return f"{name}_{self._marks}_"


@pytest.mark.parametrize("seed", range(2))
def test_work_on_different_features_always_merges(root, seed):
    host = Project.seeded(root, **FILES)
    host.commit()
    team = Team(host, seed)
    developers = [Developer(team, name, on_main=name != "c") for name in "abc"]
    for number in range(12):
        for _ in range(10):
            developer = team.random.choice(developers)
            developer.work()
            if team.random.random() < 0.2:
                developer.project.commit()
        team.random.choice(developers).deliver(
            team.random.choice(WAYS) if number > 2 else WAYS[number]
        )
    for developer in developers:
        developer.deliver(team.random.choice(WAYS))
    stored = {f["id"]: [f["name"], f["status"]] for f in Backlog(host.repo).everything}
    assert stored == team.features
    assert [host.notes.count(f" {mark}\n") for mark in team.notes] == [1] * len(team.notes)
    assert team.seen.keys() >= {*WAYS, "add", "start", "log", "close", "session"}


def test_the_same_work_conflicts_in_lists(project):
    project.commit()
    other = project.clone()
    project.add("a")
    other.add("b")
    assert "CONFLICT" in project.merge(other, check=False).stdout
