"""Claude Code, and Claude Desktop."""

from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any

from desired_state.clients.dialects import (
    MCP_JSON,
    STRICT_JSON,
    TEXT_MAP,
    Dialect,
    entry_schema,
)
from desired_state.clients.hook_protocols import (
    TIMEOUT_SECONDS,
    USUAL_EVENTS,
    USUAL_WIRE,
    HookProtocol,
    in_groups,
    switched_off,
)
from desired_state.clients.loading import SHARED_INSTRUCTIONS, Loaded, Read, present, with_imports
from desired_state.clients.model import (
    ENTRY_NAME,
    Client,
    Host,
    InstructionBlock,
    PromptFiles,
    Traces,
)
from desired_state.clients.read_rules import RuleList, permission_lists
from desired_state.clients.repo_files import RepoFiles
from desired_state.clients.settings import (
    allow_list,
)
from desired_state.clients.surroundings import Surroundings, UserFolders, system_folder
from desired_state.content import forms
from desired_state.content.model import IMPORTED_INSTRUCTIONS
from resources.model import Resource
from workspace import files, git, json_text
from workspace.headless import AgentReply, Headless, Launch, Task

_SETTINGS = ".claude/settings.json"
_SKILL_LIMITS = ("disable-model-invocation", "allowed-tools", "disallowed-tools", "hooks")
_TEAM_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_OWN_FILES = (*_TEAM_FILES, "CLAUDE.local.md")
_FALLBACKS = (SHARED_INSTRUCTIONS, ".claude/AGENTS.md")  # loaded where it finds none of those
_PACKAGED_CONFIG = "Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json"


def _packaged_desktop_config(folders: UserFolders) -> list[PurePath]:
    """Windows gives a packaged app its own view of `%APPDATA%`, in which its own files win."""
    local = folders.environment.get("LOCALAPPDATA")
    return [type(folders.home)(local) / _PACKAGED_CONFIG] if local else []


_CODE = Host(
    id="claude-code",
    title="Claude Code",
    client="claude",
    dialect=MCP_JSON,
    parent="mcpServers",
    repo_files=(".mcp.json",),
    user_folder=lambda folders: folders.named_by("CLAUDE_CONFIG_DIR", folders.home),
    user_files=(".claude.json",),
    names=("claude-code",),
    activation="Start `claude` here, trust the folder and approve the harness server.",
    rejects=STRICT_JSON,
    global_binds_repo=True,
    menu_number=3,
    repo_status_key="claude",
)
_DESKTOP = Host(
    id="claude-desktop",
    title="Claude Desktop",
    client=None,
    dialect=Dialect("desktop", entry_schema(["command", "url"], env=TEXT_MAP), MCP_JSON.translate),
    parent="mcpServers",
    repo_files=(),
    user_folder=lambda folders: folders.apps,
    user_files=("Claude/claude_desktop_config.json",),
    names=("claude-ai", "claude desktop"),
    activation="Quit Claude Desktop and start it again.",
    rejects=STRICT_JSON,
    has_working_folder=False,
    menu_number=2,
    redirected_user_files=_packaged_desktop_config,
)


def _hook_obstacle(around: Surroundings) -> str | None:
    user = around.user.named_by("CLAUDE_CONFIG_DIR", around.user.home / ".claude")
    own = [around.root / ".claude" / name for name in ("settings.local.json", "settings.json")]
    return switched_off([*own, Path(user, "settings.json")], ("disableAllHooks",), True)


_GATES = HookProtocol(
    {
        **USUAL_WIRE,
        "edit_tools": ["Write", "Edit", "MultiEdit", "NotebookEdit"],
        "path_keys": ["file_path", "notebook_path", "path"],
        "project_variable": "CLAUDE_PROJECT_DIR",  # Its hooks follow the agent's `cd`.
    },
    USUAL_EVENTS,
    in_groups(_SETTINGS, TIMEOUT_SECONDS),
    "Start `claude` at the repo's root; in a subfolder it runs none of them.",
    _hook_obstacle,
)


