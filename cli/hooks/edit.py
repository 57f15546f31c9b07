"""Before an edit: whether to deny it. Each file is judged by the checkout that holds it."""

import os
import re

from cli.hooks.checkouts import Checkouts, GatedCheckout
from cli.hooks.messages import Message
from reconciler.protection import why_protected
from workflow.hook_records import EDITED, OTHER_CHECKOUTS, conversation_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cli.hooks.rules import CodedWords


def denial(message: Message, checkouts: Checkouts, home: GatedCheckout | None) -> str | None:
    """One refused file denies the whole call. What goes through is noted for later events."""
    is_own_tool = home and message.tool in message.wire["own_write_tools"]
    start = home.root if home and is_own_tool else message.cwd
    by_checkout: dict[GatedCheckout, list[str]] = {}
    for given in message.edited_paths():
        for checkout, named, resolved in _readings(checkouts, start, given):
            verdicts = checkout.verdicts(message.conversation)
            if not verdicts:
                continue
            if message.is_from_readonly_subagent((home or checkout).root):
                refusal = "readonly", "You are a read-only subagent: report what should change."
                return _counted(message, checkout, refusal)
            reason = why_protected(verdicts["protection"], [named], resolved)
            if reason:
                refusal = "protected", f"{named} is protected: it {reason}."
                return _counted(message, checkout, refusal)
            if resolved == os.path.normpath(os.path.join(checkout.root, named)):
                by_checkout.setdefault(checkout, []).append(named)
    notes = conversation_name(message.conversation, EDITED)
    earlier = {checkout: set(map(str, checkout.records.lines(notes))) for checkout in by_checkout}
    for checkout, paths in by_checkout.items():
        refused = _source_refusal(checkout, paths, earlier[checkout])
        if refused:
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
) -> "Iterator[tuple[GatedCheckout, str, str]]":
    """Each file that a tool may take the path for: its checkout, its name there, where it leads.

    Some tools drop a `..` before they follow a link, and some after.
    """
    joined = os.path.join(start, os.path.expanduser(given))
    tidied = os.path.normpath(joined)
    for path in dict.fromkeys([tidied, os.path.realpath(tidied), os.path.realpath(joined)]):
        folder = os.path.dirname(path)
        checkout = checkouts.holding(folder)
        if checkout:
            while os.path.realpath(folder) != checkout.root:  # It may be named through a link.
                folder = os.path.dirname(folder)
            named = os.path.relpath(path, folder).replace(os.sep, "/")
            yield checkout, named, os.path.realpath(path)


def _source_refusal(
    checkout: GatedCheckout, paths: list[str], earlier: set[str], exact: bool = False
) -> "CodedWords | None":
    verdicts = checkout.rules(exact=exact)["verdicts"]
    if not verdicts:
        return None
    refusal, specs = verdicts["refusal"], []
    if not verdicts["has_active"]:
        roots = tuple(verdicts["spec_roots"])
        # Not a spec that the person refused to have written. One patch may hold spec and source.
        specs = [p for p in earlier if p.startswith(roots) and _exists(checkout, p)]
        specs += [path for path in paths if path.startswith(roots)]
    source = [path for path in paths if (refusal or specs) and re.match(verdicts["source"], path)]
    if source and specs:
        verdicts = checkout.rules(specs)["verdicts"] or verdicts
        refusal = next(filter(None, map(verdicts["specs"].get, sorted(specs))), refusal)
    if not (source and refusal):
        return None
    if not exact:
        return _source_refusal(checkout, paths, earlier, exact=True)
    return None if _all_ignored(checkout, source) else refusal


def _exists(checkout: GatedCheckout, path: str) -> bool:
    return os.path.exists(os.path.join(checkout.root, path))


def _all_ignored(checkout: GatedCheckout, paths: list[str]) -> bool:
    """Asked only on the way to a denial, since it starts git."""
    from pathlib import Path

    from workspace import git

    return git.ignored(Path(checkout.root), paths) >= {*paths}


def _counted(message: Message, checkout: GatedCheckout, refusal: "CodedWords") -> str:
    checkout.records.count("denials", message.client, refusal[0])
    return refusal[1]
