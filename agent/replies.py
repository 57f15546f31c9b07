"""Send a request, and pass the reply on as it arrives, without any key in it."""

from collections.abc import Generator, Iterable, Iterator

from agent import apis, programs
from agent.access import Endpoint, FoundProgram
from agent.request import Ending, ModelRequest
from workspace.errors import HarnessError
from workspace.text import one_line

# Anything shorter is a placeholder for a local server, such as `ollama`, and an ordinary word.
_SHORTEST_KEY = 7


def stream(
    access: Endpoint | FoundProgram, request: ModelRequest, ending: Ending, keys: Iterable[str]
) -> Iterator[str]:
    """The trimmed reply. Every failure is a `HarnessError` of one line."""
    keys = sorted((key for key in keys if len(key) >= _SHORTEST_KEY), key=len, reverse=True)
    if isinstance(access, Endpoint):
        chunks = apis.stream(access, request, ending)
    else:
        chunks = programs.stream(access, request)
    try:
        has_text = yield from _cleaned(chunks, keys)
    except HarnessError as error:
        raise HarnessError(one_line(_hide(str(error), keys), 600)) from None
    if has_text:
        return
    if ending.hit_token_limit:
        raise HarnessError("The reply is empty: the model ran out of tokens. Raise --max-tokens.")
    if ending.why_cut:
        raise HarnessError(_hide(f"The reply from {access} is empty: {ending.why_cut}", keys))
    why = f" (stop reason: {one_line(ending.stop_reason, 40)})" if ending.stop_reason else ""
    raise HarnessError(f"The reply from {access} is empty{why}.")


def _hide(text: str, keys: list[str]) -> str:
    for key in keys:
        text = text.replace(key, "[key]")
    return text


def _cleaned(chunks: Iterator[str], keys: list[str]) -> Generator[str, None, bool]:
    """Holds back what may turn out to be the start of a key, or the final white space."""
    beginnings = {key[:length] for key in keys for length in range(1, len(key))}
    held, has_text = "", False
    for chunk in chunks:
        held = _hide(held + chunk if has_text else (held + chunk).lstrip(), keys)
        undecided = max((len(start) for start in beginnings if held.endswith(start)), default=0)
        ready = held[: len(held) - undecided].rstrip()
        if ready:
            held, has_text = held[len(ready) :], True
            yield ready
    ready = held.rstrip()
    if ready:
        yield ready
    return has_text or bool(ready)
