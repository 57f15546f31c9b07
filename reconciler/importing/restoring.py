"""For `uninstall`: give a team back what harness took over, with the edits made since."""

import os
from collections.abc import Iterator, Mapping, Sequence

from desired_state.content.links import AT_ROOT
from desired_state.content.model import (
    IMPORTED_INSTRUCTIONS,
    INSTRUCTIONS_NAME,
    LITTER,
    SKILL_FILE,
    SOURCE_FOLDER,
    ItemKind,
)
from reconciler.content.planning import ALL_FORMS
from reconciler.draft import Draft
from reconciler.importing.edits import with_edits
from reconciler.importing.history import unsaved_move
from reconciler.importing.literals import with_literal
from reconciler.importing.references import Relocation
from reconciler.importing.saved import (
    SavedEntry,
    SavedField,
    SavedMove,
    SavedOriginal,
    digest_of,
    read_takeovers,
)
from reconciler.importing.saving import ORIGINALS_CODE
from reconciler.observe import read_inventory
from reconciler.plan import Action, ActionName, Backup, Plan, Write
from reconciler.site import RepoSite, inventory_path
from resources.kinds.file import CONTENT, as_text
from resources.kinds.registry import KINDS
from resources.model import Address, Content, Fields, digest
from resources.storage import Disk
from workspace import files, git, sparse
from workspace.conditions import Condition
from workspace.errors import ContentError, FileError
from workspace.repo import Repo


