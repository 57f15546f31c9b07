"""How each real client is told to trust a repo, pointed at the scripted model, and started."""

import contextlib
import json
import os
import platform
import re
import shlex
import time
from pathlib import Path
from typing import ClassVar

import tomlkit

from desired_state.tool_names import READ_ONLY_TOOLS
from tests.real_clients.scripted_model import URL, Call

_ARCH = "arm64" if platform.machine() == "aarch64" else "x64"
# harness allows no tool in Gemini. This is a person who has allowed those that only read.
_GEMINI_READING = f"""\
[[rule]]
mcpName = "harness"
toolName = {json.dumps(READ_ONLY_TOOLS)}
decision = "allow"
priority = 1
"""


class RealClient:
    name: str  # in `--clients`, and the name of its program
    key: str  # in `client_verification`
    program: str  # below the folder that `install-clients` filled
    default_model = "mock"
    allow_everything = ()  # flags that turn its own approvals and its sandbox off
    tools: ClassVar[
        dict
    ]  # by step: its own tool, then the names of the arguments in the step's order
    mcp_tool: str  # how it names one of our tools
    connected_line: str  # in the output of `mcp list`, which exits 0 whatever happened

    def home_files(self, trusted, model):
        """The settings of a person who trusts the folders `trusted`."""
        raise NotImplementedError

    def environment(self, model):
        raise NotImplementedError

    def headless(self, prompt, flags):
        return [self.name, "-p", prompt, *flags]

    def trust_hooks(self, session):
        """Most clients run the hooks of a folder that they trust."""

    def wait_for_server(self, session):
        """Most clients wait for it themselves."""

    def is_connected(self, session):
        _, *printed = session.run(self.name, "mcp", "list")
        return bool(re.search(self.connected_line, "\n".join(printed)))

    def call(self, step, offered, repo):
        """A step as a call of one of the tools that the model was offered."""
        kind, *values = step
        if kind == "tool":
            return Call(*values)
        if kind == "mcp":
            return self.mcp_call(*values, offered)
        if kind != "shell":
            values[0] = os.path.join(repo, values[0])
        return self.own_call(kind, values, offered)

    def mcp_call(self, tool, arguments, offered):
        return Call(self.mcp_tool.format(tool), arguments)

    def own_call(self, kind, values, offered):
        name, *keys = self.tools[kind]
        if name not in offered and "apply_patch" in offered:  # as GPT models are offered
            return self.patch_call(_patch(kind, *values))
        arguments = dict(zip(keys, values, strict=True))
        definition = offered.get(name, {})
        schema = definition.get("parameters") or definition.get("parametersJsonSchema") or {}
        for key in schema.get("required", ()):
            arguments.setdefault(key, "scripted step")  # `description`, `instruction`
        return Call(name, arguments)

    def patch_call(self, patch):
        return Call("apply_patch", patch)


def _patch(kind, path, *texts):
    def marked(mark, text):
        return "".join(f"{mark}{line}\n" for line in text.splitlines())

    if kind == "write":
        body = f"*** Add File: {path}\n{marked('+', texts[0])}"
    else:
        body = f"*** Update File: {path}\n@@\n{marked('-', texts[0])}{marked('+', texts[1])}"
    return f"*** Begin Patch\n{body}*** End Patch\n"


class Claude(RealClient):
    name, key = "claude", "claude_code"
    program = f"node_modules/@anthropic-ai/claude-code-linux-{_ARCH}/claude"
    default_model = None
    # Not bypassPermissions: Claude refuses that for root, which we are in a user namespace.
    allow_everything = (
        *("--permission-mode", "acceptEdits"),
        *("--allowedTools", "Bash,Edit,Write,Skill,mcp__harness"),
    )
    tools: ClassVar = {
        "write": ("Write", "file_path", "content"),
        "edit": ("Edit", "file_path", "old_string", "new_string"),
        "read": ("Read", "file_path"),
        "shell": ("Bash", "command"),
    }
    mcp_tool = "mcp__harness__{}"
    connected_line = r"harness: .* - [✔✓] Connected"

    def home_files(self, trusted, model):
        projects = {folder: {"hasTrustDialogAccepted": True} for folder in trusted}
        return {
            ".claude.json": {"projects": projects},
            ".claude/settings.json": {"enabledMcpjsonServers": ["harness"]},
        }

    def environment(self, model):
        return {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": URL,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            **({"ANTHROPIC_MODEL": model} if model else {}),
        }


