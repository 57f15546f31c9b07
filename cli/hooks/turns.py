"""The two ends of a conversation's turn: the brief at its start, and the send-back at its stop."""

import contextlib
from functools import partial
from pathlib import Path

from change_check.turn import Turn, Undone, parse_baseline
from cli.hooks.compiled import Checkout, Checkouts
from cli.hooks.edit import is_source
from cli.hooks.messages import Message
from reconciler.inventory import parse_inventory
from workflow import hook_records as parts
from workflow.backlog.feature import Feature
from workflow.hook_records import conversation_name
from workspace import files
from workspace.errors import HarnessError
from workspace.repo import Repo

MOST_SEND_BACKS = 2  # in a row. Codex and Gemini have no limit of their own.


def repo_of(checkout: Checkout) -> Repo:
    return Repo(Path(checkout.root))


def brief(repo: Repo) -> str:
    from cli.render import output
    from reconciler.health.status import StatusReader

    line = StatusReader(repo).read("brief_minimal")["startup_brief"]
    return f"harness status: {output.plain(line)}"


def start(message: Message, home: Checkout) -> str:
    """A conversation that is resumed or compacted keeps its baseline."""
    name = conversation_name(message.conversation, parts.BASELINE)
    home.records.prune()
    home.records.remove(parts.crash_name(message.client))
    if home.records.read(name) is None and (turn := _turn(home, None)):
        with contextlib.suppress(HarnessError):  # Where git fails, the brief is still of use.
            home.records.write(name, turn.baseline())
    return brief(repo_of(home))


def send_back(message: Message, checkouts: Checkouts, home: Checkout) -> str | None:
    """None lets the agent go, and what it leaves behind is then not held against its next turn."""
    name, records = partial(conversation_name, message.conversation), home.records
    folders = [home.root, message.cwd, *map(str, records.lines(name(parts.OTHER_CHECKOUTS)))]
    visited = dict.fromkeys(filter(None, map(checkouts.holding, folders)))
    since_ns = records.written_ns(name(parts.TURN))
    turns = {checkout: turn for checkout in visited if (turn := _turn(checkout, since_ns))}
    baselines = {each: parse_baseline(each.records.read(name(parts.BASELINE))) for each in turns}
    so_far = records.read(name(parts.SEND_BACKS)) or 0
    for checkout, turn in turns.items() if so_far < MOST_SEND_BACKS else ():
        edited = set(map(str, checkout.records.lines(name(parts.EDITED))))
        undone = turn.undone(baselines[checkout], edited)
        # A send-back that cannot be counted could repeat without end.
        if undone and records.write(name(parts.SEND_BACKS), so_far + 1):
            checkout.records.count("send_backs", message.client, undone[0].code)
            return _worded(undone, turn.active, None if checkout is home else checkout.root)
    records.remove(name(parts.SEND_BACKS))
    records.remove(name(parts.TURN))
    for checkout, turn in turns.items():
        checkout.records.write(name(parts.BASELINE), turn.baseline(baselines[checkout]))
    return None


def _turn(checkout: Checkout, since_ns: int | None) -> Turn | None:
    gates, repo = checkout.gates(), repo_of(checkout)
    if gates is None:
        return None
    inherited = 0
    with contextlib.suppress(HarnessError):
        stored = files.read_bytes(repo.harness_dir / "inventory.json") or b""
        inherited = parse_inventory(stored).inherited_through_id
    return Turn(repo, partial(is_source, gates), inherited, since_ns)


def _worded(undone: list[Undone], active: Feature | None, elsewhere: str | None) -> str:
    feature = f"feature {active['id']}" if active else "the feature, if there is one,"
    way_out = (
        f"If you cannot get there honestly, set {feature} to `blocked` with harness_update "
        "and tell the person why."
    )
    place = f"harness, in {elsewhere}:" if elsewhere else "harness:"
    return " ".join([place, *(each.message for each in undone), way_out])
