"""Keep a relative link leading to the same file when its text lands in another folder. Pure."""

import posixpath
import re
from collections.abc import Callable
from urllib.parse import unquote

from workspace.markdown import fences

Exists = Callable[[str], bool]  # by a path from the repo's root
AT_ROOT = "."  # the place of a text that is read from the repo's root, such as a setting

_LINK = re.compile(
    r"(?<!`)(`++)[^`]*+\1"  # Code is passed over.
    r"|(?P<lead>\]\( *<|\]\( *|^ {0,3}\[[^\]^][^\]]*\]: +<?|\b(?:src|href)=[\"']"
    r"|(?:(?<!\S)@|#file:)(?=\.\.?/))"
    r"(?P<target>(?<=<)[^>#?\r\n]+|[^\s<>)\"'#?]+)"
)
_NOT_RELATIVE = re.compile(r"[A-Za-z][\w+.-]*:|[/~${]")
_ABOVE_ROOT = "/_" * 32  # so that a link may lead out of the repo


def relinked(
    text: str,
    old_path: str,
    new_path: str,
    exists: Exists,
    moved: Callable[[str], str] = lambda target: target,
) -> str:
    """The Markdown of `old_path`, fit to stand in `new_path`. `moved` says where a target went.

    Prompts often name files from the repo's root. So a link that does not begin with `../` stays as
    it is unless its target `exists` beside the text.
    """
    old_folder, new_folder = posixpath.dirname(old_path), posixpath.dirname(new_path)

    def rewritten(match: re.Match[str]) -> str:
        link = match["target"]
        if not link or _NOT_RELATIVE.match(link):
            return match[0]
        target = posixpath.normpath(posixpath.join(old_folder, link))
        if not (link.startswith("../") or exists(unquote(target))):
            return match[0]
        target = moved(target)
        if posixpath.normpath(posixpath.join(new_folder, link)) == target:
            return match[0]
        way = posixpath.relpath(f"{_ABOVE_ROOT}/{target}", f"{_ABOVE_ROOT}/{new_folder}")
        start = "./" if match["lead"] in ("@", "#file:") and not way.startswith("../") else ""
        return f"{match['lead']}{start}{way}{'/' if link.endswith('/') else ''}"

    lines = text.splitlines(keepends=True)
    edited = [_LINK.sub(rewritten, line) for line in lines]
    if edited == lines:
        return text
    code = fences(lines).lines
    return "".join(lines[n] if n in code else line for n, line in enumerate(edited))
