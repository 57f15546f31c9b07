"""Receipts: a testing command passed on exactly this content of the working tree."""

import contextlib
import json
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from testing.reports import Gap, Report, ReportedTest, joined
from workflow.backlog.feature import Feature
from workflow.backlog.paths import Places
from workflow.gates.required import required_commands
from workflow.gates.tree import TreeContent, read_tree
from workspace import clock, files, git, json_text, text
from workspace.config.testing import DeclaredCommand, Testing
from workspace.errors import HarnessError, describe_os_error
from workspace.repo import Repo

_RECEIPTS_NAME = "receipts.json"
_REPORTS_NAME = "reported-tests.json"
_LAST_EDIT_NAME = "last-edit"
_CODE = (
    r"\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|cs|fs|rb|php|swift|dart|exs?|lua"
    r"|[ch](?:pp)?|cc|sh|sql)$"
)
_OUTPUT_FOLDER = (
    r"(?:^|/)(?:\.[^/]+|build|dist|out|target|obj|node_modules|coverage|htmlcov|[\w-]*reports?)/"
)
_UNCOUNTED = " The count of tests is not known: name a JUnit `report` in the config for that."


@dataclass
class Run:
    """The caller sets `passed` and `report`, and reads the rest afterwards."""

    passed: bool = False
    receipt_note: str | None = None
    report: Report | None = None
    receipt: dict[str, str] | None = None


class ReceiptStatus(NamedTuple):
    """One command that a close needs, with its receipt or with what to do for one."""

    command: str
    receipt: dict[str, str] | None
    problem: str | None


class _Kept(NamedTuple):
    receipts: dict[str, dict[str, str]]  # by the key of the command
    generated: dict[str, str]  # path to hash, of untracked files as testing commands left them


@contextlib.contextmanager
def recording_receipt(
    repo: Repo, command: str, *, declared: DeclaredCommand | None = None
) -> Iterator[Run]:
    """Around one run of any command. Trouble with the receipt never stops the command."""
    run, places = Run(), Places(repo)
    before, last_edit = None, ""
    if declared is None:
        commands = repo.config().testing.commands
        declared = next((each for each in commands if each.key == command.strip()), None)
    if declared:
        with _noting_failure(repo, run):
            last_edit = _last_edit(places)
            before = read_tree(places, remember=True)
    yield run
    if declared and before is not None:
        with _noting_failure(repo, run):
            run.receipt_note = _settle(places, declared, run, before, last_edit)


def note_edit(places: Places, path: str) -> None:
    """Call under the lock, after the write. A run that is under way then gives no receipt.

    Without this, an edit to an untracked file would pass for the command's own output.
    """
    files.make_local_folder(places.inside(places.cache))
    places.write(places.cache / _LAST_EDIT_NAME, f"{os.urandom(8).hex()} {path}")


def _last_edit(places: Places) -> str:
    return (files.read_bytes(places.cache / _LAST_EDIT_NAME) or b"").decode(errors="replace")


@contextlib.contextmanager
def _noting_failure(repo: Repo, run: Run) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        run.receipt_note = f"No receipt: {describe_os_error(error)}"
    except HarnessError as error:
        run.receipt_note = f"No receipt: {repo.describe(error)}"


def _settle(
    places: Places, declared: DeclaredCommand, run: Run, before: TreeContent, last_edit: str
) -> str | None:
    passed, key, receipt = run.passed, declared.key, None
    after = read_tree(places, remember=True)
    changed = {path for path, _ in before.hashes.items() ^ after.hashes.items()}
    with places.repo.lock():
        receipts, earlier = _read_kept(places)
        # Nobody can tell who wrote an untracked file, but tests seldom write code.
        code = {path for path in changed - earlier.keys() if _looks_like_code(path)}
        edited = sorted(changed & (before.tracked | after.tracked | code))
        written = changed.difference(edited)
        edit = _last_edit(places)
        if edit != last_edit:
            edited = edited or [edit.partition(" ")[2]]
            written &= earlier.keys()
        generated = {
            path: content
            for path, content in after.hashes.items()
            if path in written or earlier.get(path) == content
        }
        digest = after.digest(generated)
        files.make_local_folder(places.inside(places.cache))
        if passed and not edited:
            receipt = {"command": declared.command, "tree": digest, "at": clock.timestamp()}
            if declared.folder != ".":
                receipt["folder"] = declared.folder
            if declared.runs_tests:
                receipt["tests"] = str(run.report.ran) if run.report else "not known"
            receipts[key] = receipt
            _keep_report(places, key, receipt, run.report)
        elif receipts.get(key, {}).get("tree") == digest:
            del receipts[key]  # The latest run on this content is the one that counts.
        stored = {"version": 1, "receipts": receipts, "generated": generated}
        places.write(places.cache / _RECEIPTS_NAME, json_text.pretty(stored))
    run.receipt = receipt
    if passed and edited:
        return (
            f"No receipt: {text.listed(edited, 5)} changed during the run. Run it again; "
            "if the command itself writes there, have git ignore the file, and untrack it."
        )
    if not passed:
        return None
    uncounted = declared.runs_tests and run.report is None
    return "Receipt kept. It holds until a file changes." + (_UNCOUNTED if uncounted else "")


def _looks_like_code(path: str) -> bool:
    return bool(re.search(_CODE, path)) and not re.search(_OUTPUT_FOLDER, path)


