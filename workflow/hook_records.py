"""What the hooks keep in one checkout: small files under `.harness/cache/hooks/`.

The hook before an edit runs this, so it imports only what loads at once. A cloned repo may have
brought anything to that place, so no link is followed.
"""

import json
import os
import stat
import time

TYPE_CHECKING = False  # Importing `typing` would double the time that Python takes to start.
if TYPE_CHECKING:
    from typing import Any

# The parts of one conversation's records.
BASELINE = "baseline"  # the checkout as it was when the turn began
TURN = "turn"  # there from a prompt until the agent is let go
EDITED = "edited"  # the paths that its tools were given
OTHER_CHECKOUTS = "checkouts"  # in which it has edited too
SEND_BACKS = "send-backs"  # in a row
BRIEF_OWED = "brief-owed"

_MAX_BYTES = 8 * 1024 * 1024
_KEPT_SECONDS = 14 * 24 * 3600
_LONGEST_TURN_SECONDS = 4 * 3600  # One that is open for longer was broken off.
_CONVERSATION = "conversation-"
_TALLY = "tally"
_PLAINLY = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class HookRecords:
    """`root` is resolved. Nothing here raises: what cannot be read is absent."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._folder = os.path.realpath(os.path.join(root, ".harness", "cache", "hooks"))
        self._is_inside = self._folder.startswith(os.path.join(root, ""))

    def path(self, name: str) -> str:
        return os.path.join(self._folder, name)

    def read(self, name: str) -> "Any":
        return next(iter(self.lines(name)), None)

    def lines(self, name: str) -> "list[Any]":
        """The JSON values of a file, one to a line."""
        if not self._is_inside:
            return []
        try:
            with open(os.open(self.path(name), os.O_RDONLY | _PLAINLY), "rb") as file:
                data = file.read(min(os.fstat(file.fileno()).st_size, _MAX_BYTES))
            return list(json.loads(b"[%s]" % b",".join(data.split(b"\n")[:-1])))
        except (OSError, ValueError, RecursionError):
            return []

    def write(self, name: str, value: object) -> bool:
        """In one step, since a client may run several hooks at once. False where it failed."""
        temporary = f"{_CONVERSATION}{os.getpid()}.tmp"  # A name that `prune` clears.
        try:
            if self._put(temporary, value, os.O_TRUNC):
                os.replace(self.path(temporary), self.path(name))
                return True
        except OSError:
            pass
        return False

    def append(self, name: str, value: object) -> bool:
        return self._put(name, value, os.O_APPEND)

    def _put(self, name: str, value: object, how: int) -> bool:
        try:
            if not (self._is_inside and self._make_folder()):
                return False
            flags = os.O_WRONLY | os.O_CREAT | _PLAINLY | how
            with open(os.open(self.path(name), flags, 0o666), "wb") as file:
                file.write(json.dumps(value).encode() + b"\n")
        except OSError:
            return False
        return True

    def _make_folder(self) -> bool:
        """Not where harness has no folder of its own."""
        if os.path.isdir(self._folder):
            return True
        if not os.path.isdir(os.path.join(self.root, ".harness")):
            return False
        os.makedirs(self._folder, exist_ok=True)
        with open(self.path(".gitignore"), "w") as file:
            file.write("*\n")
        return True

    def remove(self, name: str) -> bool:
        """Whether it was there."""
        try:
            if self._is_inside:
                os.unlink(self.path(name))
        except OSError:
            return False
        return self._is_inside

    def written_ns(self, name: str) -> int | None:
        try:
            status = os.lstat(self.path(name))
        except OSError:
            return None
        return status.st_mtime_ns if stat.S_ISREG(status.st_mode) else None

    def prune(self) -> None:
        """Forget the conversations of long ago."""
        oldest = time.time_ns() - _KEPT_SECONDS * 10**9
        for name in self._names():
            if name.startswith(_CONVERSATION) and (self.written_ns(name) or oldest) < oldest:
                self.remove(name)

    def edited_by_others(self, conversation: str, since_ns: int) -> set[str]:
        """The paths given to the tools of the other conversations that have run since then."""
        own, paths = conversation_name(conversation, EDITED), set[str]()
        for name in self._names():
            if name.endswith(f".{EDITED}") and name != own:
                stem = name.removesuffix(EDITED)
                latest = max(self.written_ns(stem + part) or 0 for part in (BASELINE, EDITED))
                began = self.written_ns(stem + TURN) or 0
                if latest >= since_ns or began >= since_ns - _LONGEST_TURN_SECONDS * 10**9:
                    paths.update(map(str, self.lines(name)))
        return paths

    def _names(self) -> list[str]:
        return os.listdir(self._folder) if os.path.isdir(self._folder) else []

    def note_fired(self, client: str, event: str) -> None:
        """The first time, and at each start. Every write makes a running server look again."""
        if event == "start" or not self.fired_ns(client, event):
            self.write(fired_name(client, event), self._checkout())

    def fired_ns(self, client: str, event: str) -> int | None:
        """When that was noted, if in this very checkout."""
        name = fired_name(client, event)
        return self.written_ns(name) if self.read(name) == self._checkout() else None

    def _checkout(self) -> list[object]:
        return [self.root, os.stat(self.root).st_ino]

    def count(self, outcome: str, client: str, reason: str) -> None:
        """An appended line needs no lock."""
        self.append(_TALLY, f"{outcome} {client} {reason}")

    def counts(self) -> "dict[str, Any]":
        """Denials and send-backs, in the form of the other metrics."""
        counts: dict[str, Any] = {}
        rows = [str(line).split(" ") for line in self.lines(_TALLY)]
        for outcome in ("denials", "send_backs"):
            found = [row for row in rows if len(row) == 3 and row[0] == outcome]
            counts[f"hook_{outcome}"] = len(found)
            for column, name in enumerate(("client", "reason"), start=1):
                values = [row[column] for row in found]
                by_value = {value: values.count(value) for value in sorted(set(values))}
                counts[f"hook_{outcome}_by_{name}"] = by_value
        return counts

    def reset_counts(self) -> None:
        self.remove(_TALLY)


def fired_name(client: str, event: str) -> str:
    return f"fired-{client}-{event}"


def crash_name(client: str) -> str:
    return f"crash-{client}"


def conversation_name(conversation: str, part: str) -> str:
    """A client's id for a conversation may hold anything."""
    safe = "".join(c if c.isascii() and c.isalnum() else "-" for c in conversation[-100:])
    return f"{_CONVERSATION}{safe}.{part}"
