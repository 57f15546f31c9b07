"""What the tools may hand over: no secret, nothing ignored, and nothing that the client withholds.

A path counts as named and as resolved.
"""

import os
import unicodedata
from collections.abc import Callable
from pathlib import Path

from mcp_server.session import Session
from mcp_server.tool import Call
from reconciler.protected_paths import WORKFLOW_FILES, inside, path_key, resolved_key, spellings
from workflow.backlog.paths import SPECS_NAME
from workspace.config.model import Config
from workspace.errors import FileError
from workspace.repo import Repo
from workspace.search.visible import Hidden, hidden_by_git, hidden_by_name
from workspace.secrets.names import NOT_SECRET

# For each tool, a file that stands for what it answers from.
_RECORDS = {
    "harness_status": "progress/current.md",
    "harness_loop_status": "metrics/loops/loop.json",
    "harness_metrics": "metrics/session.json",
    "inbox_list": "inbox/item.md",
    **dict.fromkeys(
        ("mem_search", "mem_context", "mem_get", "mem_get_observation"), "memory.sqlite"
    ),
}
# Agents work from the Markdown in these, also where a team keeps it out of git.
_OWN_PROSE = (SPECS_NAME, ".harness-docs", "CHECKPOINTS.md")


def as_stored(repo: Repo, name: str) -> str:
    """A path as an agent gave it, relative to the root and in the normal form that is on disk."""
    given = Path(name)
    if given.is_absolute():
        # The root may be named through a link, as `/tmp` is on macOS.
        roots = (folder for folder in (*given.parents[::-1], given) if _leads_to(folder, repo.root))
        root = next(roots, None)
        if root is None:
            raise FileError(name, "is outside the repo; give a path relative to the repo's root")
        name = given.relative_to(root).as_posix() + ("/" if name.endswith("/") else "")
    if name.isascii():
        return name
    parts = name.split("/")
    for depth, part in enumerate(parts):
        folder = repo.root.joinpath(*parts[:depth])
        forms = (part, unicodedata.normalize("NFC", part), unicodedata.normalize("NFD", part))
        parts[depth] = next((form for form in forms if os.path.lexists(folder / form)), part)
    return "/".join(parts)


def _leads_to(path: Path, root: Path) -> bool:
    return "\0" not in str(path) and Path(os.path.realpath(path)) == root


def why_hidden(repo: Repo, config: Config, name: str) -> set[Hidden]:
    """Empty for a file that an agent may see. Raises for a path that leaves the repo."""
    path = inside(repo, name)
    named, resolved = (why_name_is_hidden(repo, config, s) for s in spellings(repo, name, path))
    target = repo.display(path)
    is_own_prose = target.partition("/")[0] in _OWN_PROSE and path.suffix == ".md"
    is_own = is_own_prose or _is_workflow_file(path, repo.harness_dir, repo.state_dir)
    if not (resolved or is_own) and hidden_by_git(repo.root, config, target):
        return named | {Hidden.GIT_IGNORED}
    return named | resolved


def why_name_is_hidden(repo: Repo, config: Config, name: str) -> set[Hidden]:
    reasons = hidden_by_name(config, name, opens=path_key(name).strip("/"))
    is_state = _is_workflow_file(repo.root / name, repo.harness_dir)
    return reasons - {Hidden.IGNORED} if is_state else reasons


def _is_workflow_file(path: Path, *folders: Path) -> bool:
    """Only by its own place: a link in the state opens nothing that lies elsewhere."""
    keys = {key for folder in folders for key in (path_key(folder), resolved_key(folder))}
    return path_key(path).startswith(tuple(f"{k}{name}/" for k in keys for name in WORKFLOW_FILES))


def refusal(name: str, reasons: set[Hidden]) -> FileError:
    """Names the key of the config that a person would change."""
    if reasons == {Hidden.IGNORED}:
        return FileError(
            name, "is ignored (`ignored` in the config, or always); ask the person for it"
        )
    cause = "it is named like a secret file" if Hidden.SECRET_NAME in reasons else "git ignores it"
    also = ", and takes it out of `ignored`" if Hidden.IGNORED in reasons else ""
    return FileError(
        name,
        f"is withheld: {cause}. If it holds no secret, ask the person, who lets it through by "
        f"adding it to `{NOT_SECRET}` in the config{also}",
    )


def readable(repo: Repo, config: Config, name: str) -> Path:
    """Where `name` leads, unless it is hidden."""
    reasons = why_hidden(repo, config, name)
    if reasons:
        raise refusal(name, reasons)
    return inside(repo, name)


def readable_in(call: Call, name: str) -> Path:
    """The same, if the client's own rules allow it too, or the person does where those ask."""
    path = readable(call.repo, call.session.config(), name)
    call.session.client_rules().require(call.repo.root / name, call.confirm)
    return path


def require_record(
    session: Session, tool: str, confirm: Callable[[str], bool | None] = lambda _: None
) -> None:
    """Return unless the client withholds that tool, or the state from which it answers."""
    session.client_rules().require_tool(tool)
    if tool in _RECORDS:
        session.client_rules().require_record(session.repo.harness_dir / _RECORDS[tool], confirm)
