"""Every resource kind, by the name that plans and the inventory use."""

from resources import storage
from resources.editors import jsonc, toml
from resources.kinds import block
from resources.kinds.entry import EntryKind, ListItems
from resources.kinds.file import Copy, Script, WholeFile
from resources.kinds.protocol import DiffForm, Kind
from resources.kinds.setting_text import SettingText

KINDS: dict[str, Kind] = {
    "file": WholeFile(storage.Disk()),
    "script": Script(storage.Disk()),
    "copy": Copy(storage.Disk()),
    "block": block.MarkedBlock(block.MARKDOWN),
    "git_lines": block.MarkedBlock(block.GIT_LINES),
    "json_entry": EntryKind(jsonc, storage.Disk()),
    "json_items": ListItems(),
    "toml_entry": EntryKind(toml, storage.Disk()),
    "toml_text": SettingText(toml, storage.Disk()),
    "git_config": EntryKind(jsonc, storage.GitSection("merge.harness")),
    "folder": WholeFile(storage.Folder(), DiffForm.OPAQUE),
    "runtime_copy": WholeFile(storage.InstallationCopy(), DiffForm.OPAQUE),
}
