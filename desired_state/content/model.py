"""The source of the team's content, as data."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from resources.model import Content
from workspace.conditions import Condition, Severity

SOURCE_FOLDER = ".agents"
SKILL_FILE = "SKILL.md"
OWN_NAME = "harness"  # of the skill and the command that harness brings
INSTRUCTIONS_NAME = "project"  # of the rule that `import` makes of a CLAUDE.md or its like
IMPORTED_INSTRUCTIONS = f"{SOURCE_FOLDER}/rules/{INSTRUCTIONS_NAME}.md"
LITTER = frozenset((".git", ".DS_Store", "Thumbs.db", "__pycache__", "node_modules", ".venv"))

MAX_ITEMS = 500  # of each kind, in one source folder
MAX_TEXT_BYTES = 256 * 1024  # a rule, a command, a subagent or a SKILL.md
MAX_SKILL_FILES = 1000
MAX_SKILL_BYTES = 16 * 1024 * 1024
MAX_SOURCE_FILES = 20_000
MAX_SOURCE_BYTES = 128 * 1024 * 1024
MAX_DEPTH = 10  # of folders


class ItemKind(StrEnum):
    RULE = "rule"
    SKILL = "skill"
    COMMAND = "command"
    SUBAGENT = "subagent"

    @property
    def folder(self) -> str:
        """Its place in a source folder."""
        return "agents" if self is ItemKind.SUBAGENT else f"{self}s"


class Item(NamedTuple):
    """One rule, skill, command or subagent."""

    kind: ItemKind
    name: str
    path: str  # of its source file, from the repo's root
    body: str
    description: str = ""
    paths: tuple[str, ...] = ()  # a rule's globs; none where it always applies
    readonly: bool = False
    clients: tuple[str, ...] | None = None  # None: for every client
    client_keys: Mapping[str, Mapping[str, Any]] = {}
    is_variant: bool = False  # for its `clients` it replaces the item whose name it bears
    replaced_for: frozenset[str] = frozenset()  # the clients that get a variant in its place
    unused_keys: Mapping[str, Any] = {}  # of its front matter: those that no client gets
    # A skill's: the rest of its front matter, and all its files by their path within it.
    skill_keys: Mapping[str, Any] = {}
    files: Mapping[str, Content] = {}
    warnings: tuple[Condition, ...] = ()  # about the source itself, whatever the clients
    single_quotes: bool = False  # the style of its front matter, which its copies keep

    def is_for(self, client: str) -> bool:
        return (self.clients is None or client in self.clients) and client not in self.replaced_for

    def keys_for(self, client: str) -> Mapping[str, Any]:
        return self.client_keys.get(client, {})


def as_skill_name(name: str) -> str:
    """A command may be `speckit.plan`, and the Agent Skills format has no dots in a name."""
    return name.replace(".", "-")


def finding(
    topic: str,
    path: str,
    sentence: str,
    hint: str | None = None,
    *,
    line: int | None = None,
    severity: Severity = "warn",
) -> Condition:
    """Something to tell about a source file."""
    place = f"{path}:{line}" if line else path
    message = f"{place}: {sentence}"
    return Condition(f"content.{topic}", severity, message, fix_hint=hint, path=path, line=line)
