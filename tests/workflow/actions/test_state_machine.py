"""Random calls against a model that knows only what really happened."""

import contextlib
import random
from collections import Counter
from dataclasses import dataclass, field

from tests.workflow.project import IMPL, REVIEW, Project
from workflow.actions.approve import waiting_request
from workflow.actions.repair import apply_repairs
from workflow.backlog.feature import STATUSES
from workflow.loop.reducer import BUDGET_STOPS, PHASES
from workspace.errors import HarnessError

MOVES = [status for status in STATUSES if status != "cancelled"]


@dataclass
class Truth:
    name: str
    sdd: bool
    depends_on: list = field(default_factory=list)
    status: str = "pending"
    spec: int | None = None
    approved_spec: int | None = None
    evidence: bool = False
    budget_spent: bool = False


class Machine:
    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        self.features, self.source, self.tested_source = {}, 0, None
        self.seen = Counter()

    def step(self, number):
        waiting = [key for key, truth in self.features.items() if truth.status != "done"]
        if len(waiting) < 2:
            return self.add(f"f{number}")
        actions = [self.move] * 6 + [self.event, self.approve, self.evidence, self.test] * 2
        action = self.random.choice([*actions, self.spec, self.edit, self.repair, self.spec])
        key = self.random.choice(waiting)
        with contextlib.suppress(HarnessError):
            action(key, self.features[key], number)
        return None

    def add(self, name):
        earlier = list(self.features)[-2:]
        truth = Truth(name, self.random.random() < 0.7, earlier[self.random.randint(0, 2) :])
        self.features[self.project.add(name, sdd=truth.sdd, depends_on=truth.depends_on)] = truth

    def move(self, key, truth, number):
        status = self.random.choice([*MOVES, "in_progress", "done"])
        name = f"r{number}" if self.random.random() < 0.2 and status != truth.status else None
        unmet = self.unmet(key, truth, status)
        self.seen.update(unmet if len(unmet) == 1 else [])
        try:
            self.project.update(key, status, name=name)
        except HarnessError as refusal:
            assert unmet, refusal
            raise
        assert not unmet
        self.seen[status, truth.sdd] += 1
        truth.status, truth.name = status, name or truth.name

    def unmet(self, key, truth, status):
        others = [other.status for k, other in self.features.items() if k != key]
        gates = {"spec": truth.sdd and truth.spec is None}
        if status in ("in_progress", "done"):
            gates["approval"] = truth.sdd and truth.approved_spec != truth.spec
            gates["dependency"] = any(self.features[k].status != "done" for k in truth.depends_on)
            gates["budget"] = truth.budget_spent
        if status == "in_progress":
            gates["branch"] = "in_progress" in others
        if status == "done":
            gates["proof"] = self.tested_source != self.source
            gates["evidence"] = truth.sdd and not truth.evidence
        return [] if status in ("pending", "blocked") else [g for g in gates if gates[g]]

    def event(self, key, truth, _number):
        loop = self.project.summary.loop_summary
        phase = loop["phase"] if loop and self.random.random() < 0.9 else self.random.choice(PHASES)
        outcome = self.random.choice(["ok", "failed", "failed", "rejected"])
        summary = self.project.event(key, phase, outcome, strategy_delta="x")["loop_summary"]
        truth.budget_spent = summary.get("blocked_reason") in BUDGET_STOPS

    def approve(self, key, truth, _number):
        if waiting_request(self.project.repo, key):
            truth.status = self.project.approve(key)["status"]
            truth.approved_spec, truth.budget_spent = truth.spec, False

    def spec(self, _key, truth, _number):
        if truth.sdd:
            truth.spec = self.random.choice([None, 1, 1, 1, 2])
            self.project.write_spec(truth.name, design=f"Way {truth.spec}" if truth.spec else "")

    def evidence(self, _key, truth, _number):
        flaw = self.random.choice([None, None, None, "impl", "review"])
        impl = "R1 -> test_header" if flaw == "impl" else IMPL
        self.project.write_evidence(truth.name, impl, REVIEW + "NOT APPROVED" * (flaw == "review"))
        truth.evidence = flaw is None

    def test(self, *_):
        passed = self.random.random() < 0.8
        self.project.run_tests(passed)
        self.tested_source = self.source if passed else None

    def edit(self, _key, _truth, number):
        self.source = number + 1
        self.project.write({"app.py": f"print({self.source})  # edited\n"})

    def repair(self, *_):
        apply_repairs(self.project.repo)


def test_a_status_changes_exactly_when_its_gates_are_met(tmp_path):
    seen = Counter()
    for seed, state in enumerate(["list", "files", "files"]):
        config = {"loopPolicy": {"maxAttemptsTotal": 1}, "scaffold": {"state": state}}
        project = Project.seeded(tmp_path / str(seed), **config)
        machine = Machine(project, seed)
        for number in range(400):
            machine.step(number)
            stored = sorted((f["id"], f["status"]) for f in project.backlog + project.history)
            assert stored == sorted((key, truth.status) for key, truth in machine.features.items())
        assert not project.failures().keys() & {"workflow.receipts", "workflow.evidence"}
        seen += machine.seen
    # Each gate was at some time the only one in the way, and features did get through.
    gates = {"spec", "approval", "dependency", "budget", "branch", "proof", "evidence"}
    assert seen.keys() >= gates | {("done", True), ("done", False), ("in_progress", True)}
