"""A feature's name is also the name of its spec folder and part of other file names."""

import os
import re
import unicodedata
from hashlib import sha256

from workspace import text
from workspace.errors import HarnessError
from workspace.patterns import deferred

MAX_NAME_BYTES = 150

_NOT_PORTABLE = deferred(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]')
_NOT_ONE_PATH_PART = deferred(r"[/\\\x00-\x1f\ud800-\udfff]|^\.*$")
_WINDOWS_DEVICE = deferred(
    r"(con|prn|aux|nul|con(in|out)\$|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE
)


def _flaw(name: str) -> str | None:
    found = _NOT_PORTABLE.search(name)
    if found:
        return f"holds {found[0]!a}"
    if not any(character.isalnum() for character in name):
        return "has no letter or digit"
    if name.startswith(".") or name.endswith((".", " ")):
        return "starts or ends with a dot"
    if _WINDOWS_DEVICE.match(name):
        return "is a device name on Windows"
    if len(name.encode()) > MAX_NAME_BYTES:
        return f"is longer than {MAX_NAME_BYTES} bytes"
    return None


def checked(name: str) -> str:
    """A new name, in the form in which it is stored."""
    name = unicodedata.normalize("NFC", name.strip())
    flaw = _flaw(name)
    if flaw:
        example = slug(name) if _flaw(slug(name)) is None else f"{slug(name)}_work"
        raise HarnessError(
            f"The name {text.clip(name, 60)!r} {flaw}, and a feature's name must work as a file "
            f"name everywhere. Use one such as {example!r}, and put the rest in the description."
        )
    return name


def folded(name: str) -> str:
    """Equal for names that are one file on macOS or Windows."""
    return unicodedata.normalize("NFC", name.casefold())


def slug(name: str) -> str:
    words = re.sub(r"[\W_]+", "_", name.lower())
    return words.encode()[:80].decode(errors="ignore").strip("_") or "feature"


def stem(name: str) -> str:
    """The name itself, unless it is an inherited or hand-written one that no file can have."""
    unusable = _flaw(name) if os.name == "nt" else _NOT_ONE_PATH_PART.search(name)
    if not unusable and len(name.encode()) <= 230:
        return name
    return f"{slug(name)}_{sha256(ascii(name).encode()).hexdigest()[:8]}"
