"""Answer the clients' questions about a repo's files, from the disk, git and the inventory."""

from collections.abc import Collection
from functools import cache, partial
from pathlib import Path

from desired_state import legacy
from desired_state.clients.loading import Read
from desired_state.clients.model import Host
from desired_state.clients.repo_files import RepoFiles
from reconciler.inventory import Inventory
from resources.kinds.file import CONTENT
from resources.kinds.registry import KINDS
from resources.model import Address
from workspace import files, git, paths
from workspace.errors import ContentError
from workspace.freshness import depends_on, tracing
from workspace.repo import Repo


def reader(root: Path) -> Read:
    """Reads as a client does. What cannot be read, or lies outside the repo, counts as absent."""

    @cache
    def read(path: str) -> str | None:
        try:
            paths.confine(root, path)
            return files.read_text(root / path)
        except ContentError:
            return None

    return read


def as_spelled(root: Path, path: str) -> str:
    """The name under which the repo has this file. macOS and Windows ignore case in names."""
    folder, slash, name = path.rpartition("/")
    # A kept status must not depend on the whole folder, in which agents make files all the time.
    with tracing():
        listed = files.list_names(root / folder)
    alike = [found for found in listed if found.lower() == name.lower()]
    for spelling in {name, name.lower(), *alike}:
        depends_on(root / folder / spelling)
    return path if name in alike or not alike else folder + slash + alike[0]


def _is_leftover(path: str, text: str) -> bool:
    """Whether arufheim-harness wrote all of this file, which the plan therefore replaces."""
    return any(
        old.select({CONTENT: text.replace("\r\n", "\n")})
        for old in legacy.retired_in_repo(taking_over=False)
        if old.address.path == path and not KINDS[old.address.kind].shares_file
    )


def binding_path(repo: Repo, host: Host, inventory: Inventory) -> str:
    """The config that the repo has, or had in a checkout that git does not ignore it in."""
    existing = [path for path in host.repo_files if files.exists(repo.root / path)]
    recorded = [record.path for record in inventory.resources if record.path in host.repo_files]
    return (existing or recorded or [host.new_repo_file])[-1]


def written_at(inventory: Inventory, address: Address) -> Collection[str]:
    return next((r.digests for r in inventory.resources if r.address == address), ())


def look_at(root: Path, inventory: Inventory) -> RepoFiles:
    read_exactly = reader(root)

    @cache
    def read(path: str) -> str | None:
        if not path.endswith(".md"):
            return read_exactly(path)
        text = read_exactly(as_spelled(root, path))
        return "" if text and _is_leftover(path, text) else text

    def is_in_subfolder(name: str) -> bool:
        return bool(git.visible_files(root, f"*/{name}"))

    is_settled = bool(inventory.resources) and not inventory.from_older_harness
    return RepoFiles(
        read,
        partial(written_at, inventory),
        is_in_subfolder,
        lambda path: bool(git.ignored(root, [path])),
        is_settled,
    )
