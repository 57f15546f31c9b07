"""The credentials in a text, found with Kingfisher's rules. None is ever tried on a network."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kingfisher_sdk import Finding, Scanner

# Kingfisher passes over a token that is short or not random enough to be live, and an AWS key id
# whose secret is elsewhere. A person who sees one of these in a commit still calls it a leak.
_FAMILIAR_SHAPES = {
    "github-token": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}",
    "gitlab-token": r"glpat-[\w-]{20,}",
    "api-key": r"sk-(?=[\w-]{0,80}\d)(?=[\w-]{0,80}[A-Z])[\w-]{32,}",
    "stripe-key": r"[sr]k_live_\w{20,}",
    "slack-token": r"xox[abprs]-\d[\w-]{15,}",
    "aws-access-key-id": r"AKIA[0-9A-Z]{16}(?!\w)",
    "google-api-key": r"AIza[\w-]{35}",
    "npm-token": r"npm_[A-Za-z0-9]{36}",
    "huggingface-token": r"hf_[A-Za-z0-9]{30,}",
    "private-key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\[rn])+[A-Za-z0-9+/]{40}"
    r"(?>[A-Za-z0-9+/=\s]|\\[rn])*+",
}
# An escape such as `\n`, or a colour code, ends in a letter but is no word.
_END_OF_A_WORD = r"[\w-](?<!\\[nrt])(?<![\d\[]m)\Z"
_PLACEHOLDER = r"(?i)example|your|(.)\1{7}"
# Compose files and tests are full of addresses such as `postgres://app:devpass@db`.
_PASSWORD_IN_ADDRESS = "generic-credential-uri"
_GENERATED_PASSWORD = r"(?=.*\d)(?=.*[A-Za-z]).{12,}"


class Credential(NamedTuple):
    """A credential in a text. `kind` and `line` may be shown; `value` never is."""

    kind: str
    line: int
    value: str

    def __repr__(self) -> str:
        return f"<{self.kind} on line {self.line}>"


def credentials_in(text: str) -> list[Credential]:
    """By line. No comment in the text turns a rule off, since an agent could write one."""
    by_rule = [found for found in map(_credential, _scanner().scan(_utf8(text))) if found]
    lines = {found.line for found in by_rule}
    by_shape = [found for found in familiar_credentials(text) if found.line not in lines]
    return sorted([*by_rule, *by_shape], key=lambda found: found.line)


def familiar_credentials(text: str) -> Iterator[Credential]:
    """Only the commonest kinds, for a caller that cannot wait half a second for the rules."""
    for kind, shape in _FAMILIAR_SHAPES.items():
        for match in re.finditer(shape, text):
            start = match.start()
            is_inside_a_word = re.search(_END_OF_A_WORD, text[max(0, start - 8) : start])
            if not is_inside_a_word and not re.search(_PLACEHOLDER, match[0][:80]):
                yield Credential(kind, text.count("\n", 0, start) + 1, match[0].rstrip())


def _credential(finding: "Finding") -> Credential | None:
    kind = re.split(r"[./]", finding.rule_id, maxsplit=1)[1].removeprefix("secrets/")
    if not finding.visible or finding.confidence == "low":
        return None
    if kind == _PASSWORD_IN_ADDRESS and not re.match(_GENERATED_PASSWORD, finding.secret):
        return None
    return Credential(kind, finding.location["line"], finding.secret)


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


@cache
def _scanner() -> "Scanner":
    """The first use on a machine compiles the rules into the user's cache folder."""
    from kingfisher_sdk import DetectionPolicy, Scanner

    policy = DetectionPolicy(inline_ignores=False, markup_context=False, base64_max_depth=1)
    return Scanner(policy=policy)
