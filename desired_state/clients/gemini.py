"""Gemini CLI.

No tool is allowed in advance: a repo's `tools.allowed` replaces the user's list, and outranks most
of their policies.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from desired_state.clients.dialects import (
    TEXT,
    TEXT_MAP,
    Dialect,
    Entry,
    Warn,
    entry_schema,
    plain_entry,
    transport,
)
from desired_state.clients.hook_protocols import (
    BLOCK,
    BRIEF,
    TIMEOUT_SECONDS,
    USUAL_WIRE,
    WORDS,
    HookProtocol,
    answer_templates,
    in_groups,
    nested_answer,
    setting_at,
    switched_off,
)
from desired_state.clients.loading import SHARED_INSTRUCTIONS, Loaded, Read, present, with_imports
from desired_state.clients.model import (
    ENTRY_NAME,
    SHARED_SKILL,
    Client,
    Host,
    InstructionBlock,
    PromptFiles,
    Traces,
)
from desired_state.clients.read_rules import (
    EFFECTS,
    Effect,
    ReadRule,
    RuleList,
    ignore_file,
    path_prefix,
    read_settings,
    table,
    tables,
    texts,
)
from desired_state.clients.repo_files import RepoFiles, names_in, setting_in
from desired_state.clients.surroundings import Surroundings, UserFolders, system_folder
from desired_state.content import forms
from desired_state.content.model import ItemKind
from workspace import files, json_text
from workspace.config.model import McpServer
from workspace.errors import FileError
from workspace.headless import AgentReply, Headless, Launch, Task

_SETTINGS = ".gemini/settings.json"


def _context_files(read: Read) -> list[str]:
    return names_in(setting_in(read, _SETTINGS, "context", "fileName")) or ["GEMINI.md"]


def _translate(server: McpServer, warn: Warn) -> Entry:
    is_http = transport(server) == "http"
    return {"httpUrl": server.url, "headers": server.headers} if is_http else plain_entry(server)


_HOST = Host(
    id="gemini",
    title="Gemini CLI",
    client="gemini",
    dialect=Dialect(
        "gemini",
        entry_schema(["command", "url", "httpUrl"], httpUrl=TEXT, env=TEXT_MAP),
        _translate,
    ),
    parent="mcpServers",
    repo_files=(_SETTINGS,),
    user_folder=lambda folders: folders.named_by("GEMINI_CLI_HOME", folders.home),
    user_files=(".gemini/settings.json",),
    names=("gemini",),
    activation="Start `gemini` at the repo's root and trust the folder.",
    rejects=("trailing commas", "a BOM"),
    menu_number=8,
)


def _hook_obstacle(around: Surroundings) -> str | None:
    paths = [Path(folder, _SETTINGS) for folder in (around.root, around.user.home)]
    return switched_off(paths, ("hooksConfig", "enabled"), False)


_GATES = HookProtocol(
    {
        **USUAL_WIRE,
        "edit_tools": ["write_file", "replace"],
        "own_write_tools": ["mcp_harness_write_file"],
        "answers": answer_templates(start=BRIEF, edit=BLOCK, stop=BLOCK),
        "late_brief": answer_templates(
            prompt=nested_answer("BeforeAgent", additionalContext=WORDS)
        ),
    },
    {
        "start": "SessionStart",
        "prompt": "BeforeAgent",
        "edit": "BeforeTool",
        "stop": "AfterAgent",
        "compact": "PreCompress",  # Before it decides whether to, so most prompts get a brief.
    },
    in_groups(_SETTINGS, TIMEOUT_SECONDS * 1000),
    "Start `gemini` at the repo's root and trust the folder.",
    _hook_obstacle,
)


_AUTO_EDIT = ("--approval-mode", "auto_edit")
# At the lowest priority, so that each of the user's own rules comes first.
_RUN_POLICY = """\
[[rule]]
toolName = "*"
mcpName = "{}"
decision = "allow"
priority = 0

[[rule]]
toolName = "run_shell_command"
commandPrefix = {}
decision = "allow"
priority = 0
"""


def _user_folder(user: UserFolders) -> Path:
    return Path(_HOST.user_folder(user), ".gemini")


def _user_policies(around: Surroundings) -> list[Path]:
    """The files and folders that hold the user's policies."""
    folder = _user_folder(around.user)
    settings = [folder / "settings.json", around.root / _SETTINGS]
    named = [name for path in settings for name in texts(setting_at(path, "policyPaths"))]
    return [around.root / os.path.expanduser(name) for name in named] or [folder / "policies"]


class _HeadlessGemini(Headless):
    reach = (
        "It edits the worktree, and its shell runs only the tests, harness and git's reading "
        "commands. Its sandbox needs a container that holds harness, so it is off."
    )
    trust = "the worktree, with its hooks and MCP servers"

    def launch(self, task: Task) -> Launch:
        policy = task.usage_file.with_suffix(".policy.toml")
        # The flag replaces the user's own policies, so it names those too.
        policies = [*_user_policies(Surroundings.at(task.folder)), policy]
        return Launch(
            [
                *("gemini", "--output-format", "stream-json"),
                *(() if task.has_flag("--approval-mode", "--yolo", "-y") else _AUTO_EDIT),
                *(f"--policy={path}" for path in policies),
                *task.args,
            ],
            {"GEMINI_CLI_TRUST_WORKSPACE": "true"},  # `--skip-trust` runs without hooks.
            {policy: _RUN_POLICY.format(ENTRY_NAME, json_text.compact(task.plain_commands))},
        )

    def read_log(self, line: str, reply: AgentReply) -> None:
        retry = re.match(r"Attempt \d+ failed(?: with status (\d+))?", line)
        if retry:
            reply.retry(retry[1] or 429)  # It names no status where it is told how long to wait.

    def read(self, event: dict[str, Any], reply: AgentReply) -> None:
        reply.is_waiting = False
        if event["type"] == "tool_use":
            reply.text = ""
        elif event["type"] == "message" and event["role"] == "assistant":
            reply.text += event["content"]
        elif event["type"] == "result":
            error = event.get("error")
            if error and error.get("type") != "FatalTurnLimitedError":
                reply.fail(str(error["message"]))
            reply.count(event["stats"]["input_tokens"], event["stats"]["output_tokens"])


