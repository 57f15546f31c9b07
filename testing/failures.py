"""What went wrong in a run, test by test, in place of its log."""

from pathlib import Path
from typing import NamedTuple

from testing.running import CommandRun
from workspace import text
from workspace.secrets.masking import masked, secrets_at_hand

_MAX_LISTED = 15
_SHARED_CHARS = 6000  # by the messages of those


class Failure(NamedTuple):
    test: str  # or the file that did not load
    message: str


def failures_of(run: CommandRun, root: Path) -> tuple[list[Failure], int]:
    """The first failures, free of secrets, and the number of those left out."""
    report = run.shown
    found = [Failure(each.file, f"did not load: {each.message}") for each in report.unloaded]
    found += [Failure(test.label, test.message) for test in report.failed]
    listed = found[:_MAX_LISTED]
    secrets = secrets_at_hand(root) if listed else set()

    def shown(said: str, limit: int) -> str:
        return text.clip(masked(said, secrets), limit)

    room = _SHARED_CHARS // max(len(listed), 1)
    failures = [Failure(shown(test, 200), shown(message, room)) for test, message in listed]
    return failures, len(found) - len(listed)


def explains(run: CommandRun) -> bool:
    """Whether each failure has a message, so that the log would add nothing."""
    messages = [each.message for each in run.shown.unloaded] + [t.message for t in run.shown.failed]
    return bool(messages) and all(messages)
