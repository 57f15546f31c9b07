"""Before an edit: whether to deny it. Each file is judged by the checkout that holds it."""

import os
import re

from cli.hooks.compiled import Checkout, Checkouts
from cli.hooks.messages import Message
from reconciler.protection import why_protected
from workflow.hook_records import EDITED, OTHER_CHECKOUTS, conversation_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cli.hooks.compiled import Gates, Refusal


def denial(message: Message, checkouts: Checkouts, home: Checkout | None) -> str | None:
    """One refused file denies the whole call. What goes through is noted for later events."""
    is_own_tool = home and message.tool == message.wire["own_write_tool"]
    start = home.root if home and is_own_tool else message.cwd
    by_checkout: dict[Checkout, list[str]] = {}
    for given in message.edited_paths():
        for checkout, named, resolved in _readings(checkouts, start, given):
            if not (gates := checkout.gates()):
                continue
            if reason := why_protected(gates["protection"], [named], resolved):
                refusal = "protected", f"{named} is protected: it {reason}."
                return _counted(message, checkout, refusal)
            if resolved == os.path.normpath(os.path.join(checkout.root, named)):
                by_checkout.setdefault(checkout, []).append(named)
    notes = conversation_name(message.conversation, EDITED)
    earlier = {checkout: set(map(str, checkout.records.lines(notes))) for checkout in by_checkout}
    for checkout, paths in by_checkout.items():
        if refused := _source_refusal(checkout, paths, earlier[checkout]):
            return _counted(message, checkout, refused)
    for checkout, paths in by_checkout.items():
        for path in {*paths} - earlier[checkout]:
            checkout.records.append(notes, path)
        if home and checkout is not home and not earlier[checkout]:
            others = conversation_name(message.conversation, OTHER_CHECKOUTS)
            home.records.append(others, checkout.root)
    return None


def _readings(
    checkouts: Checkouts, start: str, given: str
) -> "Iterator[tuple[Checkout, str, str]]":
    """Each file that a tool may take the path for: its checkout, its name there, where it leads.

    Some tools drop a `..` before they follow a link, and some after.
    """
    joined = os.path.join(start, os.path.expanduser(given))
    tidied = os.path.normpath(joined)
    for path in dict.fromkeys([tidied, os.path.realpath(tidied), os.path.realpath(joined)]):
        folder = os.path.dirname(path)
        if checkout := checkouts.holding(folder):
            while os.path.realpath(folder) != checkout.root:  # It may be named through a link.
                folder = os.path.dirname(folder)
            named = os.path.relpath(path, folder).replace(os.sep, "/")
            yield checkout, named, os.path.realpath(path)


def _source_refusal(checkout: Checkout, paths: list[str], earlier: set[str]) -> "Refusal | None":
    gates = checkout.gates()
    if not gates:
        return None
    refusal, specs = gates["refusal"], []
    if not gates["has_active"]:
        roots = tuple(gates["spec_roots"])
        # Not a spec that the person refused to have written. One patch may hold spec and source.
        specs = [p for p in earlier if p.startswith(roots) and _exists(checkout, p)]
        specs += [path for path in paths if path.startswith(roots)]
    if not (refusal or specs):
        return None
    source = [path for path in paths if is_source(gates, path)]
    if source and specs and (current := checkout.gates(specs)):
        refusal = next(filter(None, map(current["specs"].get, sorted(specs))), refusal)
    return refusal if source and refusal and not _all_ignored(checkout, source) else None


def _exists(checkout: Checkout, path: str) -> bool:
    return os.path.exists(os.path.join(checkout.root, path))


def is_source(gates: "Gates", path: str) -> bool:
    return re.match(gates["source"], path) is not None


def _all_ignored(checkout: Checkout, paths: list[str]) -> bool:
    """Asked only on the way to a denial, since it starts git."""
    from pathlib import Path

    from workspace import git

    return git.ignored(Path(checkout.root), paths) >= {*paths}


def _counted(message: Message, checkout: Checkout, refusal: "Refusal") -> str:
    checkout.records.count("denials", message.client, refusal[0])
    return refusal[1]
