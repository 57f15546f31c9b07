"""The first content of the workflow's files."""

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
