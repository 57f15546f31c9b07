"""The workflow's part of `doctor` and `verify`. It writes nothing and starts no process."""

from workflow.backlog.store import Backlog
from workflow.checks import gates, loops, records
from workflow.checks.subject import Subject
from workspace.checks import check, folded, run_checks
from workspace.conditions import Condition
from workspace.repo import Repo

# Each check, with what to say for each of its codes that has no failure.
_OF_FILES = {
    records.one_format: {},
    records.shapes: {
        "workflow.feature_list.valid": "The backlog is well formed",
        "workflow.feature_history.valid": "The history is well formed",
    },
    records.notes: {"workflow.progress.valid": "The progress notes are readable"},
    gates.testing_declared: {"workflow.testing.declared": "Closing a feature needs a test run"},
}
_OF_FEATURES = {
    records.identities: {"workflow.ids.unique": "Feature ids are unique"},
    records.one_per_branch: {
        "workflow.single_in_progress": "No branch has two features in progress"
    },
    records.dependencies: {"workflow.dependencies": "Dependencies are in order"},
    gates.open_specs: {
        "workflow.specs": "Specs are complete where needed",
        "workflow.approval": "Approvals are valid",
    },
    gates.closed_features: {
        "workflow.receipts": "Closed features have their receipts",
        "workflow.evidence": "Closed SDD features have their evidence",
    },
    loops.loops: {
        "loop.file.valid": "Loop files are readable",
        "loop.active.missing": "Features in progress have a loop",
        "loop.feature.inconsistent_terminal": "Loops agree with statuses",
    },
}

for _function, _passing in _OF_FILES.items():
    check(Subject, _passing)(_function)
for _function, _passing in _OF_FEATURES.items():
    # With half of the features unknown, these rules would only mislead.
    check(Subject, _passing, when=lambda subject: not subject.backlog.error)(_function)


def check_workflow(repo: Repo, inherited_through_id: int) -> list[Condition]:
    """Never raises. Features up to `inherited_through_id` get warnings for what they lack."""
    return folded(run_checks(repo, Subject(Backlog(repo), inherited_through_id)))
