"""The forms in which a client takes content. They are data, so they also serve to read it back.

Every run builds these classes, and each method that a dataclass generates adds to its start.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from desired_state.content.model import SKILL_FILE, SOURCE_FOLDER, ItemKind, as_skill_name
from resources.model import Key


@dataclass(eq=False, repr=False)
class Files:
    """One file for each item: Markdown with front matter, or TOML."""

    path: str  # with `{}` for the item's name
    keys: tuple[str, ...] = ("description",)  # which of `name` and `description` it states
    fixed: Mapping[str, Any] = field(default_factory=dict)  # keys that each such file has
    unstated: Mapping[str, Any] = field(default_factory=dict)  # and what their absence means
    body_key: str | None = None  # set for TOML: the key that holds the text
    # Which of `name` and `description` the model is told at the start, and what that depends on.
    listing: tuple[str, ...] = ("name", "description")
    caveat: str = ""
    limit_keys: tuple[str, ...] = ()  # the keys that restrict what an item may do, or who runs it
    free_values: tuple[str, ...] = ()  # the values with which such a key restricts nothing
    longest_description: int | None = None  # in characters; it drops an item with a longer one

    def limits(self, keys: Mapping[str, Any]) -> list[str]:
        """Those of an item's keys that restrict it."""
        free = (None, False, *self.free_values)
        return [key for key in self.limit_keys if keys.get(key) not in free]

    def takes(self, description: str) -> bool:
        """JavaScript counts a character outside the basic plane as two."""
        length = len(description.encode("utf-16-le", "surrogatepass")) // 2
        return self.longest_description is None or length <= self.longest_description

    def name_of(self, name: str) -> str:
        """What the client calls the item."""
        return name

    def path_of(self, name: str) -> str:
        return self.path.format(self.name_of(name))


@dataclass(eq=False, repr=False, kw_only=True)
class RuleFiles(Files):
    """A folder of rules, each of which may apply to some paths only."""

    paths_key: str
    comma_separated: bool = False  # its globs are one line, not a list
    unquoted: bool = False  # and that line is not read as YAML
    always: Mapping[str, Any] = field(default_factory=dict)  # the keys of a rule without paths
    by_path: Mapping[str, Any] = field(default_factory=dict)  # and of one with
    always_key: str | None = None  # where a rule without paths must say that it always applies
    sends_keys: bool = False  # the model gets the front matter too


class RulesInSetting(NamedTuple):
    """No folder of rules: their text goes into one setting of the client's config.

    A subagent's prompt takes the place of that setting, so it is told where the rules are.
    Where it is the only client, and there is room, they go into AGENTS.md and displace nothing.
    """

    key: Key
    displaces: str  # the user's config, whose setting of that name it hides


class RulesListed(NamedTuple):
    """No folder of rules: a list in the client's config names the source files."""

    key: Key
    index_file: str  # our file for the pointers


class RulesImported(NamedTuple):
    """No folder of rules: the client's instruction file imports the source files."""

    instructions: str
    index_file: str  # our file for the imports and the pointers


RuleForm = RuleFiles | RulesInSetting | RulesListed | RulesImported


class SkillSwitch(NamedTuple):
    """The setting in a client's config that turns skills off by name."""

    kind: str  # of resource
    key: Key
    value: str | None = None  # what each name is set to; None in a list of names


@dataclass(eq=False, repr=False)
class SkillFolders(Files):
    path: str = f"{SOURCE_FOLDER}/skills/{{}}/{SKILL_FILE}"
    hides_on_request: bool = False  # it honours `disable-model-invocation`
    policy_file: str | None = None  # or wants that said in this file of the skill
    switch: SkillSwitch | None = None  # or has only this
    spare_path: str | None = None  # where it takes a skill that it would drop from the source


@dataclass(eq=False, repr=False, kw_only=True)
class CommandFiles(Files):
    """Where a client has no commands, `path` is that of a skill, which has no placeholders."""

    arguments: str | None = None  # all that the user typed after the command
    first_argument: int | None = None  # the number after `$` that stands for the first word
    shell: str | None = None  # puts in a command's output; `%s` is the command
    own_markup: tuple[str, ...] = ()  # what else it acts on, where the source means plain text
    enforces_limits: bool = True  # false where they count only in another of its forms

    def name_of(self, name: str) -> str:
        return as_skill_name(name) if self.path.endswith(SKILL_FILE) else name


@dataclass(eq=False, repr=False, kw_only=True)
class SubagentFiles(Files):
    readonly: Mapping[str, Any]  # the keys that keep a subagent from changing anything
    enforces_limits: bool = True
    # Where it does not: the keys that take the shell away. The hook before an edit does the rest.
    without_shell: Mapping[str, Any] = field(default_factory=dict)


class AlsoReads(NamedTuple):
    """Another client's files, which this one loads as well."""

    kind: ItemKind
    path: str  # with `{}` for the item's name
    suffices: bool = True  # in each of its programs, so it needs no copy of its own
    keeps_readonly: bool = False


class ContentForms(NamedTuple):
    rules: RuleForm
    skills: SkillFolders
    commands: CommandFiles | None = None
    subagents: SubagentFiles | None = None
    # Each rule there is loaded on top. Of two other items with one name, its own form's wins.
    also_reads: tuple[AlsoReads, ...] = ()
    # Where else teams keep its items, for `import`. A path without `{}` holds instructions.
    further_places: tuple[tuple[ItemKind, str], ...] = ()

    def files(self, kind: ItemKind) -> Files | None:
        """None where the client has no folder of such items."""
        forms = {
            ItemKind.RULE: self.rules,
            ItemKind.SKILL: self.skills,
            ItemKind.COMMAND: self.commands,
            ItemKind.SUBAGENT: self.subagents,
        }
        form = forms[kind]
        return form if isinstance(form, Files) else None

    def patterns(self, kind: ItemKind) -> list[str]:
        """Every place in which the client finds items of this kind, its own first."""
        own = self.files(kind)
        others = [other.path for other in self.also_reads if other.kind is kind]
        return [own.path, *others] if own else others
