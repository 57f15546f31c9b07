"""Codex."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from desired_state.clients.dialects import (
    REFERENCE,
    TEXT_MAP,
    Dialect,
    Entry,
    Warn,
    entry_schema,
    plain_entry,
    transport,
)
from desired_state.clients.hook_protocols import (
    TIMEOUT_SECONDS,
    USUAL_EVENTS,
    USUAL_WIRE,
    HookProtocol,
    gate_command,
    in_groups,
    setting_at,
)
from desired_state.clients.loading import SHARED_INSTRUCTIONS, Loaded, Read, present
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
    Effect,
    RuleList,
    gitignore_rules,
    read_settings,
    table,
    texts,
)
from desired_state.clients.repo_files import RepoFiles, names_in, setting_in
from desired_state.clients.settings import (
    setting,
)
from desired_state.clients.surroundings import Surroundings, system_folder
from desired_state.content import forms
from resources.kinds.entry import item_name
from resources.model import Address, Claim, Policy, Resource, digest
from workspace import git, json_text
from workspace.config.model import McpServer
from workspace.headless import RUN_VARIABLES, AgentReply, Headless, Launch, Task

_HOOKS = ".codex/hooks.json"
_CONFIG = ".codex/config.toml"
_SUBAGENT = ".codex/agents/{}.toml"
_OVERRIDE = "AGENTS.override.md"
_STARTUP_GRACE_MS = 8000
_PROFILE_KEY = "default_permissions"
_RULES_KEY = "developer_instructions"  # The repo's replaces the user's.
_LIMIT_KEY = "project_doc_max_bytes"
_DEFAULT_LIMIT = 32 * 1024  # for all instruction files from the root down; it cuts in silence
_RAISED_LIMIT = 256 * 1024
_ROOM_FOR_OUR_BLOCK = 2 * 1024


def _has_team_override(repo: RepoFiles) -> bool:
    """One that git ignores is a person's own, and must not shape what the team commits."""
    return bool(repo.team_text(_OVERRIDE)) and not repo.is_ignored(_OVERRIDE)


def _fallbacks(read: Read) -> list[str]:
    return names_in(setting_in(read, _CONFIG, "project_doc_fallback_filenames"))


def _translate(server: McpServer, warn: Warn) -> Entry | None:
    """Codex expands nothing. It can only be told which variables to pass on."""
    if transport(server) == "sse":
        warn("cannot use SSE servers, so it does not get this one")
        return None
    if any(REFERENCE.search(text or "") for text in (server.command, server.url, *server.args)):
        warn("expands no variable in a command, argument or URL, so it does not get this server")
        return None
    return _stdio(server, warn) if server.command else _http(server, warn)


def _stdio(server: McpServer, warn: Warn) -> Entry:
    literal, passed_on = {}, []
    for name, value in server.env.items():
        variables = [match[1] for match in REFERENCE.finditer(value)]
        passed_on += variables
        if not variables:
            literal[name] = value
        elif value != f"${{{name}}}":
            passed_on.append(name)
            warn(f"passes variables on only as they are, so set {name} itself before starting it")
    return {**plain_entry(server), "env": literal, "env_vars": list(dict.fromkeys(passed_on))}


def _http(server: McpServer, warn: Warn) -> Entry:
    entry: Entry = {"url": server.url, "http_headers": {}, "env_http_headers": {}}
    for name, value in server.headers.items():
        match = REFERENCE.search(value)
        if match is None:
            entry["http_headers"][name] = value
        elif value == f"${{{match[1]}}}":
            entry["env_http_headers"][name] = match[1]
        elif (name.lower(), value) == ("authorization", f"Bearer ${{{match[1]}}}"):
            entry["bearer_token_env_var"] = match[1]
        else:
            warn(f"does not get the header {name}; put its whole value in one variable")
    return entry


