"""Apply the calling client's own read rules to what our tools and resources hand over."""

import os
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

from desired_state.clients.model import Host
from desired_state.clients.read_rules import EFFECTS, Effect, ReadRule, RuleList
from desired_state.clients.registry import client_of
from desired_state.clients.surroundings import Surroundings, find_user_folders
from workspace.errors import FileError, HarnessError
from workspace.globs import holding_any
from workspace.repo import Repo

Confirm = Callable[[str], bool | None]


class ClientRules:
    def __init__(
        self, repo: Repo, lists: Iterable[RuleList] = (), denied_tools: dict[str, str] | None = None
    ) -> None:
        self._repo = repo
        self._denied_tools = denied_tools or {}
        self._lists = [rules for rules in lists if rules]

    def require_tool(self, tool: str) -> None:
        rule = self._denied_tools.get(tool)
        if rule:
            raise HarnessError(
                f"{tool} is denied by this client's rule {rule}. "
                "Only the person can allow it, with a later rule there."
            )

    def require(self, path: Path, confirm: Confirm = lambda _: None) -> None:
        """Return if the file's content may go to the client."""
        self._enforce(path, self._strictest(_spellings(path)), confirm)

    def require_record(self, path: Path, confirm: Confirm = lambda _: None) -> None:
        """The same for an answer drawn from harness's own state.

        Only a rule that names our folder counts. `Read(*.sqlite)` is not meant to end the memory,
        nor is a rule against all reading meant to end the status.
        """
        folder = self._repo.harness_dir.name
        meant = [
            [rule for rule in rules if folder in rule.text or rule.effect == "allow"]
            for rules in self._lists
        ]
        if any(rule.effect != "allow" for rules in meant for rule in rules):
            ClientRules(self._repo, meant).require(path, confirm)

    def withheld(self, names: list[str], mildest: Effect) -> set[str]:
        """Those of a listing's files whose rule is `mildest` or stricter."""
        effects = EFFECTS[EFFECTS.index(mildest) :]
        rules = (rule for rules in self._lists for rule in rules if rule.effect in effects)
        clues = {rule.clue for rule in rules}
        root = self._repo.root.as_posix().rstrip("/")
        suspects = names if holding_any([root], clues) else holding_any(names, clues)
        rulings = ((name, self._strictest([_nfc(f"{root}/{name}")])) for name in suspects)
        return {name for name, rule in rulings if rule and rule.effect in effects}

    def _strictest(self, paths: Iterable[str]) -> ReadRule | None:
        deciding = (
            next((rule for rule in reversed(rules) if rule.covers(path)), None)
            for path in paths
            for rules in self._lists
        )
        return max(filter(None, deciding), key=lambda r: EFFECTS.index(r.effect), default=None)

    def _enforce(self, path: Path, rule: ReadRule | None, confirm: Confirm) -> None:
        if rule is None or rule.effect == "allow":
            return
        name, origin = self._repo.display(path), f"`{rule.text}` in {rule.source}"
        if rule.effect == "deny":
            raise FileError(name, f"is denied by this client's rule {origin}; ask the person")
        answer = confirm(f"Let the agent read {name!r}? The rule {origin} says to ask.")
        if answer is None:
            raise FileError(
                name,
                f"needs the person's approval, by this client's rule {origin}; "
                "read it with the client's own tool, which asks",
            )
        if not answer:
            raise FileError(name, "was not read: the person declined")


def read_client_rules(repo: Repo, host: Host | None) -> ClientRules:
    if host is None or host.client is None:
        return ClientRules(repo)
    start = Path.cwd()
    around = Surroundings(
        repo.root, start if start.is_relative_to(repo.root) else repo.root, find_user_folders()
    )
    try:
        client = client_of(host)
        return ClientRules(repo, client.read_rules(around), client.denied_tools(around))
    except FileError as error:
        return _Unreadable(repo, error)


class _Unreadable(ClientRules):
    """While a settings file is broken, any file may be one that it denies."""

    def __init__(self, repo: Repo, error: FileError) -> None:
        super().__init__(repo)
        self._message = (
            f"No file is read while this client's own rules cannot be: {error}. "
            "Use the client's own tools, and ask the person to fix it."
        )

    def require(self, path: Path, confirm: Confirm = lambda _: None) -> None:
        raise HarnessError(self._message)

    def withheld(self, names: list[str], mildest: Effect) -> set[str]:
        raise HarnessError(self._message)


def _spellings(path: Path) -> set[str]:
    named = Path(os.path.normpath(path)).as_posix()
    return {_nfc(named), _nfc(Path(os.path.realpath(path)).as_posix())}


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)
