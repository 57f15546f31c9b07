"""Seeded nights with real git and a scripted agent. HARNESS_SIMULATION_SEEDS=0-99 runs more.

Between runs the base moves, branches are merged or sent back, and people commit on them. Runs are
killed and interrupted. No commit is lost, no request is worked twice or dropped, and the merge
order always merges and passes.
"""

import os
import random
import signal

import pytest

from tests.runner.team import RESOLVES, wait_until
from tests.support import git, write

pytestmark = pytest.mark.slow

FIRST, _, LAST = os.environ.get("HARNESS_SIMULATION_SEEDS", "0-1").partition("-")
SEEDS = range(int(FIRST), int(LAST or FIRST) + 1)
ROUNDS = 4 if "HARNESS_SIMULATION_SEEDS" in os.environ else 2

# The trap makes an agent or a test hang once, for the run to be stopped there.
HANGS = 'if rm "$OUTSIDE/trap-%s" 2>/dev/null; then echo > "$OUTSIDE/hung"; sleep 300; fi'
CHECK = f"""{HANGS % "test"}
for f in c*s/*; do [ -e "defined/$(cat $f)" ] || exit 1; done
! grep -q '^<<<<<<<' notes.md
"""
AGENT = f"""{RESOLVES}
me=$HARNESS_FEATURE
[ -e $me.txt ] || case $me in
    notes*) {{ echo $me; cat notes.md; }} > new; mv new notes.md;;
    renames*) mv defined/name* defined/name_$me;;
    calls*) touch calls/$me;;
esac
touch $me.txt
for f in calls/*; do [ -f "defined/$(cat $f)" ] || ls defined | grep name > $f; done
{HANGS % "agent"}
for wish in $(echo "$PROMPT" | grep '^WISH'); do
    if ! grep -q "^$wish$" $me.txt; then echo $wish >> $me.txt
    elif ! echo "$PROMPT" | grep -q 'attempt failed\\|base has moved'; then
        echo $wish >> "$OUTSIDE/twice"
    fi
done
"""


class Nights:
    def __init__(self, team, seed):
        self.team, self.random = team, random.Random(seed)
        self.tips, self.lines, self.count = {}, {}, 0
        files = {"notes.md": "old\n", "calls/old": "stable\n", "defined/stable": "stable\n"}
        team.commit({"check.sh": CHECK, "defined/name": "a function\n", **files})
        team.agent(AGENT)
        kinds, ids = ["renames", "plain", "plain", "notes", "notes", "calls", "calls"], []
        for number, kind in enumerate(
            self.random.sample(kinds, self.random.randint(3, ROUNDS + 1))
        ):
            parents = [each for each in ids if self.random.random() < 0.35]
            ids.append(team.add(f"{kind}{number}", depends_on=parents))
            self.lines[f"{kind}{number}.txt"] = []
            if kind == "notes":
                self.expect("notes.md", f"{kind}{number}")

    def expect(self, path, line=None):
        """A line that must stand in the file exactly once, when all is merged."""
        self.count += 1
        self.lines.setdefault(path, []).append(line or f"WISH{self.count}")
        return self.lines[path][-1]

    def check_tips(self):
        listed = git(self.team.root, "branch", "--format=%(refname) %(objectname)").stdout
        tips = dict(map(str.split, listed.splitlines()))
        for ref, old in self.tips.items():
            git(self.team.root, "merge-base", "--is-ancestor", old, tips[ref])
        self.tips = tips

    def run(self):
        report = self.team.run("--jobs", self.random.choice("123"))
        names = [each["name"] for each in report["features"]]
        assert [each["result"] for each in report["features"]] == ["done"] * len(names), report
        assert sorted(report["merge_order"]) == sorted(names)
        assert self.team.passes_merged(report["merge_order"])
        assert self.team.reviewed()["merge_order"] == report["merge_order"]
        self.check_tips()
        return report["merge_order"]

    def run_and_stop(self):
        outside, trap = self.team.outside, f"trap-{self.random.choice(['agent', 'test'])}"
        write(outside, {trap: "", "hung": ""})
        runner = self.team.start("--jobs", self.random.choice("13"))
        wait_until(lambda: self.team.noted("hung") or runner.poll() is not None)
        runner.send_signal(self.random.choice([signal.SIGINT, signal.SIGKILL]))
        runner.communicate()
        (outside / trap).unlink(missing_ok=True)
        self.check_tips()

    def move_the_base(self):
        if self.random.random() < 0.5:
            old = (self.team.root / "notes.md").read_text()
            self.team.commit({"notes.md": f"{self.expect('notes.md', f'base{self.count}')}\n{old}"})
        else:
            path = f"base{self.count}.txt"
            self.team.commit({path: f"{self.expect(path)}\n"})

    def a_day(self, order):
        team, merged = self.team, self.random.randint(0, min(2, len(order)))
        for name in order[:merged]:
            how = self.random.choice(["--no-ff", "--squash"])
            if git(team.root, "merge-tree", "main", f"harness/{name}", check=False).returncode:
                break  # Its parent was squashed, so the next run must bring it up to date.
            team.merge(name, how)
        for name in order[merged:]:
            chance = self.random.random()
            if chance < 0.3:
                team.review(name, "--request-changes", self.expect(f"{name}.txt"))
            elif chance < 0.45:
                git(team.root, "switch", "--quiet", f"harness/{name}")
                path = f"mine{self.count}.txt"
                team.commit({path: f"{self.expect(path)}\n"})
                git(team.root, "switch", "--quiet", "main")
        if self.random.random() < 0.6:
            self.move_the_base()
        self.check_tips()


@pytest.mark.parametrize("seed", SEEDS)
def test_nights(team, seed):
    nights = Nights(team, seed)
    for number in range(ROUNDS):
        if nights.random.random() < 0.5:
            nights.run_and_stop()
            if nights.random.random() < 0.4:
                nights.move_the_base()
        order = nights.run()
        if number < ROUNDS - 1:
            nights.a_day(order)
    for name in order:
        team.merge(name)
    for path, expected in nights.lines.items():
        found = (team.root / path).read_text().split()
        assert [found.count(line) for line in expected] == [1] * len(expected), path
    assert (team.noted("twice"), team.worktrees) == ("", [])
