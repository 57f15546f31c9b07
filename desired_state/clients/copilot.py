"""GitHub Copilot: its CLI, and VS Code."""

from collections.abc import Callable, Iterator
from typing import Any

from desired_state.clients.dialects import (
    EDITOR,
    MCP_JSON,
    STRICT_JSON,
)
from desired_state.clients.hook_protocols import (
    BLOCK,
    BRIEF,
    DENY,
    TIMEOUT_SECONDS,
    USUAL_EVENTS,
    USUAL_WIRE,
    WORDS,
    HookProtocol,
    answer_templates,
    gate_code,
    gate_command,
    nested_answer,
)
from desired_state.clients.loading import SHARED_INSTRUCTIONS, Loaded, Read, present, with_imports
from desired_state.clients.model import (
    ENTRY_NAME,
    SHARED_SKILL,
    Client,
    Host,
    PromptFiles,
    Traces,
)
from desired_state.clients.repo_files import setting_in
from desired_state.content import forms
from desired_state.content.model import ItemKind
from desired_state.graph import file
from resources.model import Policy, Resource
from workspace import json_text
from workspace.conditions import Condition
from workspace.headless import AgentReply, Headless, Launch, Task

_HOOKS = ".github/hooks/harness.json"

_CLI = Host(
    id="copilot-cli",
    title="Copilot CLI",
    client="copilot",
    dialect=MCP_JSON,
    parent="mcpServers",
    repo_files=(".mcp.json",),
    user_folder=lambda folders: folders.named_by("COPILOT_HOME", folders.home / ".copilot"),
    user_files=("mcp-config.json",),
    names=("copilot", "github-copilot"),
    activation="Start `copilot` here and trust the folder; until then it ignores the binding.",
    rejects=(*STRICT_JSON, "a BOM"),
    menu_number=7,
)
_VSCODE = Host(
    id="vscode",
    title="VS Code",
    client="copilot",
    dialect=EDITOR,
    parent="servers",
    repo_files=(".vscode/mcp.json",),
    user_folder=lambda folders: folders.apps,
    user_files=("Code/User/mcp.json",),
    names=("visual studio code", "vscode"),
    activation="Open the folder, trust it, and start harness under `MCP: List Servers`.",
    is_editor=True,
    # It starts a user-level entry in the home folder, and resolves no `${workspaceFolder}` there.
    has_working_folder=False,
    menu_number=1,
)


def _gate_file(client: str, protocol: HookProtocol) -> Iterator[Resource]:
    """With no matcher, which VS Code ignores. These event names suit it and the CLI."""
    hooks = {
        name: [
            {
                "type": "command",
                "command": gate_command(client, event),
                "timeoutSec": TIMEOUT_SECONDS,
            }
        ]
        for event, name in protocol.events.items()
    }
    text = json_text.pretty({"version": 1, "hooks": hooks})
    yield file(_HOOKS, text, Policy.ENFORCED, gate_code(client), clients=(client,))


_CONTEXT = {"additionalContext": WORDS}


# The CLI reads the flat form of an answer, and VS Code the nested one.
_GATES = HookProtocol(
    {
        **USUAL_WIRE,
        # A subagent has a session of its own, and stops before the work is over.
        "conversation_keys": ["parent_agent_id", "session_id", "sessionId"],
        "no_stop": {"parent_agent_id": "."},
        "tool_keys": ["tool_name", "toolName"],
        "argument_keys": ["tool_input", "toolArgs"],
        "edit_tools": [
            *("Write", "Edit", "create", "edit", "apply_patch"),
            *("editFiles", "createFile", "create_file", "insert_edit_into_file"),
            *("replace_string_in_file", "multi_replace_string_in_file", "edit_notebook_file"),
        ],
        # VS Code numbers a second server of one name, and finds ours in two files.
        "own_write_tools": [
            "harness-write_file",
            "mcp_harness_write_file",
            "mcp_harness2_write_file",
        ],
        "path_keys": ["path", "filePath", "files"],
        "patch_keys": ["input", "patch"],
        "answers": answer_templates(
            start=_CONTEXT | BRIEF,
            edit=DENY | nested_answer("PreToolUse", **DENY),
            stop=BLOCK | nested_answer("Stop", **BLOCK),
        ),
        "late_brief": answer_templates(edit=_CONTEXT | nested_answer("PreToolUse", **_CONTEXT)),
        "guest": {"host": "claude", "key": "timestamp", "variable": "COPILOT_CLI"},
    },
    {**USUAL_EVENTS, "compact": "PreCompact"},
    _gate_file,
    "Start `copilot` here, or open the folder in VS Code, and trust the folder.",
)