class Codex(RealClient):
    name = key = "codex"
    program = "node_modules/.bin/codex"
    default_model = "gpt-5.5"
    allow_everything = ("--dangerously-bypass-approvals-and-sandbox",)

    def home_files(self, trusted, model):
        config = {
            "model": model,
            "model_provider": "mock",
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "features": {"plugins": False},
            "model_providers": {
                "mock": {"name": "mock", "base_url": f"{URL}/v1", "env_key": "MOCK_KEY"}
            },
            "projects": {folder: {"trust_level": "trusted"} for folder in trusted},
        }
        return {".codex/config.toml": tomlkit.dumps(config)}

    def environment(self, model):
        return {"MOCK_KEY": "dummy"}

    def headless(self, prompt, flags):
        return ["codex", "exec", *flags, prompt]

    @contextlib.contextmanager
    def _app_server(self, session):
        with session.json_rpc("codex", "app-server") as (ask, notify):
            ask("initialize", clientInfo={"name": "harness-tests", "version": "1"})
            notify("initialized")
            yield ask

    def trust_hooks(self, session):
        """Stores each hook's hash, as accepting it under `/hooks` does."""
        with self._app_server(session) as ask:
            hooks = ask("hooks/list", cwds=[session.cwd])["data"][0]["hooks"]
        if hooks:
            path = Path.home() / ".codex/config.toml"
            config = tomlkit.parse(path.read_text("utf-8"))
            state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            config["hooks"] = {"state": state}
            path.write_text(tomlkit.dumps(config), "utf-8")

    def is_connected(self, session):
        """`codex mcp list` starts nothing. The repo's config loads with a thread."""
        with self._app_server(session) as ask:
            thread = ask("thread/start", cwd=session.cwd)["thread"]["id"]
            servers = ask("mcpServerStatus/list", threadId=thread)["data"]
        return any(server["name"] == "harness" and server.get("tools") for server in servers)

    def mcp_call(self, tool, arguments, offered):
        if "exec" in offered:
            return self._scripted(f"mcp__harness__{tool}", arguments)
        return Call(tool, arguments, "mcp__harness")

    def own_call(self, kind, values, offered):
        if kind in ("write", "edit"):
            name, arguments = "apply_patch", _patch(kind, *values)
        else:
            command = values[0] if kind == "shell" else shlex.join(["cat", values[0]])
            name, arguments = "exec_command", {"cmd": command}
        if name in offered:
            return Call(name, arguments)
        if "exec" in offered:
            return self._scripted(name, arguments)
        return Call("exec_command", {"cmd": f"apply_patch <<'END'\n{arguments}END"})

    def _scripted(self, name, arguments):
        """Newer models, such as gpt-6.2-sol, reach every tool from a script."""
        return Call("exec", f"text(await tools.{name}({json.dumps(arguments)}));")


class Copilot(RealClient):
    name, key = "copilot", "copilot_cli"
    program = f"node_modules/@github/copilot-linux-{_ARCH}/copilot"
    allow_everything = ("--allow-all-tools", "--allow-all-paths")
    tools: ClassVar = {
        "write": ("create", "path", "file_text"),  # neither replaces a file nor makes its folder
        "edit": ("edit", "path", "old_str", "new_str"),
        "read": ("view", "path"),
        "shell": ("bash", "command"),
    }
    mcp_tool = "harness-{}"

    def home_files(self, trusted, model):
        return {".copilot/config.json": {"trustedFolders": trusted}}

    def environment(self, model):
        return {
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_MODEL": model,
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        }

    def is_connected(self, session):
        """`copilot mcp list` starts nothing, so run a prompt and read its status events."""
        _, printed, _ = session.run("copilot", "-p", "hi", "--output-format", "json")
        events = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
        return any(
            (server["name"], server["status"]) == ("harness", "connected")
            for event in events
            if event.get("type") == "session.mcp_servers_loaded"
            for server in event["data"]["servers"]
        )


class Gemini(RealClient):
    name = key = "gemini"
    program = "node_modules/.bin/gemini"
    allow_everything = ("--approval-mode", "yolo")
    tools: ClassVar = {
        "write": ("write_file", "file_path", "content"),
        "edit": ("replace", "file_path", "old_string", "new_string"),
        "read": ("read_file", "file_path"),
        "shell": ("run_shell_command", "command"),
    }
    mcp_tool = "mcp_harness_{}"
    connected_line = r"✓ harness: .* - Connected"

    def home_files(self, trusted, model):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        return {
            ".gemini/settings.json": settings,
            ".gemini/policies/reading.toml": _GEMINI_READING,
            ".gemini/trustedFolders.json": dict.fromkeys(trusted, "TRUST_FOLDER"),
        }

    def environment(self, model):
        return {"GEMINI_API_KEY": "dummy", "GEMINI_MODEL": model, "GOOGLE_GEMINI_BASE_URL": URL}


class OpenCode(RealClient):
    name = key = "opencode"
    program = f"node_modules/opencode-linux-{_ARCH}/bin/opencode"
    allow_everything = ("--auto",)
    tools: ClassVar = {
        "write": ("write", "filePath", "content"),
        "edit": ("edit", "filePath", "oldString", "newString"),
        "read": ("read", "filePath"),
        "shell": ("bash", "command"),
    }
    mcp_tool = "harness_{}"
    connected_line = r"✓ harness +connected"

    def home_files(self, trusted, model):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
            "models": {model: {"cost": {"input": 1, "output": 10}}},
        }
        config = {"provider": {"mock": provider}, "model": f"mock/{model}"}
        return {".config/opencode/opencode.json": config}

    def environment(self, model):
        return {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
        }

    def headless(self, prompt, flags):
        return ["opencode", "run", *flags, prompt]

    def patch_call(self, patch):
        return Call("apply_patch", {"patchText": patch})


class OpenCode2(OpenCode):
    program = f"opencode2/node_modules/@opencode/cli-linux-{_ARCH}/bin/opencode"
    tools: ClassVar = {
        "write": ("write", "path", "content"),
        "edit": ("edit", "path", "oldString", "newString"),
        "read": ("read", "path"),
        "shell": ("shell", "command"),
    }

    def is_connected(self, session):
        """A background service starts the servers, and no command waits for it."""
        for _ in range(30):
            if super().is_connected(session):
                return True
            time.sleep(0.5)
        return False

    wait_for_server = is_connected


CLIENTS = {
    "claude": Claude(),
    "codex": Codex(),
    "copilot": Copilot(),
    "gemini": Gemini(),
    "opencode": OpenCode(),
    "opencode2": OpenCode2(),
}
