"""Ask the gates what they would say of an edit, and keep the answers for the fast path."""

import contextlib
import time
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from cli.hooks.rules import FILE_NAME, seal
from desired_state.clients.registry import CLIENTS, managed_paths
from reconciler.protected_paths import protection_of
from workflow.backlog.branches import active_feature
from workflow.backlog.paths import SPECS_NAME, Places
from workflow.backlog.store import Backlog
from workflow.gates import edits
from workflow.gates.source import source_pattern
from workflow.gates.tree import state_paths
from workflow.hook_records import HookRecords
from workspace import freshness, stamps, watcher
from workspace.errors import HarnessError
from workspace.repo import Repo

if TYPE_CHECKING:
    from cli.hooks.rules import Rules, Verdicts


def compile_rules(records: HookRecords, specs: Collection[str]) -> "Rules":
    repo, started = Repo(Path(records.root)), time.time_ns()
    rules: Rules = {
        "seal": seal(records.root),
        "stamps": {},
        "wires": {str(client.name): client.hooks.wire for client in CLIENTS},
        "clients": [],
        "is_on": False,
        "gives_brief": True,  # It tells of a broken config.
        "is_partial": False,
        "verdicts": None,
    }
    unstamped: set[str] = set()
    with freshness.tracing() as read, contextlib.suppress(HarnessError):
        config = repo.config()
        rules["clients"], rules["is_on"] = list(config.scaffold.local_clients), config.gates.hooks
        rules["gives_brief"] = config.gates.hooks or config.scaffold.hooks
        rules["verdicts"] = verdicts = _lasting_verdicts(repo, specs)
        # Where the state is broken, what is protected stays so, and source is free.
        backlog = Backlog(repo)
        if not backlog.error:
            _add_workflow(verdicts, backlog, specs)
            unstamped = _unstamped(backlog)
    if not any(stamps.is_young(stamp, started) for stamp in read.values()):
        rules["stamps"] = {path: read[path] for path in read.keys() - unstamped}
        rules["is_partial"] = bool(unstamped)
        records.write(FILE_NAME, rules)
    return rules


def _lasting_verdicts(repo: Repo, specs: Collection[str]) -> "Verdicts":
    own_files = [*managed_paths(), *state_paths(Places(repo))]
    return {
        "protection": protection_of(repo),
        "source": source_pattern(repo.config(), own_files),
        "spec_roots": [f"{SPECS_NAME}/"],
        "refusal": None,
        "has_active": False,
        "specs": dict.fromkeys(specs),
    }


def _add_workflow(verdicts: "Verdicts", backlog: Backlog, specs: Collection[str]) -> None:
    active = active_feature(backlog)
    verdicts["spec_roots"], verdicts["has_active"] = edits.spec_roots(backlog), active is not None
    verdicts["source"] = edits.source_of(backlog, verdicts["source"])
    verdicts["refusal"] = edits.source_refusal(backlog, active)
    verdicts["specs"] |= edits.unapproved_specs(backlog, specs)


def _unstamped(backlog: Backlog) -> set[str]:
    """In a large backlog, the files of the features that are not in progress.

    Harness and git replace a file, which shows on its folder. Only an edit in place is missed, and
    no denial rests on that: it is checked against every file first.
    """
    paths = {str(backlog.path_of(feature)) for feature in backlog.everything}
    if len(paths) < watcher.MANY:
        return set()
    return paths - {str(backlog.path_of(each)) for each in backlog.with_status("in_progress")}
