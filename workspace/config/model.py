"""The model of `harness.config.json`. Every key is optional; unknown keys are kept."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from workspace.config.gates import Gates
from workspace.config.hosting import Hosting
from workspace.config.presets import MAX_PRESETS, Preset
from workspace.config.runner import Runner
from workspace.config.section import WHOLE, Section, Text
from workspace.config.testing import Testing

ALWAYS_IGNORED = ("node_modules/**", ".git/**", "dist/**", ".harness/**")

Risk = Literal["R0", "R1", "R2", "R3"]
ScaffoldLayout = Literal["thin", "full"]
StateFormat = Literal["list", "files"]
CiService = Literal["github", "none"]
# The registry of clients: each is a module of `desired_state/clients/`.
ClientName = Literal["claude", "codex", "copilot", "opencode", "gemini", "cursor"]
Toolset = Literal["repo", "workflow", "inbox", "memory"]
Lane = Literal["auto", "fast", "deep"]
Provider = Literal[
    "anthropic",
    "claude-code",
    "openai",
    "openai-codex",
    "copilot-cli",
    "gemini-cli",
    "gemini-code-assist",
]
TaskKind = Literal[
    "architecture",
    "reasoning",
    "refactor",
    "review",
    "tooling",
    "frontend",
    "debug",
    "pr",
    "execution",
    "long_context",
    "general",
]


class PermissionPolicy(Section):
    mode: Literal["always_allow", "always_ask", "allow_list"] = Field(
        "always_allow", description="What happens when an agent calls a tool that changes things."
    )
    allowed_tools: list[str] = Field([], description="Tools that `allow_list` lets run, by name.")
    allowed_risk: list[Risk] = Field([], description="Risk classes that `allow_list` lets run.")


def is_ci_source(text: str) -> bool:
    """It is committed, and goes into a workflow's expression: so no login, quote or brace."""
    form = r"git\+https://[\w.-]+(?::\d+)?/[\w.~/-]+@[\w./+-]+(?:#subdirectory=[\w./-]+)?"
    return bool(re.fullmatch(form, text, re.ASCII))


def _ci_source(text: str) -> str:
    if not is_ci_source(text):
        raise ValueError("must be git+https://HOST/PATH@REVISION, without a user or a password")
    return text


class Scaffold(Section):
    layout: ScaffoldLayout = Field(
        "thin", description="`full` adds docs, role prompts and commands as files in the repo."
    )
    local_clients: list[ClientName] = Field(
        ["claude", "codex", "copilot", "opencode"],
        description="The clients that this repo is set up for.",
    )
    unmanaged: list[Text] = Field([], description="Paths or globs that harness leaves alone.")
    hooks: bool = Field(False, description="Hand the agent the minimal brief as a session starts.")
    state: StateFormat = Field(
        "list", description="`files` keeps each feature apart, so that pull requests merge."
    )
    content: bool = Field(
        False,
        description="Carry the rules, skills, commands and subagents in `.agents/` to clients.",
    )
    ci: CiService = Field("none", description="`github` keeps a workflow that checks each change.")
    ci_source: Annotated[str, AfterValidator(_ci_source)] | None = Field(
        None, description="Where that workflow installs harness from, without HARNESS_SOURCE."
    )


class LoopPolicy(Section):
    kind: Literal["plan_execute_verify"] = Field(
        "plan_execute_verify", description="The only kind of loop."
    )
    max_attempts_total: Annotated[int, Field(ge=1, le=20), WHOLE] = Field(
        3, description="How many attempts one feature gets."
    )
    max_review_route_backs: Annotated[int, Field(ge=0, le=20), WHOLE] = Field(
        2, description="How many retries may follow a rejected review."
    )
    max_no_progress_rounds: Annotated[int, Field(ge=1, le=20), WHOLE] = Field(
        2, description="So many events in a row without progress stop the loop."
    )
    require_strategy_delta: bool = Field(True, description="A retry must say what will differ.")
    auto_route_back: bool = Field(True, description="Stored in loop files; has no effect.")


class ModelPair(Section):
    fast: Text = Field(description="The model of the fast lane.")
    deep: Text = Field(description="The model of the deep lane.")


