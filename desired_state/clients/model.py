"""What harness must know about a client. Each client's module implements `Client`."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import NamedTuple, Protocol

from desired_state.clients.dialects import Dialect
from desired_state.clients.hook_protocols import NO_HOOKS, HookProtocol
from desired_state.clients.loading import Loaded, Read, present
from desired_state.clients.read_rules import RuleList
from desired_state.clients.repo_files import RepoFiles, setting_in
from desired_state.clients.surroundings import Surroundings, UserFolders
from desired_state.content.forms import ContentForms
from resources.model import Address, Key, Resource, Retired
from workspace.conditions import Condition
from workspace.config.model import ClientName
from workspace.headless import Headless

ENTRY_NAME = "harness"
OLD_ENTRY_NAME = "arufheim-harness"
SHARED_SKILL = ".agents/skills/harness/SKILL.md"


class Host(NamedTuple):
    """One program that starts our server. The client `copilot` has two: its CLI and VS Code."""

    id: str  # as `--client` takes it
    title: str
    client: ClientName | None  # the entry of `scaffold.localClients` that binds it in a repo
    dialect: Dialect
    parent: str  # the key that holds its server entries
    repo_files: tuple[str, ...]  # the last that exists is used, else `new_repo_file`
    user_folder: Callable[[UserFolders], PurePath]
    user_files: tuple[str, ...]  # the last that exists is used, else the first
    names: tuple[str, ...]  # what its `clientInfo.name` starts with, in lower case
    activation: str  # what a person does so that it starts the server
    rejects: tuple[str, ...] = ()  # ways to write JSON that it does not read
    is_editor: bool = False  # it knows `${workspaceFolder}` in a repo's entry
    has_working_folder: bool = True  # without one, its user-level entry must name a repo
    global_binds_repo: bool = False  # `setup --global` in a harness repo binds it there too
    preferred_repo_file: str | None = None  # made where none of `repo_files` exists
    menu_number: int | None = None  # in `init --global`; scripts pipe these in
    repo_status_key: str | None = None  # under `binding_status.repo_scoped`, where not `key`
    runs_repo_shim: bool = False  # on Windows it finds `harness.cmd` by the path of `harness`
    other_parent: Key | None = None  # where an entry counts too, if a person has moved it there
    # Globs of the user-level files that it reads in place of `user_files`, where they exist.
    redirected_user_files: Callable[[UserFolders], Sequence[PurePath]] = lambda folders: ()

    @property
    def key(self) -> str:
        """Its name in JSON output."""
        return self.id.replace("-", "_")

    @property
    def new_repo_file(self) -> str:
        return self.preferred_repo_file or self.repo_files[0]

    def user_paths(self, folders: UserFolders) -> list[str]:
        return [(self.user_folder(folders) / name).as_posix() for name in self.user_files]

    def entry(self, path: str, name: str = ENTRY_NAME) -> Address:
        return Address(path, self.dialect.kind, (self.parent, name))

    def entry_among(self, read: Read, path: str, name: str = ENTRY_NAME) -> Address:
        """Where the file has this entry, or would get it."""
        if self.other_parent and setting_in(read, path, *self.other_parent, name) is not None:
            return Address(path, self.dialect.kind, (*self.other_parent, name))
        return self.entry(path, name)


class PromptFiles(NamedTuple):
    """Where a client looks for instructions, the skill, the roles and the command."""

    name: ClientName
    instructions: tuple[str, str] | None  # its own instruction file, and the block's template
    skill: str
    role: str  # a path with `{}` for the role's name
    command: str | None
    role_fields: tuple[str, ...] = ("name", "description")
    arguments: str = "$ARGUMENTS"  # how a command refers to what the user typed after it


class InstructionBlock(NamedTuple):
    path: str
    template: str
    may_import: bool = False  # the client follows an `@` line in this file
    import_suffices: bool = False  # and does so in every session, so that line needs no text


class Traces(NamedTuple):
    """What shows that a team or a person uses a client. The first `setup` ticks it for them."""

    in_repo: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()  # on PATH
    in_home: Callable[[UserFolders], Sequence[PurePath]] = lambda folders: ()


class Client(Protocol):
    """A coding agent. What has no default here, a client must supply, or mypy refuses it."""

    name: ClientName
    hosts: Sequence[Host]
    prompts: PromptFiles
    hooks: HookProtocol = NO_HOOKS  # how the gates get inside its own tools
    content: ContentForms  # how it takes the team's rules, skills, commands and subagents
    # Besides its bindings: the files and folders that decide what it may do or run.
    settings_paths: Sequence[str]
    headless: Headless | None = None  # how `harness run` starts it
    traces: Traces = Traces()

    instruction_files: Sequence[str]  # all that it may load at the root, in its order
    hidden_by_shared: Sequence[str] = ()  # those that a new AGENTS.md hides from it

    def loaded_instructions(self, read: Read) -> list[Loaded]:
        """Those of them that it does load, with what they import. Rule folders are not here."""
        return present(read, self.instruction_files)

    def instruction_blocks(self, repo: RepoFiles) -> Iterable[InstructionBlock]:
        """The files, besides AGENTS.md, that need a block so that ours reaches its model."""
        return [InstructionBlock(*self.prompts.instructions)] if self.prompts.instructions else ()

    def stand_in_for_shared(self, repo: RepoFiles) -> str | None:
        """A file that it would lose for good to a new AGENTS.md. The main block goes there."""
        return None

    def instruction_settings(self, repo: RepoFiles, is_selected: bool) -> Iterable[Resource]:
        """What keeps the team's instructions reaching it once ours are there."""
        return ()

    def room_in_shared(self, repo: RepoFiles) -> int:
        """How many bytes of the team's rules would still reach it, were they in AGENTS.md."""
        return 0

    def displaced_instructions(self, around: Surroundings) -> str:
        """The person's own instructions that the repo's settings hide. The start hook adds them."""
        return ""

    def hook_resources(self, *, brief: bool, gates: bool) -> list[Resource]:
        """The hooks for all its events or, for the brief alone, that for the start."""
        every = self.hooks.events.items()
        events = {event: name for event, name in every if gates or (brief and event == "start")}
        wanted = self.hooks._replace(events=events)
        return list(wanted.resources(self.name, wanted)) if events else []

    def binding(self, entry: Resource, repo: RepoFiles) -> Iterable[Resource]:
        """Our server's entry, with the settings that go in the same file, in order."""
        return [entry]

    def binding_obstacle(self, read: Read) -> tuple[str, str] | None:
        """The file and the reason, where adding our entry would cost it other servers."""
        return None

    def repo_settings(self, entry: Resource) -> Iterable[Resource]:
        """What only a repo's binding gets, such as the tools that need no approval."""
        return ()

    def retired_settings(self, old_entry: Address) -> Iterable[Retired]:
        """What arufheim-harness wrote beside its entry."""
        return ()

    def former_user_paths(self, host: Host, folders: UserFolders) -> Iterable[str]:
        """Files that the host never read, in which arufheim-harness bound it."""
        return ()

    def read_rules(self, around: Surroundings) -> Iterable[RuleList]:
        """What its own settings keep from its model. Our tools withhold the same."""
        return ()

    def denied_tools(self, around: Surroundings) -> dict[str, str]:
        """Our tools that it would run despite a person's rule, each with that rule."""
        return {}

    def warnings(self, exists: Callable[[str], bool]) -> Iterable[Condition]:
        """Trouble that it will have with the repo's other files."""
        return ()