_HOST = Host(
    id="codex",
    title="Codex",
    client="codex",
    dialect=Dialect(
        "codex",
        entry_schema(["command", "url"], env=TEXT_MAP, http_headers=TEXT_MAP),
        _translate,
        kind="toml_entry",
    ),
    parent="mcp_servers",
    repo_files=(_CONFIG,),
    user_folder=lambda folders: folders.named_by("CODEX_HOME", folders.home / ".codex"),
    user_files=("config.toml",),
    names=("codex",),
    activation="Start `codex` here and trust the folder; until then it ignores the binding.",
    global_binds_repo=True,
    menu_number=4,
)


def _hook_obstacle(around: Surroundings) -> str | None:
    """It keeps its trust by the hook's position, and in a worktree by the main checkout's file."""
    checkout, root = git.find_checkout(around.root), around.root
    if checkout and checkout.git_dir != checkout.common_dir:
        root = checkout.common_dir.parent / root.relative_to(checkout.top)
    states, path, skipped = setting_at(_user_config(around), "hooks", "state"), root / _HOOKS, []
    for event, name in USUAL_EVENTS.items():
        groups = setting_at(path, "hooks", name)
        commands = list(map(item_name, groups)) if isinstance(groups, list) else []
        if gate_command("codex", event) not in commands:
            return f"It reads {path}, which lacks them: run `harness repair` there."
        snake = "".join(f"_{c.lower()}" if c.isupper() else c for c in name)[1:]
        key = f"{path}:{snake}:{commands.index(gate_command('codex', event))}:0"
        state = states.get(key) if isinstance(states, dict) else None
        if not (isinstance(state, dict) and "trusted_hash" in state and state.get("enabled", True)):
            skipped.append(name)
    advice = f"It skips a hook until you trust it: under `/hooks`, trust {', '.join(skipped)}."
    return advice if skipped else None


_GATES = HookProtocol(
    {
        **USUAL_WIRE,
        "edit_tools": ["apply_patch"],
        "patch_keys": ["command"],
        "readonly": {
            "key": "agent_type",
            "file": _SUBAGENT,
            "pattern": r"(?m)^sandbox_mode *= *.read-only.",
        },
    },
    USUAL_EVENTS,
    in_groups(_HOOKS, TIMEOUT_SECONDS, windows_key="commandWindows"),
    "Start `codex` here, trust the folder, and look under `/hooks`.",
    _hook_obstacle,
)


class _HeadlessCodex(Headless):
    reach = (
        "Its shell runs anything in Codex's sandbox, which reads all your files, writes only to "
        "the worktree and temporary folders, and has no network."
    )
    trust = "the worktree's .codex/ settings, and the repo's hooks"

    def launch(self, task: Task) -> Launch:
        around = Surroundings.at(task.folder)
        # `--trust` would be saved. A dotted key of `-c` cannot hold a path, so this is a table.
        folder = json_text.compact(str(task.folder))  # It is a TOML string too.
        settings = (
            f'projects={{{folder}={{trust_level="trusted"}}}}',
            "allow_login_shell=false",  # A login shell would reset PATH, and lose harness.
            f'mcp_servers.{ENTRY_NAME}.command="harness"',
            f'mcp_servers.{ENTRY_NAME}.args=["mcp"]',
            f"mcp_servers.{ENTRY_NAME}.env_vars={json_text.compact(RUN_VARIABLES)}",
            f'mcp_servers.{ENTRY_NAME}.default_tools_approval_mode="approve"',
        )
        # It refuses a second word on the sandbox.
        own_sandbox = any(re.match(r"-s|--sandbox|--yolo|.*-and-sandbox", a) for a in task.args)
        # The flag would also replace a permission profile, and open what that denies.
        configs = _config_paths(around)
        own_sandbox = own_sandbox or any(setting_at(path, _PROFILE_KEY) for path in configs)
        sandbox = () if own_sandbox else ("--sandbox", "workspace-write")
        words = ["codex", "exec", "--json", "--dangerously-bypass-hook-trust", *sandbox]
        # Codex 0.177 deprecates `-c` for profiles, but takes only one of those.
        if task.has_flag("--profile", "-p"):
            overrides = (word for setting in settings for word in ("-c", setting))
            return Launch([*words, *overrides, *task.args, "-"])
        name = f"{ENTRY_NAME}-run-{digest(str(task.folder))[:12]}"
        profile = {_user_config(around).with_name(f"{name}.config.toml"): "\n".join(settings)}
        return Launch([*words, "--profile", name, *task.args, "-"], files=profile)

    def read(self, event: dict[str, Any], reply: AgentReply) -> None:
        if event["type"] == "item.completed" and event["item"]["type"] == "agent_message":
            reply.text = str(event["item"]["text"])
        elif event["type"] == "turn.completed":
            reply.count(event["usage"]["input_tokens"], event["usage"]["output_tokens"])
        elif event["type"] == "turn.failed":
            reply.fail(str(event["error"]["message"]))


