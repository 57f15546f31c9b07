"""What is asked for, what is sent, and what comes back."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from workspace.config.model import Provider
from workspace.text import one_line

Effort = Literal["auto", "low", "high"]

# Stop reasons, as the Anthropic and OpenAI SDKs list them. Local servers also say `eos`.
_WHOLE = ("end_turn", "stop_sequence", "stop", "eos", "eos_token")
_CUT = {
    "refusal": "the model declined to go on ({}). Reword the prompt, or try another model.",
    "content_filter": "the provider's filter withheld the rest ({}). Reword the prompt.",
    "model_context_window_exceeded": "the context window is full ({}). Shorten the prompt.",
}


@dataclass(frozen=True)
class AgentOptions:
    """From flags and variables. None leaves the choice to the config."""

    provider: Provider | None = None
    model: str | None = None
    fast_model: str | None = None
    deep_model: str | None = None
    effort: Effort | None = None
    complexity_threshold: int | None = None
    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = None
    copilot_command: str | None = None
    gemini_command: str | None = None


class ModelRequest(NamedTuple):
    model: str
    system: str
    prompt: str
    max_tokens: int | None
    temperature: float | None
    timeout_seconds: float


@dataclass
class Ending:
    """Filled in while a reply streams. Programs report none of it."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    stop_reason: str | None = None

    @property
    def hit_token_limit(self) -> bool:
        return self.stop_reason in ("max_tokens", "length")

    @property
    def why_cut(self) -> str | None:
        """The cause and the next step, unless the model came to its own end."""
        if self.stop_reason is None or self.stop_reason in _WHOLE:
            return None
        if self.hit_token_limit:
            return "it stopped at the token limit. Raise --max-tokens."
        reason = one_line(str(self.stop_reason), 40)
        return _CUT.get(reason, "the provider stopped it (stop reason: {}).").format(reason)
