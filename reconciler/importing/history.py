"""harness 2.1.0 saved no originals, so its move of a CLAUDE.md or its like is read from git."""

from desired_state.clients.registry import CLIENTS
from desired_state.clients.repo_files import RepoFiles
from desired_state.content.model import IMPORTED_INSTRUCTIONS
from reconciler.importing.originals import own_instructions
from reconciler.importing.saved import SavedFile, SavedMove, SavedOriginal, digest_of
from resources.kinds.file import CONTENT, as_text
from resources.kinds.registry import KINDS
from resources.model import Content
from workspace import files, git
from workspace.repo import Repo

_INVENTORY = ".harness/inventory.json"


def unsaved_move(repo: Repo) -> SavedMove | None:
    """The files that lost their text in the change, committed or not, that made the source.

    None where the history does not reach back that far, or harness was not there yet.
    """
    root = repo.root
    if not files.exists(root / IMPORTED_INSTRUCTIONS):
        return None
    is_committed = git.file_at(root, "HEAD", IMPORTED_INSTRUCTIONS) is not None
    commit = git.commit_adding(root, IMPORTED_INSTRUCTIONS) if is_committed else None

    def after(path: str) -> bytes | None:
        return git.file_at(root, commit, path) if commit else files.read_bytes(root / path)

    source, originals = after(IMPORTED_INSTRUCTIONS), []
    owners = {path: client for client in reversed(CLIENTS) for path in own_instructions(client)}
    for path, client in owners.items():
        before = git.file_at(root, f"{commit}^" if commit else "HEAD", path)
        if before and _has_team_text(before) and not _has_team_text(after(path) or b""):
            theirs = Content(before)
            for key in ((), ("rules",)):
                theirs = KINDS["block"].remove(theirs, key, [CONTENT], {})
            saved = {path: SavedFile.of(theirs)}
            originals.append(SavedOriginal(client=client.name, path=path, files=saved))
    if not (source and originals and after(_INVENTORY)):
        return None
    digests = {IMPORTED_INSTRUCTIONS: digest_of(source)}
    return SavedMove(
        source=IMPORTED_INSTRUCTIONS, digests=digests, is_new=True, originals=originals
    )


def _has_team_text(data: bytes) -> bool:
    return bool(RepoFiles(read=lambda path: as_text(data)).team_text(""))
