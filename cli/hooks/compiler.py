"""Ask the gates what they would say of an edit, and keep the answers for the fast path."""

import contextlib
import os
import time
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from cli.hooks import compiled
from desired_state.clients.registry import CLIENTS, managed_paths
from reconciler.protected_paths import protection_of
from workflow.backlog.branches import active_feature
from workflow.backlog.paths import SPECS_NAME, Places
from workflow.backlog.store import Backlog
from workflow.gates import edits
from workflow.gates.source import source_pattern
from workflow.gates.tree import state_paths
from workflow.hook_records import HookRecords
from workspace import freshness
from workspace.errors import HarnessError
from workspace.repo import Repo

if TYPE_CHECKING:
    from cli.hooks.compiled import Gates, Rules

# File times move in ticks, so a second edit could share the stamp of a file that is this young.
_CLOCK_TICK_NS = 20_000_000
_WATCHED_FEATURES = 128


def compile_rules(records: HookRecords, specs: Collection[str]) -> "Rules":
    repo, started = Repo(Path(records.root)), time.time_ns()
    wires = {str(client.name): client.hooks.wire for client in CLIENTS}
    seal = compiled.seal(records.root)
    rules: Rules = {"seal": seal, "stamps": {}, "wires": wires, "clients": [], "gates": None}
    backlog = None
    with freshness.tracing() as read, contextlib.suppress(HarnessError):
        config = repo.config()
        if config.gates.hooks:
            rules["clients"] = list(config.scaffold.local_clients)
            rules["gates"] = gates = _lasting_gates(repo, specs)
            # Where the state is broken, what is protected stays so, and source is free.
            backlog = Backlog(repo)
            if not backlog.error:
                _add_workflow(gates, backlog, specs)
    moments = (moment for stamp in read.values() if stamp for moment in stamp[:2])
    if not any(abs(started - moment) < _CLOCK_TICK_NS for moment in moments):
        watched = read.keys() - (_unwatched(backlog, read) if backlog else ())
        rules["stamps"] = {path: list(s) if (s := read[path]) else None for path in watched}
        records.write(compiled.RULES_NAME, rules)
    return rules


def _lasting_gates(repo: Repo, specs: Collection[str]) -> "Gates":
    own_files = [*managed_paths(), *state_paths(Places(repo))]
    return {
        "protection": protection_of(repo),
        "source": source_pattern(repo.config(), own_files),
        "spec_roots": [f"{SPECS_NAME}/"],
        "refusal": None,
        "has_active": False,
        "specs": dict.fromkeys(specs),
    }


def _add_workflow(gates: "Gates", backlog: Backlog, specs: Collection[str]) -> None:
    active = active_feature(backlog)
    gates["spec_roots"], gates["has_active"] = edits.spec_roots(backlog), active is not None
    gates["source"] = edits.source_of(backlog, gates["source"])
    gates["refusal"] = edits.source_refusal(backlog, active)
    gates["specs"] |= edits.unapproved_specs(backlog, specs)


def _unwatched(backlog: Backlog, read: Collection[str]) -> set[str]:
    """In a large backlog, the files of the features that are not in progress.

    Harness and git replace a file, which shows on its folder. Only an edit in place is missed.
    """
    folder = os.path.join(backlog.places.features, "")
    found = {path for path in read if path.startswith(folder)}
    if len(found) <= _WATCHED_FEATURES:
        return set()
    return found - {str(backlog.path_of(each)) for each in backlog.with_status("in_progress")}
