"""The state is in the format that the config names, and in no other."""

from collections.abc import Iterator

from workflow.backlog.strays import strays
from workflow.checks.subject import REPAIR, Subject
from workspace import files, text
from workspace.checks import check
from workspace.conditions import Condition
from workspace.errors import FileError

CODE = "workflow.state.format"


@check(Subject)
def one_format(subject: Subject) -> Iterator[Condition]:
    places, repo = subject.places, subject.backlog.repo
    try:
        wanted = repo.config().scaffold.state if files.exists(repo.config_path) else places.format
    except FileError:
        wanted = places.format  # The config has a check of its own.
    if files.exists(places.migration_flag):
        message = "A migration of the backlog was cut short, and no feature can change"
        yield Condition(CODE, "error", message, REPAIR, path=subject.backlog_path)
    elif wanted != places.format:
        message = f"scaffold.state is {wanted}, but the backlog is still kept as {places.format}"
        command = f"harness migrate --state {wanted}"
        yield Condition(CODE, "warn", message, command, path=repo.display(repo.config_path))
    elif found := [repo.display(path) for path in strays(places)]:
        message = (
            f"Not read, since the backlog is kept as {places.format}: {text.listed(found, 4)}. "
            "An older harness or a branch from before the migration wrote there"
        )
        yield Condition(CODE, "warn", message, REPAIR, path=found[0])
