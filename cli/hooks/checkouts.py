"""The checkouts that one event is about, each with its rules and records."""

import os

from cli.hooks import rules
from workflow.hook_records import TURN, HookRecords, conversation_name
from workspace import roots, stamps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from cli.hooks.rules import Rules, Verdicts


class GatedCheckout:
    """Made for one event."""

    def __init__(self, root: str) -> None:
        self.root, self.records = root, HookRecords(root)
        stored = self.records.read(rules.FILE_NAME)
        is_ours = isinstance(stored, dict) and stored.get("seal") == rules.seal(root)
        self._rules: Rules | None = stored if is_ours else None
        self._is_checked = self._is_exact = False

    @property
    def kept_rules(self) -> "Rules":
        """Unchecked: only the wires are sure to be current."""
        return self._rules or self._compile(())

    def rules(self, specs: "Collection[str]" = (), exact: bool = False) -> "Rules":
        """As the checkout is now, with a verdict on each of `specs`.

        Only `exact` ones are sure to have seen an edit in place in a large backlog.
        """
        kept = self.kept_rules
        known = kept["verdicts"]["specs"] if kept["verdicts"] else specs
        unchecked = () if self._is_checked else kept["stamps"].items()
        is_stale = any(stamps.read(path) != stamp for path, stamp in unchecked)
        is_unsure = exact and kept["is_partial"] and not self._is_exact
        self._is_checked = True
        if is_stale or is_unsure or not {*specs} <= {*known}:
            return self._compile({*specs, *known})
        return kept

    def is_gated(self, conversation: str) -> bool:
        """A turn that began with the hooks on has them to its end."""
        return self.rules()["is_on"] or self.turn_began_ns(conversation) is not None

    def verdicts(self, conversation: str) -> "Verdicts | None":
        return self.rules()["verdicts"] if self.is_gated(conversation) else None

    def turn_began_ns(self, conversation: str) -> int | None:
        return self.records.written_ns(conversation_name(conversation, TURN))

    def _compile(self, specs: "Collection[str]") -> "Rules":
        from cli.hooks.compiler import compile_rules

        self._rules = compile_rules(self.records, specs)
        self._is_checked = self._is_exact = True
        return self._rules


class Checkouts:
    """Finds the checkout that holds a folder, and reads each one's rules once."""

    def __init__(self) -> None:
        self._by_root: dict[str, GatedCheckout] = {}

    def holding(self, folder: str) -> GatedCheckout | None:
        """None outside any repo, and in one that has neither a config nor lost one."""
        found = roots.enclosing(folder)
        marks = (roots.CONFIG_NAME, ".harness/inventory.json")
        if found is None or not any(os.path.exists(os.path.join(found, mark)) for mark in marks):
            return None
        root = os.path.realpath(found)
        if root not in self._by_root:
            self._by_root[root] = GatedCheckout(root)
        return self._by_root[root]