class _HeadlessCopilot(Headless):
    reach = (
        "It edits the worktree and the temporary folder, and its shell runs only harness, with "
        "`harness test`, and commands that read. Its sandbox is as your settings have it."
    )
    trust = "the worktree, with its hooks and MCP servers"

    def launch(self, task: Task) -> Launch:
        # Its rules know only a program's name, and git's subcommands. To allow `sh check.sh` would
        # be to allow all of `sh`, so the tests are left to `harness test`.
        stems = ["harness", *(each for each in task.plain_commands if each.startswith("git "))]
        allowed = ["write", ENTRY_NAME, *(f"shell({each}:*)" for each in stems)]
        return Launch(
            [
                *("copilot", "--output-format", "json", "--trust-folder", "--no-ask-user"),
                "--disable-builtin-mcps",  # They act on GitHub, under the user's login.
                f"--usage-output-file={task.usage_file}",
                *(f"--allow-tool={each}" for each in allowed),
                *task.args,
            ]
        )

    def read(self, event: dict[str, Any], reply: AgentReply) -> None:
        if "type" not in event:
            for model in event["modelMetrics"].values():
                reply.count(model["usage"]["inputTokens"], model["usage"]["outputTokens"])
        elif event["type"] == "assistant.message":
            reply.text = str(event["data"]["content"])
            reply.recover()
        elif event["type"] == "model.call_failure":
            reply.retry(event["data"].get("statusCode"))
        elif event["type"] == "session.error":
            reply.fail(str(event["data"]["message"]), event["data"].get("statusCode"))


class Copilot(Client):
    name = "copilot"
    headless = _HeadlessCopilot()
    traces = Traces(
        (".github/copilot-instructions.md", ".github/instructions", ".github/prompts"),
        ("copilot",),
        lambda user: [_CLI.user_folder(user)],
    )
    hooks = _GATES
    hosts = (_CLI, _VSCODE)
    settings_paths = (".github/hooks", ".github/mcp.json", ".vscode/settings.json")
    prompts = PromptFiles(
        name="copilot",
        instructions=(".github/copilot-instructions.md", "pointer"),
        skill=SHARED_SKILL,
        role=".github/agents/{}.agent.md",
        command=".github/prompts/harness.prompt.md",
        arguments="(see the chat message)",
    )
    content = forms.ContentForms(
        rules=forms.RuleFiles(
            ".github/instructions/{}.instructions.md",
            paths_key="applyTo",
            comma_separated=True,
            always={"applyTo": "**"},
            sends_keys=True,
        ),
        # Copilot CLI 1.0 does not load a skill with a longer description.
        skills=forms.SkillFolders(
            hides_on_request=True, longest_description=1024, spare_path=".github/skills/{}/SKILL.md"
        ),
        # The CLI reads no prompt files, and VS Code none of Claude's commands. Both run a skill.
        commands=forms.CommandFiles(
            ".github/skills/{}/SKILL.md",
            ("name", "description"),
            longest_description=1024,
            limit_keys=("tools", "agent", "mode"),  # of a prompt file; a skill has none of them
            free_values=("agent",),
            enforces_limits=False,
        ),
        subagents=forms.SubagentFiles(
            ".github/agents/{}.agent.md",
            ("name", "description"),
            readonly={"tools": ["read", "search"]},
            limit_keys=("tools",),
        ),
        further_places=(
            (ItemKind.COMMAND, ".github/prompts/{}.prompt.md"),
            (ItemKind.SUBAGENT, ".github/agents/{}.md"),
        ),
        also_reads=(
            forms.AlsoReads(ItemKind.RULE, ".claude/rules/{}.md"),
            forms.AlsoReads(ItemKind.SKILL, ".claude/skills/{}/SKILL.md", suffices=False),
            forms.AlsoReads(ItemKind.COMMAND, ".claude/commands/{}.md", suffices=False),
            forms.AlsoReads(ItemKind.SUBAGENT, ".claude/agents/{}.md", keeps_readonly=True),
        ),
    )

    instruction_files = (
        ".github/copilot-instructions.md",
        SHARED_INSTRUCTIONS,
        "CLAUDE.md",
        "GEMINI.md",
    )

    def loaded_instructions(self, read: Read) -> list[Loaded]:
        """Copilot CLI 1.0 loads a file again where another imports it."""
        loaded = []
        for each in present(read, self.instruction_files):
            loaded += [each] if each.path == "GEMINI.md" else with_imports(read, [each])
        return loaded

    def binding_obstacle(self, read: Read) -> tuple[str, str] | None:
        """It takes servers from the top level of `.mcp.json` only while there is no list."""
        [path] = _CLI.repo_files
        config = setting_in(read, path)
        names = [
            name
            for name, value in (config.items() if isinstance(config, dict) else ())
            if name != _CLI.parent and isinstance(value, dict) and {"command", "url"} & {*value}
        ]
        reason = (
            f"has servers at its top level ({', '.join(names)}), which {_CLI.title} drops once "
            f'there is "{_CLI.parent}"; move them under that key'
        )
        return (path, reason) if names else None

    def warnings(self, exists: Callable[[str], bool]) -> Iterator[Condition]:
        if exists(".github/mcp.json"):
            message = "The Copilot CLI ignores .github/mcp.json where there is a .mcp.json"
            hint = "Move its servers to mcpServers in harness.config.json."
            yield Condition("bindings.copilot_cli.hidden", "warn", message, fix_hint=hint)


CLIENT = Copilot()
