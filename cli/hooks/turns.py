"""The two ends of a conversation's turn: the baseline at its start, the send-back at its stop."""

import contextlib
from pathlib import Path

from change_check.turn import Baseline, ConversationTurn, Look, Undone, parse_baseline
from cli.hooks.checkouts import Checkouts, GatedCheckout
from cli.hooks.messages import Message
from reconciler.inventory import parse_inventory
from workflow.backlog.branches import other_worktrees
from workflow.backlog.feature import Feature
from workflow.hook_records import (
    BASELINE,
    EDITED,
    OTHER_CHECKOUTS,
    SEND_BACKS,
    TURN,
    HookRecords,
    conversation_name,
)
from workspace import files
from workspace.errors import HarnessError
from workspace.repo import Repo

MOST_SEND_BACKS = 2  # in a row. Codex and Gemini have no limit of their own.


class Conversation:
    """One conversation, across the checkouts that it has been in."""

    def __init__(self, message: Message, checkouts: Checkouts, home: GatedCheckout) -> None:
        self._message, self._id, self._home = message, message.conversation, home
        folders = [home.root, message.cwd, *self._worktrees_with_records()]
        folders += map(str, home.records.lines(self._name(OTHER_CHECKOUTS)))
        self._visited = list(dict.fromkeys(filter(None, map(checkouts.holding, folders))))
        # Where the turn began. The agent may have moved on to another worktree since.
        with_turn = (each for each in self._visited if each.turn_began_ns(self._id))
        self._origin = next(with_turn, home)

    def _name(self, part: str) -> str:
        return conversation_name(self._id, part)

    def _worktrees_with_records(self) -> list[str]:
        worktrees = map(str, other_worktrees(Path(self._home.root))) if self._id else ()
        names = [self._name(part) for part in (BASELINE, EDITED)]
        return [root for root in worktrees if any(map(HookRecords(root).written_ns, names))]

    def start(self) -> None:
        """A conversation that is resumed or compacted keeps its baseline."""
        if self._baseline(self._home) is None and not self._origin.turn_began_ns(self._id):
            self._take_baseline(self._home)

    def prompt(self) -> None:
        """What a person did since the last turn goes into the baseline.

        A turn that was broken off goes on, unless the hooks have been turned off since. Some
        clients take a send-back for a prompt.
        """
        records = self._origin.records
        if not self._origin.turn_began_ns(self._id):
            for checkout in self._visited:
                self._take_baseline(checkout)
            records.write(self._name(TURN), True)  # The file's time is when the turn began.
        elif not (self._origin.rules()["is_on"] or records.read(self._name(SEND_BACKS))):
            self._end_turn()

    def send_back(self) -> str | None:
        """None lets the agent go, and what it leaves behind is not held against its next turn."""
        records, began_ns = self._origin.records, self._origin.turn_began_ns(self._id)
        so_far, looks = records.read(self._name(SEND_BACKS)) or 0, {}
        for checkout in filter(self._is_gated, self._visited) if so_far < MOST_SEND_BACKS else ():
            before = self._baseline(checkout)
            look = looks[checkout] = _look(checkout, before)
            edited = set(map(str, checkout.records.lines(self._name(EDITED))))
            others = checkout.records.edited_by_others(self._id, began_ns) if began_ns else set()
            undone = (
                ConversationTurn(look, before, began_ns, edited, others - edited).undone()
                if look
                else []
            )
            # A send-back that cannot be counted could repeat without end.
            if look and undone and records.write(self._name(SEND_BACKS), so_far + 1):
                checkout.records.count("send_backs", self._message.client, undone[0].code)
                elsewhere = None if checkout is self._origin else checkout.root
                return _worded(undone, look.active, elsewhere)
        self._end_turn()
        for checkout in self._visited:
            self._take_baseline(checkout, looks.get(checkout))
        return None

    def _is_gated(self, checkout: GatedCheckout) -> bool:
        """The hooks of the turn also hold in a worktree where the agent has turned them off."""
        if checkout.is_gated(self._id):
            return True
        is_worktree = Path(checkout.root) in other_worktrees(Path(self._origin.root))
        return is_worktree and self._origin.is_gated(self._id)

    def _end_turn(self) -> None:
        for part in (SEND_BACKS, TURN):
            self._origin.records.remove(self._name(part))

    def _baseline(self, checkout: GatedCheckout) -> Baseline | None:
        return parse_baseline(checkout.records.read(self._name(BASELINE)))

    def _take_baseline(self, checkout: GatedCheckout, look: Look | None = None) -> None:
        verdicts, earlier = checkout.verdicts(self._id), self._baseline(checkout)
        checkout.records.remove(self._name(BASELINE))
        if verdicts and not (look and look.pattern == verdicts["source"]):
            look = _look(checkout, None)
        if verdicts and look:
            with contextlib.suppress(HarnessError):  # Where git fails, the turn goes without.
                checkout.records.write(self._name(BASELINE), look.baseline(earlier))


def _look(checkout: GatedCheckout, before: Baseline | None) -> Look | None:
    """None where the config is broken, and was so before."""
    verdicts, repo = checkout.rules()["verdicts"], Repo(Path(checkout.root))
    pattern = before.pattern if before else verdicts and verdicts["source"]
    inherited = 0
    with contextlib.suppress(HarnessError):
        stored = files.read_bytes(repo.harness_dir / "inventory.json") or b""
        inherited = parse_inventory(stored).inherited_through_id
    return Look(repo, pattern, inherited) if isinstance(pattern, str) else None


def _worded(undone: list[Undone], active: Feature | None, elsewhere: str | None) -> str:
    feature = f"feature {active['id']}" if active else "the feature, if there is one,"
    way_out = (
        f"If you cannot get there honestly, set {feature} to `blocked` with harness_update "
        "and tell the person why."
    )
    place = f"harness, in {elsewhere}:" if elsewhere else "harness:"
    return " ".join([place, *(each.message for each in undone), way_out])