def _read_rules(around: Surroundings) -> Iterator[RuleList]:
    """Its `read_file` refuses what an ignore file names, and what a policy does not allow.

    It also refuses what git ignores, which our tools withhold from every client.
    """
    user = _user_folder(around.user)
    system = system_folder("gemini-cli", "GeminiCli", "ProgramData")
    filtering: dict[str, Any] = {}
    for folder in (user, *(each / ".gemini" for each in around.project_folders), system):
        source = folder / "settings.json"
        settings = read_settings(source)
        filtering |= table(settings, "context", "fileFiltering")
        if {"read_file", "ReadFileTool"} & set(texts(table(settings, "tools").get("exclude"))):
            yield [ReadRule("deny", "tools.exclude", str(source), lambda _: True)]
    names = texts(filtering.get("customIgnoreFilePaths"))
    if filtering.get("respectGeminiIgnore") is not False:
        names.append(".geminiignore")
    for folder in around.project_folders:
        yield from (ignore_file(folder / name, folder) for name in names)
    yield [*_policies(around, _user_policies(around)), *_policies(around, [system / "policies"])]


def _policies(around: Surroundings, places: list[Path]) -> RuleList:
    effects: dict[str, Effect] = {"allow": "allow", "ask_user": "ask", "deny": "deny"}
    ranked = []
    for source in (path for place in places for path in _policy_files(place)):
        for rule in tables(read_settings(source).get("rule")):
            effect = effects.get(str(rule.get("decision")))
            is_for_reading = {"read_file", "*"} & set(texts(rule.get("toolName")))
            is_conditional = any(key in rule for key in ("modes", "subagent", "toolAnnotations"))
            if not effect or not is_for_reading or "mcpName" in rule:
                continue
            if effect == "allow" and is_conditional:
                continue
            pattern = str(rule.get("argsPattern", ""))
            try:
                covers = partial(_matches_call, re.compile(pattern), path_prefix(around.start))
            except re.error as error:
                raise FileError(source, "has an argsPattern that harness cannot read") from error
            priority = rule["priority"] if isinstance(rule.get("priority"), int) else 0
            read_rule = ReadRule(effect, pattern or "read_file", str(source), covers)
            ranked.append(((priority, EFFECTS.index(effect)), read_rule))
    return [rule for _, rule in sorted(ranked, key=lambda pair: pair[0])]


def _policy_files(place: Path) -> list[Path]:
    if place.suffix == ".toml":
        return [place]
    return [place / name for name in files.list_names(place) if name.endswith(".toml")]


def _matches_call(pattern: re.Pattern[str], prefix: str, path: str) -> bool:
    """Gemini 0.72 puts a NUL around each argument, and older versions do not."""
    arguments = (f'"file_path":{json.dumps(name)}' for name in (path, path.removeprefix(prefix)))
    return any(
        pattern.search(f"{{{mark}{each}{mark}}}") for each in arguments for mark in ("", "\0")
    )


class Gemini(Client):
    name = "gemini"
    headless = _HeadlessGemini()
    traces = Traces((_SETTINGS, "GEMINI.md"), ("gemini",), lambda user: [_user_folder(user)])
    hooks = _GATES
    hosts = (_HOST,)
    settings_paths = ()
    prompts = PromptFiles(
        name="gemini",
        instructions=("GEMINI.md", "standalone"),
        skill=SHARED_SKILL,
        role=".gemini/agents/{}.md",
        command=".gemini/commands/harness.toml",
        arguments="{{args}}",
    )
    content = forms.ContentForms(
        rules=forms.RulesImported("GEMINI.md", index_file=".gemini/rules.md"),
        skills=forms.SkillFolders(switch=forms.SkillSwitch("json_items", ("skills", "disabled"))),
        commands=forms.CommandFiles(
            ".gemini/commands/{}.toml",
            body_key="prompt",
            listing=(),
            arguments="{{args}}",
            shell="!{%s}",
            own_markup=("!{", "@{"),
        ),
        subagents=forms.SubagentFiles(
            ".gemini/agents/{}.md",
            ("name", "description"),
            readonly={"tools": ["read_file", "list_directory", "glob", "grep_search"]},
            limit_keys=("tools",),
            caveat="once you have acknowledged it in Gemini",
        ),
        also_reads=(forms.AlsoReads(ItemKind.SKILL, ".gemini/skills/{}/SKILL.md", suffices=False),),
    )

    instruction_files = ("GEMINI.md",)

    def loaded_instructions(self, read: Read) -> list[Loaded]:
        return with_imports(read, present(read, _context_files(read)))

    def instruction_blocks(self, repo: RepoFiles) -> Iterable[InstructionBlock]:
        names = _context_files(repo.read)
        if SHARED_INSTRUCTIONS in names:
            return super().instruction_blocks(repo)
        path = "GEMINI.md" if "GEMINI.md" in names else names[0]
        return [InstructionBlock(path, "standalone", may_import=True, import_suffices=True)]

    def read_rules(self, around: Surroundings) -> Iterable[RuleList]:
        return _read_rules(around)


CLIENT = Gemini()
