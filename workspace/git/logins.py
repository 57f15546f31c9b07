"""A remote's address, and the password with which git reaches it."""

import contextlib
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from workspace.git.command import line, run

_HELPER_SECONDS = 30
_ASK_NOBODY = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}


class Login:
    """A URL with a user and a password, which git uses for that host alone. It has no `repr`."""

    def __init__(self, url: str) -> None:
        self.url = url


def remote_url(root: Path, remote: str) -> str:
    """Where git pushes to. Where `insteadOf` makes that a folder, the URL as it was written."""
    pushed_to = line(root, "remote", "get-url", "--push", "--", remote) or ""
    is_folder = pushed_to.startswith("file://") or (root / pushed_to).is_dir()
    return (line(root, "config", f"remote.{remote}.url") or "") if is_folder else pushed_to


def has_login(root: Path, url: str) -> bool:
    """Whether git gets a password for this URL without asking a person."""
    asked = f"url={url}\n\n".encode(errors="replace")
    result = run(root, "credential", "fill", stdin=asked, env=_ASK_NOBODY, timeout=_HELPER_SECONDS)
    rows = result.stdout.splitlines()
    return any(row.startswith(b"password=") and row != b"password=" for row in rows)


@contextlib.contextmanager
def lent(login: Login | None) -> Iterator[tuple[str, ...]]:
    """Options that give one git command the login.

    It lies in a private file for that long: a variable or an argument would reach the hooks. The
    user's own helpers are left out, or git would have them store it.
    """
    if login is None:
        yield ()
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "login")
        file.write_bytes(f"{login.url}\n".encode())
        helper = f"store --file={shlex.quote(file.as_posix())}"
        yield ("-c", "credential.helper=", "-c", f"credential.helper={helper}")
