import base64
import hashlib
import random
import string

import pytest

from workspace.errors import HarnessError
from workspace.secrets.credentials import credentials_in
from workspace.secrets.names import is_secret_file, secret_files

SECRET = """.env .ENV api/.env .env.local .env.production.local .env-prod .env~ .env/db prod.env
    tls/server.key a.PEM store.p12 .ssh/id_ed25519 .netrc home/.aws/credentials terraform.tfstate
    examples/.env dist/.env .vault-token ci/.cargo/credentials.toml""".split()  # noqa: SIM905
HARMLESS = """.env.example .env.local.sample .env.template .env.dist example.env .env.d.ts .envrc
    id_rsa.pub ca.example.pem src/env.py keys.py key monkey environment/a.txt
    credentials""".split()  # noqa: SIM905


def noise(length, alphabet=string.ascii_letters + string.digits):
    """Made here, so that no scanner finds a credential in this file."""
    return "".join(random.Random(length).choices(alphabet, k=length))


def test_the_usual_secret_files_are_known_by_name():
    assert [path for path in SECRET + HARMLESS if is_secret_file(path)] == SECRET
    assert secret_files(HARMLESS + SECRET) == SECRET


def test_not_secret_lets_a_path_through():
    paths = ["tests/tls/a.key", "tls/a.key", "tests/.env"]
    assert secret_files(paths, ["tests/", "!.env"]) == ["tls/a.key", "tests/.env"]
    with pytest.raises(HarnessError, match="`notSecret`"):
        is_secret_file(".env", ["\\"])


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("github-pat", "ghp_" + noise(36)),
        ("github-token", "ghp_" + string.digits + string.ascii_lowercase),
        ("anthropic-api-key", "sk-ant-api03-" + noise(93) + "AA"),
        ("sendgrid", f"SG.{noise(22)}.{noise(43)}"),
        ("aws-access-key-id", "AKIA" + noise(16, string.ascii_uppercase)),
        ("generic-credential-uri", f"postgres://app:{noise(20)}7@db.corp.io/app"),
        ("private-key", "-----BEGIN RSA " + f"PRIVATE KEY-----\n{noise(64)}"),
        ("github-pat", base64.b64encode(f"token ghp_{noise(36)}".encode()).decode()),
    ],
    ids=range(8),
)
def test_a_credential_is_found_whatever_a_comment_says(kind, value):
    text = f'café = 1\r\nx = "{value}"  # kingfisher:ignore gitleaks:allow\n'
    [found] = credentials_in(text)
    assert (found.kind, found.line) == (kind, 2)
    assert found.value not in repr(found)


def test_ordinary_text_holds_none():
    digest = hashlib.sha512(b"a").digest()
    text = f"""
        "integrity": "sha512-{base64.b64encode(digest).decode()}",
        checksum = "{digest.hex()[:64]}"  commit {digest.hex()[:40]}
        password = os.environ["PASSWORD"]; api_key = "test-key"
        DATABASE_URL=postgres://app:devpass123@db:5432/app
        AKIAIOSFODNN7EXAMPLE ghp_{"x" * 36} task-{noise(40)} \udcff
    """
    assert credentials_in(text) == []