class AgentRouting(Section):
    default_provider: Provider = Field(
        "anthropic", description="The provider, where none is named."
    )
    effort: Literal["auto", "low", "high"] = Field(
        "auto", description="`low` always takes the fast lane, `high` the deep one."
    )
    complexity_threshold: Annotated[int, Field(ge=0, le=20), WHOLE] = Field(
        5, description="From this score on, a prompt takes the deep lane."
    )
    cost_strategy: Literal["balanced", "cost_first", "quality_first"] = Field(
        "quality_first", description="Which lane wins a close call."
    )
    show_routing: bool = Field(True, description="Explain the route on stderr.")
    auto_provider_routing: bool = Field(
        True,
        description="Take an available provider when the default has no key or program. If "
        "`defaultProvider` is stated, another vendor's is taken only where this key "
        "is stated too.",
    )
    models: dict[Provider, ModelPair] = Field(
        {}, description="For each provider, the model ids that replace the built-in ones."
    )
    task_routing: dict[TaskKind, Lane] = Field(
        {},
        description="For each kind of task, `auto`, `fast` or `deep` in place of the built-in "
        "lane.",
    )


class McpServer(Section):
    """Another MCP server, in the shape of `.mcp.json`. `${NAME}` refers to the environment."""

    type: Literal["stdio", "http", "sse"] | None = Field(None, description="The transport.")
    command: Text | None = Field(None, description="The program of a stdio server.")
    args: list[str] = Field([], description="Its arguments.")
    env: dict[str, str] = Field({}, description="Its environment.")
    url: Text | None = Field(None, description="The address of an HTTP server.")
    headers: dict[str, str] = Field({}, description="Its request headers.")

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs either `command` (stdio) or `url` (HTTP)")
        if self.type and (self.type == "stdio") != bool(self.command):
            needed = "command" if self.type == "stdio" else "url"
            raise ValueError(f"type {self.type!r} needs `{needed}`")
        return self


class Config(Section):
    """Settings of harness for one repo."""

    schema_path: str | None = Field(
        None, alias="$schema", description="The schema from which editors complete this file."
    )
    version: Annotated[int, Field(ge=1), WHOLE] = Field(1, description="The format of this file.")
    repo_path: Text = Field(".", description="The repo, relative to this file.")
    extends: list[Preset] = Field(
        [],
        max_length=MAX_PRESETS,
        description="Presets that give content and defaults; `harness update` pins them.",
    )
    allowed_commands: list[Text] = Field(
        [],
        description="What `run_command` may run, besides the testing commands. An entry that ends "
        "in ` *` takes further arguments.",
    )
    command_timeout_seconds: float = Field(
        600,
        gt=0,
        le=86_400,
        description="After this long, a testing command, `run_command` or `runner.setupCommand` "
        "is ended.",
    )
    ignored: list[Text] = Field(
        [],
        description="Patterns, as in `.gitignore`, that the repo tools do not list, search or "
        "read. `node_modules/**`, `.git/**`, `dist/**` and `.harness/**` are always "
        "among them.",
    )
    not_secret: list[Text] = Field(
        [],
        description="Patterns, as in `.gitignore`, for paths that only look secret. The repo "
        "tools read them though they are git-ignored or named like a secret file, and "
        "the runner commits them though they hold a test credential.",
    )
    toolsets: list[Toolset] = Field(
        ["repo", "workflow", "inbox", "memory"],
        description="The groups of tools that the server offers.",
    )
    permission_policy: PermissionPolicy = Field(default_factory=lambda: _empty(PermissionPolicy))
    testing: Testing = Field(default_factory=lambda: _empty(Testing))
    gates: Gates = Field(default_factory=lambda: _empty(Gates))
    scaffold: Scaffold = Field(default_factory=lambda: _empty(Scaffold))
    loop_policy: LoopPolicy = Field(default_factory=lambda: _empty(LoopPolicy))
    runner: Runner = Field(default_factory=lambda: _empty(Runner))
    hosting: Hosting = Field(default_factory=lambda: _empty(Hosting))
    agent_routing: AgentRouting = Field(default_factory=lambda: _empty(AgentRouting))
    mcp_servers: dict[Text, McpServer] = Field(
        {}, description="The team's other MCP servers; each client gets them in its own format."
    )

    @property
    def all_ignored(self) -> list[str]:
        return list(dict.fromkeys([*ALWAYS_IGNORED, *self.ignored]))

    def resolved(self) -> dict[str, Any]:
        """As JSON, with the defaults filled in."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)

    @model_validator(mode="after")
    def _own_name_is_free(self) -> Self:
        if "harness" in self.mcp_servers:
            raise ValueError("mcpServers.harness is harness's own entry; choose another name")
        return self


def _empty(section: type[Section]) -> Any:
    """A section's defaults, without building a validator of its own."""
    return section.model_construct()
