"""What git is told about merging the workflow's files."""

from workflow.backlog.paths import FEATURES_NAME, LIST_NAMES

# Patterns for .gitattributes, relative to the folder that holds the backlog.
MERGED_FILES = (
    *LIST_NAMES,
    "progress/current.md",
    "progress/history.md",
    "progress/head_*.md",
    "progress/notes_*.md",
    "**/metrics/loops/*.json",
)
MERGED_BY_FORMAT = {
    "list": MERGED_FILES,
    # Here only work on one and the same feature needs the driver.
    "files": (f"{FEATURES_NAME}/*.json", *MERGED_FILES[-3:]),
}

# A driver that just fails leaves our side with no markers, and theirs is then lost. So whenever
# harness is absent or gives up, which leaves %A untouched, git's own line merge takes over.
DRIVER_COMMAND = (
    "harness merge-driver %O %A %B %P || git merge-file -L ours -L base -L theirs %A %O %B"
)
