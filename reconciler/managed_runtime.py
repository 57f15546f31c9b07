"""The state of the managed runtime: ok, missing, stale or invalid."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from desired_state.user import RUNTIME_CODE, copies_folder, metadata_path, shim_path
from workspace import files, json_text, user_folders
from workspace.conditions import Condition
from workspace.errors import FileError
from workspace.version import VERSION

FIX = "harness repair --global-runtime"


class RuntimeStatus(NamedTuple):
    state: Literal["ok", "missing", "stale", "invalid"]
    detail: str
    shim: Path
    facts: dict[str, Any]  # of runtime.json

    def condition(self) -> Condition:
        """The runtime is optional, so its absence is no fault."""
        fine = self.state in ("ok", "missing")
        message = f"The managed runtime is {self.state}: {self.detail}"
        code = RUNTIME_CODE
        return Condition(code, "info" if fine else "warn", message, None if fine else FIX)

    def as_json(self, checked_at: str) -> dict[str, Any]:
        artifact = self.facts.get("artifact_path")
        return {
            "mode": "managed_global",
            "path": str(self.shim),
            "state": self.state,
            "version": self.facts.get("version"),
            "runtime_artifact": {
                "kind": "global_bundle" if artifact else "unknown",
                "path": artifact,
            },
            "runtime_source": self.facts.get("source") or dict.fromkeys(_SOURCE_KEYS) | _UNKNOWN,
            "last_verified_at": checked_at,
            "fix_available": self.state != "ok",
            "fix_command": None if self.state == "ok" else FIX,
            "detail": self.detail,
        }


_SOURCE_KEYS = (
    "kind",
    "entrypoint",
    "entrypoint_realpath",
    "package_root",
    "package_root_realpath",
    "package_name",
)
_UNKNOWN = {"kind": "unknown"}


def source_of(code_folder: Path) -> dict[str, str]:
    """Where a copy is made from. A runtime that checks itself keeps its original source."""
    facts = read_runtime_status().facts
    if facts.get("source") and code_folder.is_relative_to(Path(facts["artifact_path"]).resolve()):
        return dict(facts["source"])
    from workspace.installation import ENTRY_FILE

    kind = "workspace_dev" if (code_folder / "pyproject.toml").exists() else "package_install"
    entry, folder = str(ENTRY_FILE), str(code_folder)
    return dict(
        zip(_SOURCE_KEYS, (kind, entry, entry, folder, folder, "repo-harness"), strict=True)
    )


def read_runtime_status() -> RuntimeStatus:
    data = user_folders.data_folder()
    shim, metadata = Path(shim_path(data)), Path(metadata_path(data))
    try:
        facts = json_text.read_json(metadata)
        shim_text = files.read_text(shim)
    except FileError as error:
        return RuntimeStatus("invalid", str(error), shim, {})
    if facts is None and shim_text is None:
        return RuntimeStatus("missing", "only user-level bindings need it", shim, {})
    shapes = {"version": str, "python": str, "artifact_path": str, "source": dict}
    if not isinstance(facts, dict) or any(type(facts.get(k)) is not t for k, t in shapes.items()):
        return RuntimeStatus("invalid", f"{metadata} is absent or incomplete", shim, {})
    copy = Path(facts["artifact_path"])
    if copy.parent != copies_folder(data):
        return RuntimeStatus("invalid", f"{metadata} names a copy in another folder", shim, facts)
    if facts["version"] != VERSION:
        return RuntimeStatus(
            "stale", f"it is {facts['version']}, and this is {VERSION}", shim, facts
        )
    needed = (shim, copy / "repo_harness/__init__.py", Path(facts["python"]))
    lost = [path for path in needed if not files.exists(path)]
    if lost:
        return RuntimeStatus("stale", f"{lost[0]} is gone", shim, facts)
    if copy.name not in (shim_text or ""):
        return RuntimeStatus("stale", f"{shim} starts something else", shim, facts)
    return RuntimeStatus("ok", f"version {VERSION}", shim, facts)
