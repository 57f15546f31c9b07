"""A repo with a backlog and a scripted agent, driven through the installed command."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import jsonschema

from tests.support import HARNESS, PROJECT, commit_all, environment, git, harness, read_json, write
from workflow.actions.add import add_feature
from workflow.backlog.store import Backlog
from workspace.repo import Repo

SCHEMA = read_json(PROJECT / "docs/schemas/run.schema.json")
WORKS = 'echo "$HARNESS_FEATURE" > "$HARNESS_FEATURE.txt"'
BREAKS = "echo $HARNESS_ATTEMPT > broken"
SPEC = "Greet.\n\n- R1: When run, the system shall greet\n\n- [ ] T1 Greet (R1)\n"
FILES = {
    "check.sh": "if [ -e broken ]; then echo 'FAILED: it is broken'; exit 1; fi\n",
    "tests/test_old.py": "def test_old():\n    assert 1 + 1 == 2\n",
}


RESOLVES = r"""for f in $(git diff --name-only --diff-filter=U); do
    sed -i.x '/^[<=>]\{7\}/d' $f; rm $f.x
done"""
COUNTS_RUNS = {"check.sh": 'echo >> "$OUTSIDE/runs"; [ ! -e broken ]\n'}


def config(**more):
    return {
        "scaffold": {"state": "files", "localClients": ["claude"]},
        "testing": {"fastCommand": "sh check.sh"},
        "gates": {"proof": False},  # Most of the scripted agents write no test.
        "runner": {"command": """sh -c 'sh "$OUTSIDE/agent.sh"'"""},
        **more,
    }


class Team:
    """The agent's script has `$OUTSIDE`, a folder beside the repo, where its starts are noted."""

    def __init__(self, root, outside):
        self.root, self.outside = root, outside
        self.env = {"OUTSIDE": str(outside)}

    def agent(self, script):
        note = 'echo "$HARNESS_FEATURE $HARNESS_ROLE" >> "$OUTSIDE/starts"'
        write(
            self.outside, {"agent.sh": f'PROMPT=$(tee -a "$OUTSIDE/prompts")\n{note}\n{script}\n'}
        )

    def add(self, *names, **details):
        ids = [add_feature(Repo(self.root), name, **details)["added"]["id"] for name in names]
        commit_all(self.root)
        return ids[0]

    def configure(self, section, **keys):
        settings = read_json(self.root / "harness.config.json")
        settings[section] = settings.get(section, {}) | keys
        write(self.root, {"harness.config.json": settings})
        commit_all(self.root)

    def command(self, *args, code=0):
        return harness(self.root, "run", *args, code=code, env=self.env)

    def run(self, *args, code=0):
        report = json.loads(self.command(*args, "--json", code=code).stdout)
        jsonschema.validate(report, SCHEMA)
        return report

    def one(self, *args, code=0):
        [feature] = self.run(*args, code=code)["features"]
        return feature

    def results(self, *args, code=0):
        return {each["name"]: each["result"] for each in self.run(*args, code=code)["features"]}

    def review(self, *args, code=0):
        return harness(self.root, "review", *args, code=code, env=self.env)

    def reviewed(self, *args):
        report = json.loads(self.review(*args, "--json").stdout)
        jsonschema.validate(report, SCHEMA)
        return report

    def commit(self, contents):
        write(self.root, contents)
        commit_all(self.root)

    def merge(self, name, how="--no-ff"):
        """As a hosting site would: by merge, `--squash` or `--rebase`."""
        branch = f"harness/{name}"
        if how == "--rebase":
            picked = git(self.root, "rev-list", "--reverse", "--no-merges", f"main..{branch}")
            options = ("--allow-empty", "--keep-redundant-commits", "-x")
            git(self.root, "cherry-pick", *options, *picked.stdout.split())
        else:
            git(self.root, "merge", "--quiet", "--no-commit", how, branch)
            commit_all(self.root, f"Merge {name}")

    def passes_merged(self, order):
        """With plain git, in a clone that has no merge driver."""
        clone = tempfile.mkdtemp(dir=self.outside)
        git(self.root, "clone", "--quiet", ".", clone)
        for name in order:
            git(clone, "merge", "--quiet", "--no-edit", f"origin/harness/{name}")
        check = subprocess.run(["sh", "check.sh"], cwd=clone, env=environment(**self.env))
        return check.returncode == 0

    def approve(self, name, *args):
        """At a terminal, with a yes."""
        keyboard, terminal = os.openpty()
        with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as typed:
            keys.write(b"y\n")
            command = [HARNESS, "approve", name, *args]
            streams = {"stdin": typed, "capture_output": True, "text": True}
            result = subprocess.run(command, cwd=self.root, env=environment(), **streams)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def tip(self, name):
        return git(self.root, "rev-parse", f"harness/{name}").stdout.strip()

    def subjects(self, name):
        return git(self.root, "log", "--format=%s", f"main..harness/{name}").stdout.splitlines()

    def start(self, *args):
        return subprocess.Popen(
            [HARNESS, "run", "--json", *args],
            cwd=self.root,
            env=environment(**self.env),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def noted(self, name):
        path = self.outside / name
        return path.read_text("utf-8") if path.exists() else ""

    def wait_for(self, name):
        wait_until(lambda: self.noted(name).endswith("\n"))
        return self.noted(name).split()

    @property
    def starts(self):
        return self.noted("starts").splitlines()

    @property
    def test_runs(self):
        return self.noted("runs").count("\n")

    def on_branch(self, name, path):
        return git(self.root, "show", f"harness/{name}:{path}", check=False).stdout

    def stored(self, name):
        return Backlog(Repo(self.root), revision=f"harness/{name}").named(name)[0]

    def events(self, name):
        path = f".harness/metrics/loops/{self.stored(name)['id']}_{name}.json"
        return [
            (e["phase"], e["outcome"]) for e in json.loads(self.on_branch(name, path))["events"]
        ]

    @property
    def worktrees(self):
        return git(self.root, "worktree", "list").stdout.splitlines()[1:]


def wait_until(condition):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.03)
    raise AssertionError("it never happened")


def is_alive(pid):
    """A zombie has ended too."""
    if Path("/proc/self").exists():
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False
    return subprocess.run(["ps", "-p", str(pid)], capture_output=True).returncode == 0