def _system_folder() -> Path:
    return system_folder("codex", None, "ProgramData", "OpenAI/Codex")


def _user_config(around: Surroundings) -> Path:
    return Path(_HOST.user_folder(around.user), "config.toml")


def _config_paths(around: Surroundings) -> list[Path]:
    """From the weakest to the strongest."""
    in_project = (folder / _CONFIG for folder in around.project_folders)
    return [_system_folder() / "config.toml", _user_config(around), *in_project]


def _read_rules(around: Surroundings) -> Iterator[RuleList]:
    """The filesystem of the permission profile in use, and an administrator's `deny_read`."""
    configs = {path: read_settings(path) for path in _config_paths(around)}

    def last(*keys: str) -> list[str]:
        values = (table(config, *keys[:-1]).get(keys[-1]) for config in configs.values())
        return [text for value in values for text in texts(value)][-1:]

    profiles = last(_PROFILE_KEY)
    while profiles:
        parent = last("permissions", profiles[0], "extends")
        if not parent or parent[0] in profiles:
            break
        profiles = parent + profiles
    entries = [
        (pattern, access, source)
        for profile in profiles
        for source, config in configs.items()
        for pattern, access in _filesystem_entries(
            table(config, "permissions", profile, "filesystem")
        )
    ]
    # The longer path wins, and a glob over any path.
    entries.sort(key=lambda entry: ("*" in entry[0], len(_absolute(around, entry[0]))))
    yield [rule for entry in entries for rule in _access_rules(around, *entry)]
    source = _system_folder() / "requirements.toml"
    denied = texts(table(read_settings(source), "permissions", "filesystem").get("deny_read"))
    yield [rule for pattern in denied for rule in _access_rules(around, pattern, "deny", source)]


