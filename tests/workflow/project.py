"""A repo with a workflow in it, and the steps that many tests take there."""

import sys

import pytest

from tests.support import commit_all, git, read_json, write
from workflow.actions.add import add_feature
from workflow.actions.approve import approve, waiting_request
from workflow.actions.record_event import ReportedEvent, record_event
from workflow.actions.update import update_feature
from workflow.checks.registry import check_workflow
from workflow.gates.receipts import recording_receipt
from workflow.progress.keeping import seed_files
from workflow.views.summary import summarize
from workspace.errors import HarnessError
from workspace.repo import Repo

TEST_COMMAND = "make test"
PYTHON = f'"{sys.executable}"' if " " in sys.executable else sys.executable

SPEC = {
    "spec_summary.md": "Goal: export the rows\n",
    "requirements.md": "# Requirements\n\n- R1: It writes a header.\n- R2: It quotes commas.\n",
    "design.md": "# Design\n\nDecision: one function.\n",
    "tasks.md": "# Tasks\n\n- [ ] T1 Header (R1)\n- [ ] T2 Quoting (R2)\n",
}
IMPL = "- R1 -> test_header\n- R2 -> test_quoting\n"
REVIEW = "## Review 1\n\nVerdict: APPROVED\n"


FILES = {"scaffold": {"state": "files"}}


def list_only(test):
    """For a test of a module with `IN_BOTH_FORMATS` that is about the lists' own files."""
    test.list_only = True
    return test


class Project:
    def __init__(self, root):
        self.root, self.repo = root, Repo(root)

    @property
    def in_files(self):
        return (self.root / ".harness/features/README.md").exists()

    @classmethod
    def seeded(cls, root, **config):
        project = cls(root)
        project.configure(**config)
        project.write({**seed_files(project.repo), "app.py": "print(1)\n"})
        return project

    def configure(self, **config):
        if self.in_files:
            config["scaffold"] = {"state": "files", **config.get("scaffold", {})}
        self.write({"harness.config.json": {"testing": {"fastCommand": TEST_COMMAND}, **config}})

    def write(self, contents):
        write(self.root, contents)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def git(self, *args, **options):
        return git(self.root, *args, **options)

    def commit(self):
        commit_all(self.root)

    @property
    def backlog(self):
        if self.in_files:
            return [f for f in self._feature_files("created_at") if "closed_at" not in f]
        return read_json(self.repo.state_dir / "feature_list.json")["features"]

    @property
    def history(self):
        if self.in_files:
            return [f for f in self._feature_files("closed_at") if "closed_at" in f]
        return read_json(self.repo.state_dir / "feature_history.json")["archived_features"]

    def _feature_files(self, order):
        features = map(read_json, self.root.glob(".harness/features/[0-9]*.json"))
        return sorted(features, key=lambda feature: (feature.get(order, ""), feature["id"]))

    @property
    def notes(self):
        """The text of all notes and of the history, wherever they lie."""
        paths = sorted((self.repo.state_dir / "progress").rglob("*.md"))
        return "".join(p.read_text("utf-8") for p in paths if not p.name.startswith("head_"))

    @property
    def summary(self):
        return summarize(self.repo)

    @property
    def current(self):
        return self.read(".harness/progress/current.md")

    def edit_backlog(self, index, **fields):
        """As someone with an editor would."""
        features = self.backlog
        own_file = f".harness/features/{features[index]['id']}.json"
        features[index] |= fields
        if self.in_files:
            self.write({own_file: features[index]})
        else:
            self.write({".harness/feature_list.json": {"features": features}})

    def store(self, open=(), closed=()):
        """Replace all features by these, as another tool or an editor would leave them."""
        if not self.in_files:
            self.write({".harness/feature_list.json": {"features": [*open]}})
            self.write({".harness/feature_history.json": {"archived_features": [*closed]}})
            return
        for path in self.root.glob(".harness/features/*.json"):
            path.unlink()
        for number, feature in enumerate([*closed, *open], 1):
            marked = {"from_list": {"closed": True}} if number <= len(closed) else {}
            self.write({f".harness/features/{number}.json": marked | feature})

    def clone(self, name="clone"):
        path = self.root.parent / name
        git(self.root.parent, "clone", "--quiet", self.root, path)
        return Project(path)

    def merge(self, other, *options, **git_options):
        """Commit on both sides, and merge the other's work."""
        self.commit()
        other.commit()
        self.git("fetch", "--quiet", other.root, "HEAD")
        return self.git("merge", "--no-edit", *options, "FETCH_HEAD", **git_options)

    def add(self, name, **options):
        return add_feature(self.repo, name, **options)["added"]["id"]

    def update(self, feature_id, status=None, **changes):
        return update_feature(self.repo, feature_id, status, **changes)

    def refusal(self, feature_id, status=None, **changes):
        before = self.backlog
        with pytest.raises(HarnessError) as caught:
            self.update(feature_id, status, **changes)
        assert self.backlog == before
        return str(caught.value)

    def start(self, name, sdd=False):
        feature_id = self.add(name, sdd=sdd)
        if sdd:
            self.write_spec(name)
            self.approve(feature_id)
        self.update(feature_id, "in_progress")
        return feature_id

    def close(self, feature_id):
        self.run_tests()
        return self.update(feature_id, "done")

    def write_spec(self, name, **replaced):
        texts = SPEC | {f"{file}.md": content for file, content in replaced.items()}
        self.write({f"specs/{name}/{file}": content for file, content in texts.items()})

    def write_evidence(self, name, impl=IMPL, review=REVIEW):
        folder = self.repo.display(self.repo.state_dir / "progress")
        if impl == IMPL and not any(self.root.glob("tests/test_*.py")):
            self.write({"tests/test_cited.py": "def test_header(): ...\ndef test_quoting(): ...\n"})
        self.write({f"{folder}/impl_{name}.md": impl, f"{folder}/review_{name}.md": review})

    def approve(self, feature_id):
        request = waiting_request(self.repo, feature_id)
        return approve(self.repo, feature_id, request.digest, "terminal")

    def run_tests(self, passed=True, writing=None, command=TEST_COMMAND):
        """What `run_command` does around a command that writes these files."""
        with recording_receipt(self.repo, command) as run:
            self.write(writing or {})
            run.passed = passed
        return run.receipt_note

    def event(self, feature_id, phase, outcome="success", **details):
        return record_event(
            self.repo, feature_id, ReportedEvent(phase, "leader", outcome, "s", **details)
        )

    def spend_budget(self, feature_id):
        self.event(feature_id, "plan", "failed")
        return self.event(feature_id, "analyze", "retry")

    def failures(self, inherited_through_id=0):
        """Code to severity, of the checks that fail."""
        conditions = check_workflow(self.repo, inherited_through_id)
        return {each.code: each.severity for each in conditions if not each.ok}