class _HeadlessClaude(Headless):
    reach = (
        "It edits the worktree. Where Claude Code's sandbox is available, its shell runs anything "
        "in that; elsewhere only the tests, harness, and commands that read or move files."
    )
    trust = "the worktree's hooks and MCP servers, as `claude -p` always does"
    reports_cost = True

    def launch(self, task: Task) -> Launch:
        allowed = [f"mcp__{ENTRY_NAME}", *(f"Bash({each}:*)" for each in task.plain_commands)]
        sandbox = {"enabled": True, "failIfUnavailable": False, "autoAllowBashIfSandboxed": True}
        budget = () if task.max_cost is None else ("--max-budget-usd", f"{task.max_cost:.6f}")
        return Launch(
            [
                *("claude", "-p", "--output-format", "stream-json", "--verbose"),
                *("--allowedTools", ",".join(allowed), "--permission-mode", "acceptEdits"),
                *("--settings", json_text.compact({"sandbox": sandbox}), *budget, *task.args),
            ]
        )

    def read(self, event: dict[str, Any], reply: AgentReply) -> None:
        kind = event.get("type", "result")
        if kind == "result":
            self._read_result(event, reply)
        elif kind == "assistant":
            reply.is_waiting = False
        elif kind == "rate_limit_event":
            limit = event["rate_limit_info"]
            reply.resets_at = float(limit["resetsAt"]) if limit["status"] == "rejected" else None
        elif event.get("subtype") == "api_retry":
            reply.retry(event["error_status"])

    def _read_result(self, event: dict[str, Any], reply: AgentReply) -> None:
        reply.text = str(event.get("result") or "")
        reply.out_of_budget = event.get("terminal_reason") == "budget_exhausted"
        # An error of the API has the subtype `success`. The others are limits of this one start.
        if event.get("is_error") and event.get("subtype", "success") == "success":
            status = event.get("api_error_status") or (429 if reply.resets_at else None)
            reply.fail(reply.text or "its API failed", status)
        if "total_cost_usd" in event:
            reply.cost = float(event["total_cost_usd"])
        usage = event["usage"]
        cached = (usage.get(f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation"))
        reply.count(usage["input_tokens"] + sum(cached), usage["output_tokens"])


def _read_rules(around: Surroundings) -> Iterator[RuleList]:
    """`Read(...)` under `permissions.deny` and `.ask`. No `allow` undoes either."""
    managed = system_folder("claude-code", "ClaudeCode", "ProgramFiles")
    drop_ins = managed / "managed-settings.d"
    user = around.user_folder("CLAUDE_CONFIG_DIR", ".claude")
    # With each file, the folders from which a pattern with one leading slash may start.
    settings = {user / "settings.json": [user], managed / "managed-settings.json": [managed]}
    for name in files.list_names(drop_ins):
        if name.endswith(".json"):
            settings[drop_ins / name] = [managed]
    for folder in around.project_folders:
        for name in ("settings.json", "settings.local.json"):
            settings.setdefault(folder / ".claude" / name, []).extend([folder, around.start])
    checkout = git.find_checkout(around.root)
    if checkout:  # A worktree shares the main checkout's.
        local = checkout.common_dir.parent / ".claude/settings.local.json"
        settings.setdefault(local, [around.top, around.start])
    for path, anchors in settings.items():
        yield from permission_lists(around, path, anchors)


class Claude(Client):
    name = "claude"
    headless = _HeadlessClaude()
    traces = Traces(
        (".claude", "CLAUDE.md"),
        ("claude",),
        lambda user: [user.named_by("CLAUDE_CONFIG_DIR", user.home / ".claude")],
    )
    hooks = _GATES
    hosts = (_CODE, _DESKTOP)
    settings_paths = (_SETTINGS, ".claude/settings.local.json", ".claude/settings*.json")
    prompts = PromptFiles(
        name="claude",
        instructions=("CLAUDE.md", "standalone"),
        skill=".claude/skills/harness/SKILL.md",
        role=".claude/agents/{}.md",
        command=".claude/commands/harness.md",
    )
    content = forms.ContentForms(
        rules=forms.RuleFiles(".claude/rules/{}.md", paths_key="paths", listing=()),
        skills=forms.SkillFolders(
            ".claude/skills/{}/SKILL.md", hides_on_request=True, limit_keys=_SKILL_LIMITS
        ),
        commands=forms.CommandFiles(
            ".claude/commands/{}.md",
            arguments="$ARGUMENTS",
            first_argument=0,
            shell="!`%s`",
            limit_keys=_SKILL_LIMITS,
        ),
        subagents=forms.SubagentFiles(
            ".claude/agents/{}.md",
            ("name", "description"),
            readonly={"tools": "Read, Grep, Glob"},
            limit_keys=("tools", "disallowedTools", "permissionMode", "hooks", "maxTurns"),
        ),
    )

    instruction_files = (*_OWN_FILES, *_FALLBACKS)

    def loaded_instructions(self, read: Read) -> list[Loaded]:
        return with_imports(read, present(read, _OWN_FILES) or present(read, _FALLBACKS))

    def instruction_blocks(self, repo: RepoFiles) -> Iterable[InstructionBlock]:
        """A new CLAUDE.md hides every AGENTS.md, and an import of one fails from a subfolder."""
        if all(repo.read(path) is None for path in _TEAM_FILES) and repo.read(
            IMPORTED_INSTRUCTIONS
        ):
            return ()  # The team's text has moved to the source, and it loads AGENTS.md itself.
        is_needed = (
            f"@{SHARED_INSTRUCTIONS}" in repo.our_text("CLAUDE.md")
            or repo.read("CLAUDE.md") == ""
            or any(map(repo.team_text, _TEAM_FILES))
            or not (
                any(map(repo.team_text, _FALLBACKS)) or repo.is_in_subfolder(SHARED_INSTRUCTIONS)
            )
        )
        return [InstructionBlock("CLAUDE.md", "standalone", may_import=True)] if is_needed else ()

    def repo_settings(self, entry: Resource) -> Iterable[Resource]:
        return [allow_list(entry, _SETTINGS, ("permissions", "allow"), "mcp__{}__{}")]

    def former_user_paths(self, host: Host, folders: UserFolders) -> Iterator[str]:
        if host is _DESKTOP and folders.apps == folders.xdg_config:
            # On Linux arufheim-harness spelled the folder in lower case.
            yield (folders.home / ".config/claude/claude_desktop_config.json").as_posix()

    def read_rules(self, around: Surroundings) -> Iterable[RuleList]:
        return _read_rules(around)


CLIENT = Claude()
