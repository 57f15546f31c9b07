"""The first content of the workflow's files."""

from workflow.backlog.list_format import BACKLOG_KEY, HISTORY_KEY
from workflow.backlog.paths import Places
from workspace import json_text
from workspace.repo import Repo

CURRENT_NOTES = """\
# Current work

> Notes on the feature in hand. They move to history.md when it closes.

- **Active feature:** _none_
- **Started:** _—_

## Plan

_—_

## Log

_—_

## Next step

_—_
"""

PAST_NOTES = """\
# History

> Closed features and finished sessions, newest last. Only add to this file.

---
"""

FEATURES_README = """\
# Features

Each feature is one file, named by its id, and is closed in place. Its notes are
in `../progress/`. List and change features with `harness feature`.

Keep this file: it marks the format. `harness migrate --state list` goes back.
"""


def seed_files(repo: Repo) -> dict[str, str]:
    places = Places(repo)
    if places.format == "files":
        return {repo.display(places.features_readme): FEATURES_README}
    return {
        repo.display(places.backlog): json_text.pretty({BACKLOG_KEY: []}),
        repo.display(places.history): json_text.pretty({HISTORY_KEY: []}),
        repo.display(places.current_notes): CURRENT_NOTES,
        repo.display(places.past_notes): PAST_NOTES,
    }
