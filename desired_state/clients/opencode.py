"""OpenCode 1 and 2. They read the same files, so what is written suits both."""

from collections.abc import Iterable, Iterator
from typing import Any

from desired_state import prose
from desired_state.clients.dialects import (
    TEXT_MAP,
    TEXTS,
    Dialect,
    Entry,
    Warn,
    entry_schema,
    plain_entry,
    with_references_as,
)
from desired_state.clients.hook_protocols import (
    USUAL_WIRE,
    WORDS,
    HookProtocol,
    answer_templates,
    edit_matcher,
    gate_code,
)
from desired_state.clients.loading import SHARED_INSTRUCTIONS, Loaded, Read, present
from desired_state.clients.model import ENTRY_NAME, SHARED_SKILL, Client, Host, PromptFiles, Traces
from desired_state.clients.opencode_permissions import (
    PERMISSION,
    PERMISSION_VARIABLE,
    denied_by_user,
    our_permissions,
    rules_for_reading,
    unattended_permissions,
)
from desired_state.clients.read_rules import RuleList
from desired_state.clients.repo_files import RepoFiles, names_in, setting_in
from desired_state.clients.settings import (
    setting,
)
from desired_state.clients.surroundings import Surroundings
from desired_state.content import forms
from desired_state.content.model import ItemKind
from desired_state.graph import file
from resources.model import Address, Claim, Fields, Policy, Resource, Retired
from workspace import json_text
from workspace.config.model import McpServer
from workspace.headless import AgentReply, Headless, Launch, Task

_SCHEMA = {"$schema": "https://opencode.ai/config.json"}
_LISTED = ("instructions",)
_FALLBACKS = ("CLAUDE.md", "CONTEXT.md")  # version 1 loads the first, where it finds no AGENTS.md


def _translate(server: McpServer, warn: Warn) -> Entry:
    entry = with_references_as(plain_entry(server), "{env:%s}", warn)
    if not server.command:
        return {"type": "remote", **entry}
    command = [entry["command"], *entry["args"]]
    return {"type": "local", "command": command, "environment": entry["env"]}


_HOST = Host(
    id="opencode",
    title="OpenCode",
    client="opencode",
    dialect=Dialect(
        "opencode",
        entry_schema(
            ["command", "url"],
            type={"enum": ["local", "remote"]},
            command={**TEXTS, "minItems": 1},
            environment=TEXT_MAP,
        ),
        _translate,
        # Without `codemode`, OpenCode 2.2 offers the tools only inside a script. 1.19 skips it.
        lambda command: {"type": "local", "command": list(command), "codemode": False},
    ),
    parent="mcp",
    repo_files=(
        "opencode.json",
        "opencode.jsonc",
        ".opencode/opencode.json",
        ".opencode/opencode.jsonc",
    ),
    preferred_repo_file=".opencode/opencode.json",
    user_folder=lambda folders: folders.xdg_config,
    user_files=("opencode/opencode.json", "opencode/opencode.jsonc"),
    names=("opencode",),
    activation="Start `opencode` here.",
    menu_number=6,
    other_parent=("mcp", "servers"),
)


def _plugins(client: str, protocol: HookProtocol) -> Iterator[Resource]:
    """The first puts the brief in each request, compacted or not."""
    path, text = ".opencode/plugins/harness.js", prose.template("scripts/opencode-plugin.js")
    yield file(path, text, Policy.CUSTOMISABLE, f"client.{client}.hook", clients=(client,))
    if "edit" in protocol.events:
        path = ".opencode/plugins/harness-gates.js"
        text = prose.template("scripts/opencode-gates.js")
        text = text.replace("$TOOLS", edit_matcher(protocol.wire))
        yield file(path, text, Policy.ENFORCED, gate_code(client), clients=(client,))


# It has no command hooks, and nothing can send it back. Our plugin passes on what it is given.
_GATES = HookProtocol(
    {
        **USUAL_WIRE,
        "conversation_keys": ["input.sessionID"],
        "tool_keys": ["input.tool"],
        "argument_keys": ["output.args", "input.input"],
        "edit_tools": ["write", "edit", "multiedit", "patch", "apply_patch"],
        "own_write_tools": ["harness_write_file"],
        "path_keys": ["filePath", "path"],
        "patch_keys": ["patchText"],
        "answers": answer_templates(edit={"reason": WORDS}),
    },
    {"start": "context", "edit": "tool.execute.before"},
    _plugins,
    "Start `opencode` here, without --pure. They first fire at an edit.",
)


class _HeadlessOpenCode(Headless):
    reach = (
        "It edits the worktree, and its shell runs only the tests, harness and git's reading "
        "commands. It has no sandbox."
    )
    trust = "the worktree's plugins and MCP servers, as OpenCode always does"
    reports_cost = True

    def launch(self, task: Task) -> Launch:
        # A permission that is asked for ends the run, so `--auto` grants what is not denied.
        rules = unattended_permissions(Surroundings.at(task.folder), task.plain_commands)
        limits = {} if task.has_flag("--auto") else {PERMISSION_VARIABLE: json_text.compact(rules)}
        return Launch(
            ["opencode", "run", "--format", "json", "--auto", *_without(task, "--auto")],
            {**limits, "OPENCODE_PRINT_LOGS": "1", "OPENCODE_LOG_LEVEL": "ERROR"},
        )

    def read_log(self, line: str, reply: AgentReply) -> None:
        """It retries while a rate limit lasts. Only its log says so, and names no status."""
        if 'message="stream error"' in line and "small=false" in line and not reply.error:
            reply.is_waiting = True

    def read(self, event: dict[str, Any], reply: AgentReply) -> None:
        reply.is_waiting = False
        if event["type"] == "text":
            reply.text = str(event["part"]["text"])
        elif event["type"] == "error":
            error = event["error"]
            details = error.get("data", error)
            reply.fail(str(details.get("message") or error["name"]), details.get("statusCode"))
        elif event["type"] == "step_finish":
            reply.cost = (reply.cost or 0) + event["part"]["cost"]
            tokens = event["part"]["tokens"]
            cached = sum(tokens.get("cache", {}).values())
            reply.count(tokens["input"] + cached, tokens["output"] + tokens.get("reasoning", 0))


