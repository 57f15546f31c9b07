"""Keep secret files and credentials out of the runner's commits, and out of its agents' own."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from runner.clone import Clone
from workspace import git
from workspace.git import branching, searching
from workspace.git.branching import TreeChange
from workspace.secrets import names
from workspace.secrets.credentials import credentials_in
from workspace.secrets.masking import MASK, env_file_values, masked, secrets_at_hand

_SHORTEST_CREDENTIAL = 16  # A shorter text is spared the half second that loading the rules takes.


class Leak(NamedTuple):
    path: str
    what: str  # never the secret itself
    is_in_work: bool  # it is a credential in an ordinary file, which the branch now lacks


def leaks_between(clone: Clone, old: str, new: str, copied_in: Collection[str] = ()) -> list[Leak]:
    """What `new` adds. A secret that `old` holds already is the team's own choice."""
    changes = branching.tree_changes(clone.top, old, new)
    changes = [each for each in changes if each.mode != git.SUBMODULE_MODE]
    allowed, leaks, to_read = clone.config.not_secret, [], []
    for change in changes:
        path, is_new = clone.in_repo(change.path), change.old_blob is None
        if is_new and (change.path in copied_in or names.is_secret_file(path, allowed)):
            leaks.append(Leak(change.path, "a secret file", is_in_work=False))
        elif change.new_blob and not names.is_let_through(path, allowed):
            to_read.append(change)
    return [*leaks, *_credentials(clone, old, to_read, changes)]


def _credentials(
    clone: Clone, old: str, to_read: list[TreeChange], every: list[TreeChange]
) -> Iterator[Leak]:
    old_texts: list[str] | None = None
    at_hand = secrets_at_hand(clone.repo.root)
    for change, content in zip(to_read, _texts(clone, [c.new_blob for c in to_read]), strict=True):
        found = credentials_in(content) if len(content) >= _SHORTEST_CREDENTIAL else []
        if found and old_texts is None:  # Of all the changed files, since a file may have moved.
            old_texts = _texts(clone, [each.old_blob for each in every])
        new = [each for each in found if not any(each.value in text for text in old_texts or ())]
        copied = _uncommitted(clone, old, at_hand, content)
        if new:
            what = f"a credential ({new[0].kind}) on line {new[0].line}"
            yield Leak(change.path, what, is_in_work=True)
        elif copied:
            line = content.count("\n", 0, min(map(content.index, copied))) + 1
            what = f"a secret of your environment or a .env file on line {line}"
            yield Leak(change.path, what, is_in_work=True)


def _uncommitted(clone: Clone, revision: str, values: Iterable[str], words: str) -> list[str]:
    """Those of `values` in `words`. One that the team has committed, as in a sample, is known."""
    found = (value for value in values if value in words)
    return [value for value in found if not searching.is_held_by(clone.top, revision, value)]


def _texts(clone: Clone, blobs: list[str | None]) -> list[str]:
    contents = git.read_objects(clone.top, list(filter(None, blobs)))
    return [(each or b"").decode(errors="replace") for each in contents]


def holds_credential(words: str) -> bool:
    return len(words) >= _SHORTEST_CREDENTIAL and bool(credentials_in(words))


def without_secrets(clone: Clone, words: str) -> str:
    """For what a person or a check said, before it goes into a commit."""
    for found in credentials_in(words) if len(words) >= _SHORTEST_CREDENTIAL else ():
        words = words.replace(found.value, MASK)
    return quoted_safely(clone, words)


def agents_words(clone: Clone, words: str) -> str:
    """What of them may go into a commit. An agent may have read any line of a `.env` file."""
    private = _uncommitted(clone, clone.base, env_file_values(clone.repo.root), words)
    return masked(without_secrets(clone, words), private)


def quoted_safely(clone: Clone, words: str) -> str:
    """For a message of harness's own, which may quote a line that a command printed."""
    return masked(words, secrets_at_hand(clone.repo.root))