def _filesystem_entries(filesystem: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for base, value in filesystem.items():
        start = {":workspace_roots": ".", ":project_roots": ".", ":root": "/"}.get(base, base)
        for below, access in value.items() if isinstance(value, dict) else [(".", value)]:
            if isinstance(access, str) and not start.startswith(":"):
                yield Path(start, below).as_posix(), access


def _absolute(around: Surroundings, pattern: str) -> str:
    return os.path.join(around.start, os.path.expanduser(pattern)).removesuffix(".")


def _access_rules(around: Surroundings, pattern: str, access: str, source: Path) -> RuleList:
    effect: Effect = "deny" if access in ("deny", "none") else "allow"
    path = Path(os.path.expanduser(pattern))
    bases = [Path(path.anchor)] if path.anchor else [around.root, around.start]
    line = "/".join(path.parts[bool(path.anchor) :]) or "**"
    return gitignore_rules(effect, pattern, source, f"/{line}", bases)


class Codex(Client):
    name = "codex"
    headless = _HeadlessCodex()
    traces = Traces((".codex",), ("codex",), lambda user: [_HOST.user_folder(user)])
    hooks = _GATES
    hosts = (_HOST,)
    settings_paths = (_HOOKS,)
    prompts = PromptFiles(
        name="codex",
        instructions=("CODEX.md", "pointer"),
        skill=SHARED_SKILL,
        role=_SUBAGENT,
        command=None,  # Codex has none; `$harness` runs the skill.
    )
    content = forms.ContentForms(
        # Where AGENTS.md will not do, since Codex cuts it at 32 KiB and other clients read it too.
        rules=forms.RulesInSetting((_RULES_KEY,), displaces="~/.codex/config.toml"),
        skills=forms.SkillFolders(listing=("name",), policy_file="agents/openai.yaml"),
        commands=forms.CommandFiles(
            ".codex/skills/{}/SKILL.md", ("name", "description"), listing=("name",)
        ),
        subagents=forms.SubagentFiles(
            _SUBAGENT,
            ("name", "description"),
            body_key="developer_instructions",
            readonly={"sandbox_mode": "read-only"},
            limit_keys=("sandbox_mode",),
            enforces_limits=False,  # Codex 0.177 gives a subagent the sandbox of its parent.
            without_shell={"features": {"shell_tool": False}},
            listing=(),
        ),
    )

    instruction_files = (_OVERRIDE, SHARED_INSTRUCTIONS)

    def loaded_instructions(self, read: Read) -> list[Loaded]:
        limit = setting_in(read, _CONFIG, _LIMIT_KEY)
        limit = limit if isinstance(limit, int) else _DEFAULT_LIMIT
        for file in present(read, [*self.instruction_files, *_fallbacks(read)]):
            data = file.text.encode()
            return [file._replace(text=data[:limit].decode(errors="ignore"), cut=len(data) > limit)]
        return []

    def instruction_blocks(self, repo: RepoFiles) -> Iterator[InstructionBlock]:
        yield from super().instruction_blocks(repo)
        if _has_team_override(repo):
            yield InstructionBlock(_OVERRIDE, "agents")

    def stand_in_for_shared(self, repo: RepoFiles) -> str | None:
        """It has no imports, and no way to load two files of one folder."""
        if repo.team_text(SHARED_INSTRUCTIONS):
            return None
        return next(filter(repo.team_text, _fallbacks(repo.read)), None)

    def instruction_settings(self, repo: RepoFiles, is_selected: bool) -> Iterator[Resource]:
        address = Address(_CONFIG, "toml_entry")
        path = self.stand_in_for_shared(repo) or SHARED_INSTRUCTIONS
        path = _OVERRIDE if _has_team_override(repo) else path
        size = len(repo.team_text(path).encode()) + _ROOM_FOR_OUR_BLOCK
        if is_selected and (size > _DEFAULT_LIMIT or _LIMIT_KEY in repo.written(address)):
            fields = {_LIMIT_KEY: _RAISED_LIMIT}
            code = f"client.{self.name}.instructions"
            yield Resource(address, fields, Policy.DEFAULT, code, Claim.SHARE, clients=(self.name,))

    def room_in_shared(self, repo: RepoFiles) -> int:
        is_limited = setting_in(repo.read, _CONFIG, _LIMIT_KEY) is not None
        if is_limited or _has_team_override(repo) or self.stand_in_for_shared(repo):
            return 0
        taken = len(repo.team_text(SHARED_INSTRUCTIONS).encode()) + _ROOM_FOR_OUR_BLOCK
        return _DEFAULT_LIMIT - taken

    def displaced_instructions(self, around: Surroundings) -> str:
        is_displaced = setting_at(around.root / _CONFIG, _RULES_KEY) is not None
        own = setting_at(_user_config(around), _RULES_KEY) if is_displaced else None
        return own if isinstance(own, str) else ""

    def binding(self, entry: Resource, repo: RepoFiles) -> Iterable[Resource]:
        # Codex 0.177 begins its first turn after 1 s, with or without our tools.
        grace = {"mcp_optional_startup_grace_ms": _STARTUP_GRACE_MS}
        return [setting(entry, (), grace, Policy.DEFAULT), entry]

    def read_rules(self, around: Surroundings) -> Iterable[RuleList]:
        return _read_rules(around)


CLIENT = Codex()
