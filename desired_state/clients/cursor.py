"""Cursor. All of this rests on its documentation."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from desired_state.clients.dialects import (
    EDITOR,
)
from desired_state.clients.hook_protocols import (
    TIMEOUT_SECONDS,
    USUAL_WIRE,
    WORDS,
    HookProtocol,
    answer_templates,
    bare_command,
    edit_matcher,
    gate_code,
    listed_gate,
)
from desired_state.clients.loading import SHARED_INSTRUCTIONS
from desired_state.clients.model import SHARED_SKILL, Client, Host, PromptFiles, Traces
from desired_state.clients.read_rules import RuleList, ignore_file, permission_lists
from desired_state.clients.surroundings import Surroundings
from desired_state.content import forms
from desired_state.content.model import ItemKind
from resources.model import Address, Claim, Policy, Resource

_HOOKS = ".cursor/hooks.json"

_HOST = Host(
    id="cursor",
    title="Cursor",
    client="cursor",
    dialect=EDITOR,
    parent="mcpServers",
    repo_files=(".cursor/mcp.json",),
    user_folder=lambda folders: folders.home,
    user_files=(".cursor/mcp.json",),
    names=("cursor",),
    activation="Open the folder and switch harness on in Cursor's MCP settings.",
    is_editor=True,
    runs_repo_shim=True,
    menu_number=9,
)


def _gate_entries(client: str, protocol: HookProtocol) -> Iterator[Resource]:
    version = Address(_HOOKS, "json_entry"), {"version": 1}, Policy.DEFAULT
    yield Resource(*version, gate_code(client), Claim.SHARE, clients=(client,))
    for event, name in protocol.events.items():
        matcher = {"matcher": edit_matcher(protocol.wire)} if event == "edit" else {}
        # It appends the event as a here-document, which only the last command of a line gets.
        hook = {"command": bare_command(client, event), **matcher, "timeout": TIMEOUT_SECONDS}
        yield listed_gate(client, _HOOKS, name, hook)


_GATES = HookProtocol(
    {
        **USUAL_WIRE,
        "conversation_keys": ["conversation_id", "session_id"],
        "edit_tools": ["Write", "Delete"],
        "own_write_tools": ["MCP:write_file"],
        "no_stop": {"status": "aborted|error"},
        "answers": answer_templates(
            start={"additional_context": WORDS},
            edit={"permission": "deny", "agent_message": WORDS, "user_message": WORDS},
            stop={"followup_message": WORDS},
        ),
        "silence": "{}",  # It may take what is not JSON for a denial.
        "guest": {"host": "claude", "key": "cursor_version"},
    },
    {"start": "sessionStart", "prompt": "beforeSubmitPrompt", "edit": "preToolUse", "stop": "stop"},
    _gate_entries,
    "Open the folder and trust it. If you start Cursor from the desktop, check its PATH.",
)


def _read_rules(around: Surroundings) -> Iterator[RuleList]:
    """`.cursorignore`, and the CLI's `Read(...)`, in which one leading slash is absolute."""
    user = around.user_folder("CURSOR_CONFIG_DIR", ".cursor") / "cli-config.json"
    yield from permission_lists(around, user, [Path(around.root.anchor)])
    for folder in around.project_folders:
        yield from permission_lists(around, folder / ".cursor/cli.json", [Path(folder.anchor)])
        yield ignore_file(folder / ".cursorignore", folder)


class Cursor(Client):
    name = "cursor"
    traces = Traces(
        (".cursor", ".cursorrules"),
        ("cursor", "cursor-agent"),
        lambda user: [user.home / ".cursor"],
    )
    hooks = _GATES
    hosts = (_HOST,)
    settings_paths = (_HOOKS,)
    instruction_files = (SHARED_INSTRUCTIONS, "CLAUDE.md")
    prompts = PromptFiles(
        name="cursor",
        instructions=None,
        skill=SHARED_SKILL,
        role=".cursor/agents/{}.md",
        command=".cursor/commands/harness.md",
        arguments="(see the chat message)",
    )
    content = forms.ContentForms(
        rules=forms.RuleFiles(
            ".cursor/rules/{}.mdc",
            paths_key="globs",
            comma_separated=True,
            unquoted=True,
            always={"alwaysApply": True},
            by_path={"alwaysApply": False},
            always_key="alwaysApply",
            listing=(),
        ),
        skills=forms.SkillFolders(hides_on_request=True),
        commands=forms.CommandFiles(".cursor/commands/{}.md", listing=()),
        subagents=forms.SubagentFiles(
            ".cursor/agents/{}.md",
            ("name", "description"),
            readonly={"readonly": True},
            limit_keys=("readonly",),
        ),
        further_places=((ItemKind.RULE, ".cursorrules"),),
        also_reads=(
            forms.AlsoReads(ItemKind.SKILL, ".cursor/skills/{}/SKILL.md", suffices=False),
            forms.AlsoReads(ItemKind.SKILL, ".claude/skills/{}/SKILL.md", suffices=False),
            forms.AlsoReads(ItemKind.SUBAGENT, ".claude/agents/{}.md"),
        ),
    )

    def read_rules(self, around: Surroundings) -> Iterable[RuleList]:
        return _read_rules(around)


CLIENT = Cursor()
