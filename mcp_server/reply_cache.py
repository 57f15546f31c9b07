"""The server's earlier replies to opening requests, kept in the user's cache folder.

Those replies depend on the installed code, the config and the request. So there is one file for
each installation and config text, and it lists the modules that produced its replies.
"""

import contextlib
import hashlib
import json
import os
import sys
from typing import Any

from workspace import stamps

_MAX_BYTES = 1024 * 1024
_MAX_REPLIES = 40
_MAX_FILES = 50
_CODE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_LIBRARIES = ("mcp", "mcp_types", "pydantic.version")


class ReplyCache:
    def __init__(self, folder: str, root: str, config_path: str) -> None:
        self._root, self._config_path = root, config_path
        self._settings = _settings(root, config_path)
        # The stamp holds this file's inode, so a cache from another machine has another name.
        name = _digest(repr((sys.prefix, __file__, stamps.read(__file__), self._settings)).encode())
        self._path = os.path.join(folder, name)
        self._modules, self._results = _load(self._path)

    def get(self, key: str) -> Any:
        return self._results.get(key)

    def put(self, key: str, result: object) -> None:
        """Never raises: without a cache, the next start is an ordinary one."""
        from pathlib import Path

        from workspace import files
        from workspace.errors import HarnessError

        if self._results.get(key) == result:
            return
        self._results = dict([*self._results.items(), (key, result)][-_MAX_REPLIES:])
        self._modules |= _module_stamps()  # This process need not have loaded the earlier ones.
        body = json.dumps({"modules": self._modules, "results": self._results}).encode()
        with contextlib.suppress(OSError, HarnessError):
            # Else the reply may be of the new config.
            if _settings(self._root, self._config_path) == self._settings:
                path = Path(self._path)
                files.write_atomic(path, _digest(body).encode() + b"\n" + body, mode=0o600)
                for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-_MAX_FILES]:
                    old.unlink()


def open_cache(root: str, config_path: str) -> ReplyCache | None:
    """None where the folder is one that a repo could have supplied, or the config is unreadable."""
    from platformdirs import user_cache_dir

    folder = os.path.join(user_cache_dir("repo-harness", appauthor=False), "replies")
    if not os.path.isabs(folder) or os.path.realpath(folder).startswith(os.path.join(root, "")):
        return None
    try:
        return ReplyCache(folder, root, config_path)
    except OSError:
        return None


def _settings(root: str, config_path: str) -> list[bytes | None]:
    """The config's text, and the defaults of each pinned preset."""
    presets = os.path.join(root, ".harness", "presets")
    names = sorted(os.listdir(presets)) if os.path.isdir(presets) else []
    return [_read(config_path), *(_read(os.path.join(presets, n, "config.json")) for n in names)]


def _load(path: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Module stamps and replies. Empty where the file is absent, damaged, or from other code."""
    with contextlib.suppress(OSError):
        digest, _, body = (_read(path) or b"").partition(b"\n")
        if digest == _digest(body).encode():
            stored = json.loads(body)
            if all(stamps.read(module) == stamp for module, stamp in stored["modules"].items()):
                return dict(stored["modules"]), dict(stored["results"])
    return {}, {}


def _read(path: str) -> bytes | None:
    if not os.path.lexists(path):
        return None
    if not os.path.isfile(path) or os.path.getsize(path) > _MAX_BYTES:
        raise OSError(f"{path} is not a small file")
    with open(path, "rb") as file:
        return file.read()


def _module_stamps() -> dict[str, stamps.Stamp | None]:
    found = {}
    for name, module in list(sys.modules.items()):
        path, package = vars(module).get("__file__") or "", name.partition(".")[0]
        if name in _LIBRARIES or path.startswith(os.path.join(_CODE, package, "")):
            found[path] = stamps.read(path)
    return found


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
