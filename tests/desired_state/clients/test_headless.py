"""What the runner learns from each client's output. The events are cut from real ones."""

import pytest

from desired_state.clients.registry import client_named
from workspace.headless import AgentReply, ProviderFailure, failure_of

RESULT = {"type": "result", "is_error": True, "usage": {"input_tokens": 0, "output_tokens": 0}}


def reply_to(client, *output):
    """A text is a line of stderr."""
    headless, reply = client_named(client).headless, AgentReply()
    for each in output:
        (headless.read_log if isinstance(each, str) else headless.read)(each, reply)
    return reply


@pytest.mark.parametrize(
    ("message", "status", "failure"),
    [
        (
            "exceeded retry limit, last status: 429 Too Many Requests",
            None,
            ProviderFailure.RATE_LIMIT,
        ),
        ("scripted", 529, ProviderFailure.RATE_LIMIT),
        ('[API Error: {"error":{"code":429}}]', None, ProviderFailure.RATE_LIMIT),
        ("Rate limit reached: 4000 input tokens per minute", 429, ProviderFailure.RATE_LIMIT),
        ("insufficient_quota", 429, ProviderFailure.PROVIDER),
        ("Prompt is too long", 400, ProviderFailure.TOO_LONG),
        ("The input token count (2000000) exceeds the maximum", None, ProviderFailure.TOO_LONG),
        ("Request timed out.", None, ProviderFailure.TIMEOUT),
        ("Invalid API key (request req_429)", 401, ProviderFailure.PROVIDER),
    ],
)
def test_the_kind_of_a_failure(message, status, failure):
    assert failure_of(message, status) is failure


def test_claude_code_says_when_its_limit_ends():
    limit = {"status": "rejected", "resetsAt": 1_800_000_000}
    reply = reply_to(
        "claude",
        {"type": "rate_limit_event", "rate_limit_info": limit},
        {"type": "assistant"},
        RESULT | {"result": "You've hit your limit"},
    )
    assert (reply.failure, reply.resets_at) == (ProviderFailure.RATE_LIMIT, 1_800_000_000)


@pytest.mark.parametrize(
    ("client", "retry", "answer"),
    [
        (
            "claude",
            {"type": "system", "subtype": "api_retry", "error_status": 429},
            {"type": "assistant"},
        ),
        (
            "copilot",
            {"type": "model.call_failure", "data": {"statusCode": 429}},
            {"type": "assistant.message", "data": {"content": ""}},
        ),
        ("gemini", "Attempt 1 failed with status 429. Retrying", {"type": "tool_use"}),
        ("opencode", 'level=ERROR message="stream error" small=false', {"type": "step_start"}),
    ],
)
def test_a_client_is_waiting_until_its_model_answers(client, retry, answer):
    assert reply_to(client, retry).is_waiting
    assert not reply_to(client, retry, answer).is_waiting
