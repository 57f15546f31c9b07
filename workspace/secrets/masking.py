"""Take secrets out of a text that goes to a model, a log or a commit."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from workspace import files
from workspace.errors import FileError
from workspace.secrets.credentials import familiar_credentials
from workspace.secrets.names import is_secret_file

# No longer than any value that it replaces, so a text stays within its size limit.
MASK = "[secret]"

_MAX_ENV_FILE_BYTES = 256 * 1024
_SECRET_NAME = r"(?i)token|secret|passw|credential|authorization|(?:^|[_-])(?:key|apikey|pass|pat)$"
# `postgres` and `changeme` are passwords too, and masking such words would garble the rest.
_NO_PLAIN_WORD = r"(?=.*[^a-z_-])(?=.*[A-Za-z])\S{8,}|\S{20,}"
_PATH_OR_REFERENCE = r"[/~.$]|[A-Za-z]:\\|\w+://"
_PASSWORD_IN_ADDRESS = r"://[^/:@\s]*:([^/@\s]+)@"
_ENV_LINE = r"""(?m)^[ \t]*(?:export +)?(\w+) *= *["']?([^\s"']+)"""

_withdrawn: set[str] = set()


def keep_masking(values: Iterable[str]) -> None:
    """For secrets that have been taken out of our environment."""
    _withdrawn.update(secret_values(("token", value.strip()) for value in values))


def masked(text: str, values: Iterable[str] = ()) -> str:
    """Without the commonest kinds of credential, nor `values`. JSON text stays valid."""
    found = {credential.value for credential in familiar_credentials(text)}
    for value in values:
        found |= {value, json.dumps(value, ensure_ascii=False)[1:-1]}
    for value in sorted(found, key=len, reverse=True):
        text = text.replace(value, MASK)
    return text


def secrets_at_hand(root: Path) -> set[str]:
    """What a command run in `root` could print: the secrets of our environment and `.env` files."""
    return secret_values([*os.environ.items(), *_env_file_settings(root)]) | _withdrawn


def env_file_values(root: Path) -> set[str]:
    """Each value in the `.env` files that could be a password, whatever its setting is called."""
    return secret_values(("secret", value) for _, value in _env_file_settings(root))


def secret_values(settings: Iterable[tuple[str, str]]) -> set[str]:
    """The values that are secret by their setting's name, and the passwords in addresses."""
    found = set()
    for name, value in settings:
        found.update(re.findall(_PASSWORD_IN_ADDRESS, value))
        if re.search(_SECRET_NAME, name):
            found.add(re.sub(r"^(?:Bearer|Basic) ", "", value))
    return {
        value
        for value in found
        if re.fullmatch(_NO_PLAIN_WORD, value) and not re.match(_PATH_OR_REFERENCE, value)
    }


def _env_file_settings(root: Path) -> Iterator[tuple[str, str]]:
    for name in files.list_names(root):
        if ".env" in name and is_secret_file(name):
            with contextlib.suppress(FileError):
                text = files.read_text(root / name, _MAX_ENV_FILE_BYTES) or ""
                yield from re.findall(_ENV_LINE, text)
