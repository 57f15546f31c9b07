"""The providers, how each is reached, and its default models."""

from typing import Literal, NamedTuple

from workspace.config.model import Provider as ProviderName

Lane = Literal["fast", "deep"]


class ModelApi(NamedTuple):
    sdk: Literal["anthropic", "openai"]
    key_variable: str


class Program(NamedTuple):
    """It reads the prompt from stdin. The model's id follows `arguments`."""

    command: str
    arguments: tuple[str, ...]


class Models(NamedTuple):
    fast: str
    deep: str

    def of(self, lane: Lane) -> str:
        return self.fast if lane == "fast" else self.deep


class Provider(NamedTuple):
    """With both an API and a program, a key decides for the API."""

    api: ModelApi | None
    program: Program | None
    models: Models


ANTHROPIC = ModelApi("anthropic", "ANTHROPIC_API_KEY")
OPENAI = ModelApi("openai", "OPENAI_API_KEY")

CLAUDE = Program("claude", ("-p", "--model"))
CODEX = Program("codex", ("exec", "--skip-git-repo-check", "-", "-m"))
COPILOT = Program("copilot", ("-s", "--model"))
GEMINI = Program("gemini", ("-m",))

# In the order in which one is picked when the default is not available.
PROVIDERS: dict[ProviderName, Provider] = {
    "anthropic": Provider(ANTHROPIC, None, Models("claude-haiku-5-5", "claude-sonnet-5-6")),
    "claude-code": Provider(ANTHROPIC, CLAUDE, Models("claude-haiku-5-5", "claude-sonnet-5-6")),
    "openai": Provider(OPENAI, None, Models("gpt-6-luna", "gpt-6.2-sol")),
    "openai-codex": Provider(OPENAI, CODEX, Models("gpt-6-luna", "gpt-6.2-sol")),
    "copilot-cli": Provider(None, COPILOT, Models("claude-haiku-5.5", "claude-sonnet-5.5")),
    # Aliases, which the program resolves to the newest models that the account may use.
    "gemini-cli": Provider(None, GEMINI, Models("flash", "pro")),
    "gemini-code-assist": Provider(None, GEMINI, Models("flash", "pro")),
}

# arufheim-harness copied its defaults into every config, so there these ids are nobody's choice.
INHERITED_MODELS: dict[ProviderName, Models] = {
    "anthropic": Models("claude-3-5-haiku-latest", "claude-3-7-sonnet-latest"),
    "claude-code": Models("claude-haiku-4.5", "claude-sonnet-4.6"),
    "openai": Models("gpt-4.1", "gpt-4.1"),
    "openai-codex": Models("gpt-5.5-codex", "gpt-5.5"),
    "copilot-cli": Models("gpt-4.1", "claude-3-7-sonnet-latest"),
    "gemini-cli": Models("gemini-3-flash", "gemini-3-pro"),
    "gemini-code-assist": Models("gemini-3-flash", "gemini-3-pro"),
}
