"""The usual secret files, known by their names in any folder and any letter case."""

import re
from collections.abc import Iterable

from workspace.globs import holding_any, ignored_by

# The config key that lets a path through.
NOT_SECRET = "notSecret"

_EXTENSIONS = ("env", "key", "pem", "p8", "p12", "pfx", "jks", "keystore", "ppk", "kdbx", "tfstate")
_NAMES = (
    *(f"id_{kind}" for kind in ("rsa", "dsa", "ecdsa", "ecdsa_sk", "ed25519", "ed25519_sk")),
    ".netrc",
    "_netrc",
    ".pgpass",
    ".pypirc",
    ".htpasswd",
    ".git-credentials",
    ".dev.vars",
    ".vault-token",
    ".s3cfg",
    ".my.cnf",
    ".dockercfg",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    "application_default_credentials.json",
    ".aws/credentials",
    ".docker/config.json",
    ".kube/config",
    ".streamlit/secrets.toml",
    "terraform.tfstate.backup",
)
_SECRET = (
    rf"\.(?:{'|'.join(_EXTENSIONS)})$"
    rf"|(?:^|/)(?:{'|'.join(map(re.escape, _NAMES))})$"
    r"|(?:^|/)\.env(?:[._~-][^/]*$|/)"
)
# What shows the form of a secret file, and source that is only named like one.
_HARMLESS = (
    r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|defaults|schema)(?:[._-]|$)"
    r"|\.(?:[cm]?[jt]s|py|md)$"
)
_CLUES = (*(f".{extension}" for extension in _EXTENSIONS), *_NAMES)


def is_secret_file(path: str, not_secret: Iterable[str] = ()) -> bool:
    """Whether a repo-relative path with forward slashes names a file that holds secrets."""
    folded = path.casefold()
    if not re.search(_SECRET, folded) or re.search(_HARMLESS, folded.rpartition("/")[2]):
        return False
    return not is_let_through(path, not_secret)


def secret_files(paths: list[str], not_secret: Iterable[str] = ()) -> list[str]:
    """As `is_secret_file`, for the many paths of a whole repo."""
    globs = tuple(not_secret)
    return [path for path in holding_any(paths, _CLUES) if is_secret_file(path, globs)]


def is_let_through(path: str, not_secret: Iterable[str]) -> bool:
    """Whether the config's `notSecret` names the path."""
    globs = tuple(not_secret)
    return bool(globs) and path in ignored_by(*globs, key=NOT_SECRET)