def _read_kept(places: Places) -> _Kept:
    """Receipts can be earned again, so a damaged file just holds none."""
    with contextlib.suppress(HarnessError, LookupError, TypeError, ValueError, AttributeError):
        stored = json_text.read_json(places.cache / _RECEIPTS_NAME)
        receipts = {command: dict(each) for command, each in stored["receipts"].items()}
        return _Kept(receipts, dict(stored["generated"]))
    return _Kept({}, {})


def generated_files(places: Places) -> dict[str, str]:
    """Path to hash, of the untracked files as testing commands left them."""
    return _read_kept(places).generated


def _keep_report(places: Places, key: str, receipt: dict[str, str], report: Report | None) -> None:
    """Apart from the receipts, which are read far more often."""
    reports = _read_reports(places)
    if report or key in reports:
        reports.pop(key, None)
        if report:
            reports[key] = {"receipt": receipt, "tests": report.tests, "gaps": report.gaps}
        places.write(places.cache / _REPORTS_NAME, json.dumps(reports))


def _read_reports(places: Places) -> dict[str, Any]:
    with contextlib.suppress(HarnessError, TypeError, ValueError, RecursionError):
        return dict(json.loads(files.read_bytes(places.cache / _REPORTS_NAME) or b"{}"))
    return {}


def _standing(
    places: Places, commands: list[DeclaredCommand]
) -> tuple[dict[str, dict[str, str]], set[str]]:
    """The receipts that hold for the tree as it is, by key, and the keys of those gone stale."""
    receipts, generated = _read_kept(places)
    keys = receipts.keys() & {each.key for each in commands}
    digest = read_tree(places).digest(generated) if keys else None
    valid = {key: receipts[key] for key in keys if receipts[key].get("tree") == digest}
    return valid, keys - valid.keys()


def receipt_statuses(repo: Repo, feature: Feature | None = None) -> list[ReceiptStatus]:
    """For each command that closing `feature`, or the one in progress, needs. Writes nothing."""
    commands = required_commands(repo, feature)
    try:
        valid, stale = _standing(Places(repo), commands)
    except git.GitError as error:
        problem = f"No receipt can be checked: {error}"
        return [ReceiptStatus(each.command, None, problem) for each in commands]
    return [
        ReceiptStatus(each.command, valid[each.key], None)
        if each.key in valid
        else ReceiptStatus(each.command, None, _advice(each, each.key in stale))
        for each in commands
    ]


def _advice(declared: DeclaredCommand, stale: bool) -> str:
    cause = "Files have changed since the tests passed" if stale else "No test run has passed"
    if declared.folder == ".":
        how = f"{declared.label} with run_command (or `harness test` in a shell)"
    else:
        how = f"`harness test {declared.name}` with run_command or in a shell"
    return f"{cause}. Run {how} after the last edit."


def missing_receipts(repo: Repo, feature: Feature | None = None) -> list[DeclaredCommand]:
    """The required commands that have not passed on this content. Writes nothing.

    Only files whose stamp changed since the last run are opened. Raises `GitError`.
    """
    commands = required_commands(repo, feature)
    valid, _ = _standing(Places(repo), commands)
    return [each for each in commands if each.key not in valid]


def reported_tests(repo: Repo) -> Report | None:
    """The tests of the runs whose receipts hold now. None where no command runs tests."""
    commands = [each for each in repo.config().testing.commands if each.runs_tests or each.report]
    if not commands:
        return None
    places = Places(repo)
    receipts, kept = _standing(places, commands)[0], _read_reports(places)
    return joined(
        [_report_of(each, receipts[each.key], kept) for each in commands if each.key in receipts]
    )


def _report_of(declared: DeclaredCommand, receipt: dict[str, str], kept: dict[str, Any]) -> Report:
    with contextlib.suppress(LookupError, TypeError, ValueError):
        stored = kept[declared.key]
        if stored["receipt"] == receipt:
            gaps = tuple(Gap(folder, tuple(named)) for folder, named in stored.get("gaps", ()))
            return Report([ReportedTest(*test) for test in stored["tests"]], gaps=gaps)
    # A lost record proves nothing, while a command that never named its tests can show no more.
    is_uncounted = declared.runs_tests and not (
        declared.report or receipt.get("tests", "").isdigit()
    )
    return Report([], gaps=(Gap(declared.folder),) if is_uncounted else ())


def closed_receipt_problems(
    feature: Feature, testing: Testing, changed: Collection[str] = ()
) -> list[str]:
    """Why a closed feature's receipts are not those that `testing` asks of a change to `changed`.

    A receipt is not signed, so this finds a careless forgery and no other.
    """
    receipts = feature.get("receipts")
    if not isinstance(receipts, list) or not all(map(_is_receipt, receipts)):
        return ["has a receipt that harness did not write" if receipts else "has no receipt"]
    if len({each["tree"] for each in receipts}) > 1:
        return ["has receipts for different contents of the tree"]
    held = [(each["command"], each.get("folder", ".")) for each in receipts]
    return [
        f"has no receipt for {each.label}"
        for each in testing.required(changed)
        if (each.command, each.folder) not in held
    ]


def _is_receipt(receipt: Any) -> bool:
    try:
        datetime.fromisoformat(receipt["at"])
        return bool(receipt["command"] and re.fullmatch(r"sha256:[0-9a-f]{64}", receipt["tree"]))
    except (LookupError, TypeError, ValueError):
        return False
