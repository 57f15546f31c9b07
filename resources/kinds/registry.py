"""Every resource kind, by the name that plans and the inventory use."""

from resources import storage
from resources.editors import jsonc, toml
from resources.kinds import block
from resources.kinds.entry import EntryKind, Items
from resources.kinds.file import Copy, Script, WholeFile
from resources.kinds.protocol import DiffForm, Kind
from resources.kinds.setting_text import SettingText

KINDS: dict[str, Kind] = {
    "file": WholeFile(storage.Disk()),
    "script": Script(storage.Disk()),
    "copy": Copy(storage.Disk()),
    "block": block.Block(block.MARKDOWN),
    "git_lines": block.Block(block.GIT_LINES),
    "json_entry": EntryKind(jsonc, storage.Disk()),
    "json_items": Items(),
    "toml_entry": EntryKind(toml, storage.Disk()),
    "toml_text": SettingText(toml, storage.Disk()),
    "git_config": EntryKind(jsonc, storage.GitSection("merge.harness")),
    "folder": WholeFile(storage.Folder(), DiffForm.OPAQUE),
    "runtime_copy": WholeFile(storage.InstallationCopy(), DiffForm.OPAQUE),
}
