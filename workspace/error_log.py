"""The log of an error that harness did not expect, with what a bug report needs."""

import platform
import sys
import tempfile
import traceback
from importlib import metadata

from workspace import git
from workspace.version import VERSION

_LONGEST_SUMMARY = 200


def record(error: BaseException, doing: str) -> str:
    """Write the log, and return one line that names the error and the log.

    The log holds no arguments and no variables, which may be secret. It lies in the temporary
    folder, the one place that every client's sandbox lets us write.
    """
    libraries = sorted(f"{each.name}=={each.version}" for each in metadata.distributions())
    lines = [
        f"While running: {doing}",
        f"harness {VERSION}",
        f"Python {sys.version}",
        git.version(),
        platform.platform(),
        "",
        "".join(traceback.format_exception(error)),
        f"Installed: {' '.join(libraries)}\n",
    ]
    with tempfile.NamedTemporaryFile(prefix="harness-error-", suffix=".log", delete=False) as log:
        log.write("\n".join(lines).encode(errors="backslashreplace"))
    summary = " ".join(f"{type(error).__name__}: {error}".split())[:_LONGEST_SUMMARY]
    return f"Unexpected error ({summary}). To report it, attach {log.name}"
