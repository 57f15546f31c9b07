"""Recognise what looks like a secret, so that `import` leaves it where it is."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from desired_state.clients.dialects import REFERENCE
from workspace.config.model import McpServer
from workspace.secrets.credentials import credentials_in, familiar_credentials

_SECRET_NAME = re.compile(
    r"token|secret|passw|pwd|credential|auth|cookie|key|(?<![a-z])(?:pat|pass|dsn|sig)(?![a-z])",
    re.IGNORECASE,
)
_RANDOM = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{24,}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/@:\s]*:[^/@\s]+@")
_ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]+)\"?(?:=|:\s*(?!//))([^&;]*)")
_NO_VALUE = re.compile(r"\s*(?:bearer|basic|token|true|false|none|\d{0,3})\s*", re.IGNORECASE)


def line_with_token(text: str) -> int | None:
    """In prose only the shapes of known tokens count, since it is full of examples."""
    return next((credential.line for credential in credentials_in(text)), None)


def may_hold_secret(value: object, literal: str) -> bool:
    """For one field of a server's entry: a text, a list of arguments or a map of variables."""
    if isinstance(value, dict):
        pairs = [(str(name), str(inner)) for name, inner in value.items()]
    else:
        pairs = list(
            _flags_and_values([str(v) for v in (value if isinstance(value, list) else [value])])
        )
    return any(_is_secret(*pair) for pair in pairs) or any(familiar_credentials(literal))


def fields_with_secrets(server: McpServer) -> Iterator[str]:
    """Their names, never their values. In doubt it is a secret: the cost is one server left."""
    for field, values in (("env", server.env), ("headers", server.headers)):
        yield from (f"{field}.{name}" for name, value in values.items() if _is_secret(name, value))
    for field, value in (("command", server.command), ("url", server.url)):
        if value and _is_secret("", value):
            yield field
    for index, pair in enumerate(_flags_and_values(server.args)):
        if _is_secret(*pair):
            yield f"args[{index}]"


def _flags_and_values(words: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each word, after the flag that it is the value of, if any."""
    for previous, word in pairwise(["", *words]):
        is_value = previous.startswith("-") and "=" not in previous and not word.startswith("-")
        yield previous if is_value else "", word


def _is_secret(name: str, value: str) -> bool:
    literal = REFERENCE.sub(lambda match: (match[2] or "").removeprefix(":-"), value)
    pairs = [(name, literal), *_ASSIGNMENT.findall(literal)]
    has_shape = any(shape.search(literal) for shape in (_RANDOM, _UUID, _PASSWORD_IN_URL))
    has_name = any(
        _SECRET_NAME.search(key) and not _NO_VALUE.fullmatch(text) for key, text in pairs
    )
    return has_shape or has_name or any(familiar_credentials(literal))