def _without(task: Task, flag: str) -> list[str]:
    return [each for each in task.args if each != flag]


class OpenCode(Client):
    name = "opencode"
    headless = _HeadlessOpenCode()
    traces = Traces(
        (".opencode", "opencode.json", "opencode.jsonc"),
        ("opencode",),
        lambda user: [user.xdg_config / "opencode"],
    )
    hooks = _GATES
    hosts = (_HOST,)
    settings_paths = (".opencode/plugins",)
    prompts = PromptFiles(
        name="opencode",
        instructions=None,
        skill=SHARED_SKILL,
        role=".opencode/agents/{}.md",
        command=".opencode/commands/harness.md",
        role_fields=("description", "mode"),
    )
    content = forms.ContentForms(
        rules=forms.RulesListed(("instructions",), index_file=".opencode/rules.md"),
        # Under the key `skill` itself, ours would replace a person's own `"skill": "ask"`.
        skills=forms.SkillFolders(
            switch=forms.SkillSwitch("json_entry", (*PERMISSION, "skill*"), "deny")
        ),
        commands=forms.CommandFiles(
            ".opencode/commands/{}.md",
            arguments="$ARGUMENTS",
            first_argument=1,
            listing=(),
            shell="!`%s`",
            limit_keys=("agent",),
            free_values=("build",),
        ),
        subagents=forms.SubagentFiles(
            ".opencode/agents/{}.md",
            fixed={"mode": "subagent"},
            unstated={"mode": "all"},
            # Only denials, so that none undoes one of the user's.
            readonly={
                "permission": dict.fromkeys(("edit", "bash", "task", f"{ENTRY_NAME}_*"), "deny")
            },
            limit_keys=("permission", "tools"),
        ),
        further_places=(
            (ItemKind.COMMAND, ".opencode/command/{}.md"),
            (ItemKind.SUBAGENT, ".opencode/agent/{}.md"),
            (ItemKind.SKILL, ".opencode/skill/{}/SKILL.md"),
        ),
        also_reads=(
            forms.AlsoReads(ItemKind.SKILL, ".opencode/skills/{}/SKILL.md", suffices=False),
            forms.AlsoReads(ItemKind.SKILL, ".claude/skills/{}/SKILL.md", suffices=False),
        ),
    )

    instruction_files = (SHARED_INSTRUCTIONS, *_FALLBACKS)
    hidden_by_shared = _FALLBACKS

    def loaded_instructions(self, read: Read) -> list[Loaded]:
        loaded = present(read, self.instruction_files)[:1]
        for config in _HOST.repo_files:
            listed = names_in(setting_in(read, config, *_LISTED))
            known = {file.path for file in loaded}
            loaded += present(read, [name for name in listed if name not in known], via=config)
        return loaded

    def instruction_settings(self, repo: RepoFiles, is_selected: bool) -> Iterator[Resource]:
        """Its config lists the file that AGENTS.md hides. Unless chosen, it gets no new config."""
        places = [Address(path, "json_items", _LISTED) for path in _HOST.repo_files]
        names = [name for name in _FALLBACKS if any(name in repo.written(at) for at in places)]
        if not names and not repo.team_text(SHARED_INSTRUCTIONS):
            names = [name for name in _FALLBACKS if repo.team_text(name)][:1]
            if not names and not repo.is_settled and repo.is_in_subfolder(_FALLBACKS[0]):
                names = [_FALLBACKS[0]]
        used = [at.path for at in places if repo.read(at.path) is not None or repo.written(at)]
        if names and (used or is_selected):
            path = (used or [_HOST.new_repo_file])[-1]
            fields, code = {name: name for name in names}, f"client.{self.name}.instructions"
            address = Address(path, "json_items", _LISTED)
            listed = Resource(address, fields, Policy.ENFORCED, code, Claim.SHARE)
            root = Address(path, "json_entry")
            yield listed._replace(address=root, fields=_SCHEMA, policy=Policy.DEFAULT)
            yield listed

    def binding(self, entry: Resource, repo: RepoFiles) -> Iterator[Resource]:
        # OpenCode 1.19 rewrites a config that has no schema.
        yield setting(entry, (), _SCHEMA, Policy.DEFAULT)
        yield entry
        path = entry.address.path
        configs = _HOST.repo_files if path in _HOST.repo_files else [path]
        yield setting(entry, PERMISSION, our_permissions(repo, configs, path), Policy.DEFAULT)

    def retired_settings(self, old_entry: Address) -> Iterator[Retired]:
        old_name = old_entry.key[-1]

        def old_permissions(permissions: Fields) -> list[str]:
            return [name for name in permissions if name.startswith(f"{old_name}_")]

        def renamed(permissions: Fields) -> Fields:
            return {
                ENTRY_NAME + name.removeprefix(old_name): permissions[name]
                for name in old_permissions(permissions)
            }

        yield Retired(
            old_entry._replace(key=PERMISSION),
            f"permission.{old_name}_*",
            select=old_permissions,
            heir=PERMISSION,
            carried_over=renamed,
            backup=True,
        )

    def read_rules(self, around: Surroundings) -> Iterable[RuleList]:
        return rules_for_reading(around)

    def denied_tools(self, around: Surroundings) -> dict[str, str]:
        return denied_by_user(around)


CLIENT = OpenCode()
