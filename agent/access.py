"""Choose the provider, and find its key or its program."""

import os
import shutil
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from agent.providers import COPILOT, GEMINI, PROVIDERS, ModelApi, Program
from agent.request import AgentOptions
from workspace.config.model import AgentRouting, Provider
from workspace.errors import HarnessError
from workspace.processes import split_command


@dataclass(frozen=True)
class Endpoint:
    api: ModelApi
    key: str = field(repr=False)
    base_url: str | None  # None is the SDK's own default

    def __str__(self) -> str:
        # Only the host: the rest of a URL can hold credentials.
        host = urlsplit(self.base_url or "").netloc.rpartition("@")[2]
        return f"the {self.api.sdk} API{f' at {host}' if host else ''}"


class FoundProgram(NamedTuple):
    words: list[str]  # up to the model's id

    def __str__(self) -> str:
        return os.path.basename(self.words[0])


class Missing(NamedTuple):
    advice: str


class Choice(NamedTuple):
    provider: Provider
    access: Endpoint | FoundProgram | Missing
    note: str | None = None


def choose_provider(options: AgentOptions, config: AgentRouting) -> Choice:
    wanted = options.provider or config.default_provider
    access = _find_access(wanted, options)
    if not isinstance(access, Missing) or options.provider or not config.auto_provider_routing:
        return Choice(wanted, access)
    # The same vendor first, since the prompt was meant for it.
    names = [name for name in PROVIDERS if _is_same_vendor(name, wanted)]
    stated = config.model_fields_set
    if "default_provider" not in stated or "auto_provider_routing" in stated:
        names += [name for name in PROVIDERS if name not in names]
    for name in names:
        other = _find_access(name, options)
        # A program would ignore --base-url, and send the prompt somewhere else.
        if isinstance(other, Endpoint if options.base_url else Endpoint | FoundProgram):
            return Choice(name, other, f"{wanted} is not available, so {name} was picked")
    others = "No other provider is available either."
    if len(names) < len(PROVIDERS):
        others = "Set agentRouting.autoProviderRouting to true to let another vendor stand in."
    return Choice(wanted, Missing(f"{access.advice} {others}"))


def _is_same_vendor(first: Provider, second: Provider) -> bool:
    one, other = PROVIDERS[first], PROVIDERS[second]
    return (one.api or one.program) == (other.api or other.program)


def secrets(options: AgentOptions) -> set[str]:
    """Every key in sight, used or not."""
    variables = {provider.api.key_variable for provider in PROVIDERS.values() if provider.api}
    keys = [options.api_key, *map(os.environ.get, variables)]
    return {key.strip() for key in keys if key}


def _find_access(name: Provider, options: AgentOptions) -> Endpoint | FoundProgram | Missing:
    api, program, _ = PROVIDERS[name]
    needs = []
    if api:
        key = (options.api_key or "").strip() or os.environ.get(api.key_variable, "").strip()
        if key:
            return Endpoint(api, _checked_key(key), _base_url(api, options.base_url))
        needs.append(f"a key (set {api.key_variable} or pass --api-key)")
    if program and not (api and options.base_url):
        given = {COPILOT: options.copilot_command, GEMINI: options.gemini_command}.get(program)
        command = _find_command(program, given or program.command)
        if command:
            return command
        needs.append(f"the program `{given or program.command}`, which is not on PATH")
    return Missing(f"{name} needs {' or '.join(needs)}.")


def _find_command(program: Program, command: str) -> FoundProgram | None:
    executable, *words = [command] if shutil.which(command) else split_command(command)
    path = shutil.which(executable)
    if path is None:
        return None
    if executable == "gh" and not words:  # the default of arufheim-harness
        words = ["copilot", "--"]
    return FoundProgram([path, *words, *program.arguments])


def _checked_key(key: str) -> str:
    if not (key.isascii() and key.isprintable()):
        raise HarnessError(
            "The API key holds a line break or a non-ASCII character. Copy it again."
        )
    return key


def _base_url(api: ModelApi, given: str | None) -> str | None:
    """With or without `/v1`: Anthropic's SDK adds it, and OpenAI's expects it to be there."""
    variable = f"{api.sdk.upper()}_BASE_URL"
    url = given or os.environ.get(variable)
    if not url:
        return None
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        source = "--base-url" if given else variable
        raise HarnessError(f"{source} must be a URL that starts with http:// or https://.")
    path = parts.path.rstrip("/")
    if api.sdk == "anthropic":
        path = path.removesuffix("/v1")
    elif not any(step[:1] == "v" and step[1:2].isdigit() for step in path.split("/")):
        path += "/v1"
    return parts._replace(path=path).geturl()
