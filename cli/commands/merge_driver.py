"""`harness merge-driver`: git runs this for the files that are marked `merge=harness`."""

from pathlib import Path

from workflow.merge.driver import merge_file
from workspace import files
from workspace.errors import ContentError


def merge_driver(base: Path, ours: Path, theirs: Path, path: str) -> None:
    """Merge BASE, OURS and THEIRS of the file PATH into OURS. On failure OURS is untouched."""
    old, mine, other = (files.read_bytes(side) or b"" for side in (base, ours, theirs))
    try:
        merged = merge_file(path, old, mine, other, keep_both=False)
    except ContentError as error:
        raise ContentError(f"{error.cause}; leaving it to git's line merge").in_file(
            path
        ) from error
    files.write_atomic(ours, merged)
