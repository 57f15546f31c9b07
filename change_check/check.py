"""Judge everything since the merge base, under the base's config."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from change_check import guards
from change_check.base import Change, read_change
from change_check.proof.claims import with_claims, with_trail
from change_check.report import ChangeReport, Finding
from change_check.runners import runner_findings
from change_check.scripts import Scripts
from change_check.standards import standards_findings
from testing.weakened import Weakening, weakened_in
from workspace import text
from workspace.processes import Variables
from workspace.repo import Repo


class ClientFiles(NamedTuple):
    """What the clients' registry knows."""

    settings: Sequence[str] = ()  # files and folders, or globs of them, that may hold hooks
    managed: Sequence[str] = ()  # no source; a folder ends in `/`


def check_change(
    repo: Repo,
    base: str,
    client_files: ClientFiles,
    *,
    run: bool = False,
    announce: Callable[[str], None] = lambda _: None,
    cancel: threading.Event | None = None,
    env: Variables | None = None,
) -> ChangeReport:
    """The working tree against its merge base with `base`. Without `run`, nothing is written.

    `announce` hears of each test run before it starts. Raises `HarnessError` where git lacks
    the base. The checks of a plain `verify` are not part of this: see `failing_on`.
    `cancel` and `env` are for the test runs. A report means nothing once `cancel` is set.
    """
    change = read_change(repo, base)
    scripts = Scripts(change.diff, change.rules.testing.commands)
    findings = [
        *change.doubts,
        *_test_findings(change),
        *guards.config_findings(change),
        *guards.guarded_file_findings(change, client_files.settings),
        *scripts.findings,
        *runner_findings(change.diff),
        *standards_findings(change.diff, scripts.lines),
    ]
    report = ChangeReport(base, change.merge_base, len(change.diff.paths), findings)
    if not run:
        return with_claims(*with_trail(report, change, client_files.managed, None))
    # The start of a plain `verify --base` does not pay for what runs the tests.
    from change_check.copies import Caller
    from change_check.tried import with_runs

    caller = Caller(announce, cancel, env)
    return with_runs(report, change, scripts.whole_files, client_files.managed, caller)


def _test_findings(change: Change) -> Iterator[Finding]:
    """One for each file and kind, so that a deleted file is one line."""
    alike: dict[tuple[str, str], list[Weakening]] = defaultdict(list)
    for each in weakened_in(change.diff, change.rules):
        alike[each.path, each.kind].append(each)
    for first, *others in alike.values():
        message = first.message
        if others:
            message += f". The same goes for {text.listed((each.test for each in others), 4)}"
        names = tuple(each.name for each in (first, *others))
        yield Finding("needs_person", f"tests.{first.kind}", message, first.path, first.line, names)
