"""Changes to what a plan is made from: the config, the source of the content, pinned presets.

`import` and `update` draft these first. The planner then sees the repo as if they were made, so
one plan shows them together with all that follows from them, and the one applier carries it out.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

from desired_state.clients.loading import Read
from reconciler.inventory import Record
from reconciler.plan import Action, Backup, Plan, Write
from reconciler.planner import Observation
from resources.kinds.file import as_text
from resources.model import Address, Content
from workspace import files
from workspace.conditions import Condition
from workspace.config.model import Config
from workspace.repo import Repo


class Draft:
    """Paths are resolved. A new draft changes nothing."""

    def __init__(self) -> None:
        self.writes: dict[str, Write] = {}
        self.actions: list[Action] = []
        self.warnings: list[Condition] = []
        self.config: Config | None = None  # in force once the writes are made
        self.adopted: list[Record] = []  # the team's entries that count as written by harness
        self.released: set[Address] = set()  # and entries that are the team's again
        self._given_up: set[str] = set()
        self._children: defaultdict[str, set[str]] = defaultdict(set)

    def change(
        self,
        path: str,
        before: Content | None,
        after: Content | None,
        backup: Backup = Backup.NONE,
    ) -> None:
        self.writes[path] = Write(path, "file", before, after, backup=backup)
        while after and path:
            path, _, name = path.rpartition("/")
            self._children[path].add(name)

    def give_up(self, path: str, before: Content) -> None:
        """Remove a file, with all that the inventory says of it. The plan may make it anew."""
        self.change(path, before, None)
        self._given_up.add(path)

    def names_in(self, repo: Repo, folder: str) -> list[str]:
        names = files.list_names(repo.root / folder)
        if not self.writes:
            return names
        kept = (name for name in names if f"{folder}/{name}" not in self.writes)
        return sorted({*kept, *self._children.get(folder, ())})

    def fills(self, folder: str) -> bool:
        return folder in self._children

    def has(self, repo: Repo, path: str) -> bool:
        """Whether there will be a file or a folder at `path`."""
        if path in self.writes:
            return self.writes[path].after is not None
        return self.fills(path) or files.exists(repo.root / path)

    def reading(self, read: Read) -> Read:
        def drafted(path: str) -> str | None:
            if path not in self.writes:
                return read(path)
            after = self.writes[path].after
            return as_text(after.data) if after else None

        return drafted

    def configured(self, repo: Repo) -> Repo:
        return _DraftedRepo(repo, self.config) if self.config else repo

    def laid_over(self, seen: Observation) -> Observation:
        drafted = {path: self.writes[path].after for path in self.writes.keys() & seen.actual}
        kept = (r for r in seen.inventory.resources if r.path not in self._given_up)
        records = [
            *(record for record in kept if record.address not in self.released),
            *self.adopted,
        ]
        inventory = seen.inventory.model_copy(update={"resources": records})
        return seen._replace(actual={**seen.actual, **drafted}, inventory=inventory)

    def joined_with(self, plan: Plan) -> Plan:
        """One write for each file. What is removed goes last, so that a kill loses no text."""
        planned = {write.path for write in plan.writes}
        own = [write for path, write in self.writes.items() if path not in planned]
        last = [write for write in own if not write.after or write.backup is not Backup.NONE]
        first = [write for write in own if write not in last]
        writes = [*first, *map(self._from_disk, plan.writes), *last]
        writes = [w for w in writes if w.path not in self.writes or w.before != w.after]
        actions = list(self._actions(plan, {write.path for write in writes}))
        return Plan(actions, writes, [*self.warnings, *plan.warnings])

    def _from_disk(self, write: Write) -> Write:
        drafted = self.writes.get(write.path)
        if drafted is None:
            return write
        backup = write.backup if drafted.backup is Backup.NONE else drafted.backup
        return write._replace(
            before=drafted.before, backup=backup if drafted.before else Backup.NONE
        )

    def _actions(self, plan: Plan, written: Collection[str]) -> Iterator[Action]:
        """Removing an original and making a copy in its place is one update, or none."""
        removed = {path for path, write in self.writes.items() if write.after is None}
        made = {a.path for a in plan.actions if a.action == "create" and a.is_whole_file} & removed
        yield from (action for action in self.actions if action.path not in made)
        for action in plan.actions:
            if action.path not in made:
                yield action
            elif action.path in written:
                reason = "taken over" + (
                    f"; its source is {action.source}" if action.source else ""
                )
                yield action._replace(action="update", reason=reason, why=None, after=None)


class _DraftedRepo(Repo):
    def __init__(self, repo: Repo, config: Config) -> None:
        super().__init__(repo.root, repo.config_path)
        self._drafted = config

    def config(self) -> Config:
        return self._drafted
