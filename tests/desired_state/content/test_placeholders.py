"""Only a real placeholder is translated, and a client gets its own command back."""

import pytest

from desired_state.clients.registry import client_named
from desired_state.content import placeholders

CLAUDE, GEMINI = (client_named(name).content.commands for name in ("claude", "gemini"))
TEXTS = [
    "Keep the cost under $5 a day.",
    "It is $1 a day, or $2/month.",
    "Keep the cost under $1.",
    "We raised $1M and $2 million; it costs $3.",
    "ps | awk '{print $1, $2}'",
    "The sum is \\$1, $1.50 or $10.",
]


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("form", [CLAUDE, GEMINI])
def test_text_stays_text_and_gives_no_warning(text, form):
    assert placeholders.for_client(text, form, pytest.fail) == text
    assert placeholders.from_client(text, form) == text


@pytest.mark.parametrize(
    ("source", "claude"),
    [
        ("Compare $2 with $1.", "Compare $1 with $0."),
        ("Fix $1 for under $5.", "Fix $0 for under $5."),
        (
            "Estimate the cost of $1; list files under $2.",
            "Estimate the cost of $0; list files under $1.",
        ),
        ("Only $ARGUMENTS[2].", "Only $2."),
        ("!`gh pr view $1` | awk '{print $2}'", "!`gh pr view $0` | awk '{print $2}'"),
    ],
)
def test_a_placeholder_is_translated(source, claude):
    assert placeholders.for_client(source, CLAUDE, pytest.fail) == claude


@pytest.mark.parametrize("text", ["$0 to $1", "$1 and $2", "$0 and $2", "$0, $5", "$3", "$0 $9"])
def test_claude_gets_its_own_numbers_back(text):
    source = placeholders.from_client(text, CLAUDE)
    assert placeholders.for_client(source, CLAUDE, pytest.fail) == text
