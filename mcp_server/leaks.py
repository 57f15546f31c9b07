"""Keep secrets out of what a command shows the agent, and out of what the agent has us store."""

import contextlib
import re
from collections.abc import Iterable, Mapping

from mcp_server import guards
from workspace.config.model import Config
from workspace.errors import FileError, HarnessError
from workspace.processes import Outcome, Output
from workspace.repo import Repo
from workspace.search.visible import Hidden
from workspace.secrets.credentials import familiar_credentials
from workspace.secrets.masking import masked, secrets_at_hand
from workspace.secrets.names import NOT_SECRET

_DIFF_START = r"(?m)^(?=(?:\x1b\[[\d;]*m)?diff --(?:git|cc|combined) )"
_DIFF_PATH = r"""[ "](?:[abciwo]/)?([^\s"\x1b]+)"""
_DIFF_WITHHELD = f"[Withheld: see `ignored` and `{NOT_SECRET}` in the config.]\n"


def require_no_credential(arguments: Mapping[str, object]) -> None:
    """For the tools that write the backlog, the notes and the memory, all of which get shared."""
    for name, value in arguments.items():
        text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
        for credential in familiar_credentials(text):
            raise HarnessError(
                f"`{name}` holds a credential ({credential.kind}), so nothing was stored. "
                "Say where it is kept, leave its value out, and call again."
            )


def require_no_secret_file(repo: Repo, config: Config, words: Iterable[str]) -> None:
    """For the arguments that an agent chose, as in `cat .env` and `git show HEAD:.env`."""
    for word in words:
        for name in dict.fromkeys([word, *re.split(r"[:=@]", word)[1:]]):
            reasons = _why_secret(repo, config, name)
            if reasons:
                raise guards.refusal(name, reasons)


def _why_secret(repo: Repo, config: Config, name: str) -> set[Hidden]:
    """Commands may name what is only `ignored`: their programs lie in `node_modules/`."""
    with contextlib.suppress(FileError, OSError):  # It is no path of this repo.
        reasons = guards.why_hidden(repo, config, guards.as_stored(repo, name))
        return set() if reasons == {Hidden.IGNORED} else reasons
    return guards.why_name_is_hidden(repo, config, name) - {Hidden.IGNORED}


def without_secrets(repo: Repo, config: Config, outcome: Outcome) -> Outcome:
    """With credentials masked, and without the hunks of a diff that show a withheld file."""
    values = secrets_at_hand(repo.root)

    def shown(section: str) -> str:
        header = section.partition("\n")[0]
        paths = re.findall(_DIFF_PATH, header)[1:]
        is_hidden = any(guards.why_name_is_hidden(repo, config, path) for path in paths)
        return f"{header}\n{_DIFF_WITHHELD}" if is_hidden else section

    def cleaned(output: Output) -> Output:
        head, tail = (re.split(_DIFF_START, text) for text in (output.head, output.tail))
        if head[1:] and tail[0]:
            tail[0] = "[…]\n"  # The cut took this hunk's header, so it could be of any file.
        first, last = (
            masked(before + "".join(map(shown, sections)), values)
            for before, *sections in (head, tail)
        )
        return output._replace(head=first, tail=last)

    return outcome._replace(out=cleaned(outcome.out), err=cleaned(outcome.err))