class Restoration:
    """Entries go back before the planner prunes around them, and files once it has made room."""

    def __init__(self, repo: Repo) -> None:
        self.repo, self.site, self.takeovers = repo, RepoSite(repo), read_takeovers(repo)
        self.moves = [move for takeover in self.takeovers.values() for move in takeover.moves]
        self.records = {r.address: r for r in read_inventory(self.site).inventory.resources}
        if self.records and all(move.source != IMPORTED_INSTRUCTIONS for move in self.moves):
            self.moves += filter(None, [unsaved_move(repo)])
        self._recorded_paths = {address.path for address in self.records}
        self._contents: dict[str, Content | None] = {}  # as the plan leaves them
        self._reasons: dict[str, str] = {}  # of each file that this changes
        self._notes: list[Condition] = []
        absent = sparse.left_out(repo.root, [SOURCE_FOLDER]) if self.moves else set()
        if absent:
            cause = f"is not checked out. Run `git sparse-checkout add {SOURCE_FOLDER}`"
            raise FileError(min(absent), cause)

    def draft(self) -> Draft:
        draft = Draft()
        for takeover in self.takeovers.values():
            for entry in takeover.entries:
                self._restore_entry(draft, entry)
        for move in self.moves:
            for original in move.originals:
                if original.setting:
                    self._restore_setting(draft, move, original, original.setting)
        return draft

    def joined_with(self, plan: Plan) -> Plan:
        if not (self.takeovers or self.moves) or plan.is_blocked:
            return plan
        of_files = (each for each in plan.writes if not KINDS[each.kind].medium.is_folder)
        self._contents |= {each.path: each.after for each in of_files}
        undone = [move for move in self.moves if self._undo(move)]
        if any(move.source == IMPORTED_INSTRUCTIONS for move in self.moves):
            self._remove_stand_ins()
        self._remove_sources([move for move in undone if move.is_new])
        for path in self.takeovers:
            self._set(path, None, "what `uninstall` needed to give your files back")
        backup = Backup.NONE if len(undone) == len(self.moves) else Backup.IN_OWN_FOLDER
        backups = {w.path: w.backup for w in plan.writes} | dict.fromkeys(self.takeovers, backup)
        changed = [
            Write(
                path,
                "file",
                self._on_disk(path),
                self._contents[path],
                (),
                backups.get(path, Backup.NONE),
            )
            for path in self._reasons
        ]
        changed = [write for write in changed if write.before != write.after]
        others = [write for write in plan.writes if write.path not in self._reasons]
        # After a kill, every text is still somewhere, and a second run knows what is left to do.
        last = inventory_path(self.site)
        writes = sorted([*others, *changed], key=lambda w: (w.path == last, w.after is None))
        actions = [action for action in plan.actions if action.path not in self._reasons]
        return Plan([*map(self._action, changed), *actions], writes, [*plan.warnings, *self._notes])

    def _action(self, write: Write) -> Action:
        name: ActionName = "prune" if not write.after else "update" if write.before else "create"
        return Action(name, write.path, "file", self._reasons[write.path], ORIGINALS_CODE)

    def _on_disk(self, path: str) -> Content | None:
        return Disk().load(self.repo.root / self.site.resolve(path))

    def _get(self, path: str) -> Content | None:
        path = self.site.resolve(path)
        return self._contents[path] if path in self._contents else self._on_disk(path)

    def _set(self, path: str, content: Content | None, reason: str) -> None:
        path = self.site.resolve(path)
        self._contents[path], self._reasons[path] = content, reason

    def _source_files(self, move: SavedMove) -> dict[str, Content]:
        """As they are now, with those that a skill has gained. What git ignores stays private."""
        added = []
        for folder, folders, names in os.walk(self.repo.root / move.source):
            folders[:] = [name for name in folders if name not in LITTER]
            inside = move.source + folder.removeprefix(str(self.repo.root / move.source))
            paths = (f"{inside}/{name}".replace(os.sep, "/") for name in {*names} - LITTER)
            added += [p for p in paths if p not in move.digests and (self.repo.root / p).is_file()]
        paths_now = [*move.digests, *sorted({*added} - git.ignored(self.repo.root, added))]
        return {path: content for path in paths_now for content in filter(None, [self._get(path)])}

    def _undo(self, move: SavedMove) -> bool:
        """Whether every original is back as it was, so that the source holds nothing else."""
        now = self._source_files(move)
        is_whole = {path: digest_of(now[path].data) for path in now} == move.digests
        for original in move.originals:
            reason = "given back" + ("" if is_whole else f", with the edits of {move.source}")
            for path, content in self._files_of(move, original, now):
                is_whole &= self._give_back(path, content, original, reason)
        for path, saved in move.replaced.items():
            if path in now and digest_of(now[path].data) == move.digests.get(path):
                self._set(path, saved.content(now[path]), "given back")
        if now and move.is_new and not is_whole:
            message = f"{move.source} stays, as it or its copy was edited since the import"
            self._notes.append(Condition("import.edited", "info", message, path=move.source))
        return is_whole

    def _files_of(
        self, move: SavedMove, original: SavedOriginal, now: Mapping[str, Content]
    ) -> Iterator[tuple[str, Content]]:
        if original.kind is not ItemKind.SKILL:
            main = f"{move.source}/{SKILL_FILE}"
            pairs = dict.fromkeys(original.files, main if main in move.digests else move.source)
        else:
            pairs = {original.path + p.removeprefix(move.source): p for p in (*move.digests, *now)}
        for path, source in pairs.items():
            saved, current = original.files.get(path), now.get(source)
            content = None
            if current and digest_of(current.data) != move.digests.get(source):
                before = saved.content() if saved else None
                back = self._way_back(move, original)
                content = with_edits(move, original, path, before, source, current, back)
            elif current and saved:
                content = saved.content(current)
            elif saved and not now and path in self._recorded_paths:
                # The whole item is gone, and no repair has confirmed that this was meant.
                content = saved.content() or self._on_disk(path)
            if content:
                yield path, content

    def _way_back(self, move: SavedMove, original: SavedOriginal) -> Relocation:
        """A reference to a source that `import` made leads to that source's first original."""
        moved = {}
        for each, first in [*((m, m.originals[0]) for m in self.moves), (move, original)]:
            main = f"{each.source}/{SKILL_FILE}"
            became_skill = first.kind is not ItemKind.SKILL and main in each.digests
            if each.is_new and first.files:
                moved[main if became_skill else each.source] = first.path
        return Relocation(moved, moved, lambda path: files.exists(self.repo.root / path))

    def _give_back(self, path: str, content: Content, original: SavedOriginal, reason: str) -> bool:
        """False where a person's newer file stands in its place."""
        rest = self._get(path)
        if rest is None or not rest.data.strip():
            self._set(path, content, reason)
        elif original.kind is not None:
            return digest_of(rest.data) == digest_of(content.data)
        elif not rest.data.startswith(
            content.data
        ):  # People have written instructions there since.
            gap = b"\r\n" if b"\r\n" in content.data else b"\n"
            gap *= 1 if content.data.endswith(gap) else 2
            self._set(path, content._replace(data=content.data + gap + rest.data), reason)
        return True

    def _remove_sources(self, moves: Sequence[SavedMove]) -> None:
        """But for those that a committed file has come to name."""
        going = {path for move in moves for path in move.digests}
        named = {}
        for file, source in (
            git.mentions(self.repo.root, [m.source for m in moves]) if moves else ()
        ):
            rest = None if file in going or file.startswith(".harness/") else self._get(file)
            if rest and source in as_text(rest.data):
                named[source] = file
        for move in moves:
            if move.source in named:
                message = f"{move.source} stays, as {named[move.source]} names it"
                self._notes.append(Condition("import.named", "info", message, path=move.source))
                continue
            for path in move.digests:
                self._set(path, None, "its text is back where it was")

    def _remove_stand_ins(self) -> None:
        """The copies that 2.1.0 marked as standing for an instruction file, unless edited."""
        forms = (each.files(ItemKind.RULE) for each in ALL_FORMS.values())
        for path in (form.path_of(INSTRUCTIONS_NAME) for form in forms if form):
            record, content = self.records.get(Address(path, "file")), self._get(path)
            fields = KINDS["file"].read(content, ()) if content else None
            is_as_made = record and fields and digest(fields[CONTENT]) == record.digests[CONTENT]
            if record and record.imported and is_as_made:
                self._set(path, None, "its text is back where it was")

    def _restore_entry(self, draft: Draft, entry: SavedEntry) -> None:
        """A field that has changed since stays."""
        present = self._read(draft, entry.address)
        untouched = {
            name: field
            for name, field in entry.fields.items()
            if name in present and digest(present[name]) == field.written
        }
        self._put_back(draft, entry.address, untouched)

    def _restore_setting(
        self, draft: Draft, move: SavedMove, original: SavedOriginal, entry: SavedEntry
    ) -> None:
        """It holds all the team's rules by now, and gets back the one that it had."""
        present, record = self._read(draft, entry.address), self.records.get(entry.address)
        is_ours = record and record.digests.get(CONTENT) == digest(present.get(CONTENT))
        if present and not is_ours:
            return
        field, source = entry.fields[CONTENT], self._get(move.source)
        if source and digest_of(source.data) != move.digests.get(move.source):
            back = self._way_back(move, original)
            edited = with_edits(move, original, AT_ROOT, None, move.source, source, back)
            field = SavedField(value=as_text(edited.data)) if edited else field
        if source or present:
            self._put_back(draft, entry.address, {CONTENT: field})

    def _drafted(self, draft: Draft, path: str) -> Content | None:
        return draft.writes[path].after if path in draft.writes else self._on_disk(path)

    def _read(self, draft: Draft, address: Address) -> Fields:
        content = self._drafted(draft, self.site.resolve(address.path))
        try:
            return (KINDS[address.kind].read(content, address.key) if content else None) or {}
        except ContentError as error:
            raise error.in_file(address.path) from error

    def _put_back(self, draft: Draft, address: Address, fields: Mapping[str, SavedField]) -> None:
        path, kind = self.site.resolve(address.path), KINDS[address.kind]
        draft.released.add(address._replace(path=path))
        content = self._drafted(draft, path) or Content(b"")
        for name, field in fields.items():
            if field.value is None:
                content = kind.remove(content, address.key, [name], {})
            elif field.literal:
                content = with_literal(content, address, name, field.literal)
            else:
                content = kind.put(content, address.key, {name: field.value})
        if fields and content != self._drafted(draft, path):
            draft.change(path, self._on_disk(path), content)
            reason = f"{'.'.join(address.key)} is given back"
            draft.actions.append(Action("update", path, address.kind, reason, ORIGINALS_CODE))
