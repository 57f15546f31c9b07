"""A pull request's body: harness's page between two marks, and around it what people add.

The first mark holds a short hash of each line of the page, so a line that a person put into the
page is known as theirs, and is moved below it.
"""

import hashlib
import re
from typing import NamedTuple

MAX_CHARACTERS = 65_000  # GitHub takes 65,536.

_BEGIN = re.compile(r"(?m)^<!-- harness:page (\S+) (draft|ready) ([0-9a-f]*) -->[ \t]*$")
_END = "<!-- harness:end -->"
_END_LINE = re.compile(rf"(?m)^{_END}")
_HASH_DIGITS = 6
_SHORTEST_PAGE = 500


class Mark(NamedTuple):
    work: str  # which feature, and which time that it is open
    is_draft: bool  # as harness last wanted it


def mark_in(body: str) -> Mark | None:
    found = _BEGIN.search(body)
    return Mark(found[1], found[2] == "draft") if found else None


def with_page(body: str, page: str, mark: Mark) -> str:
    """`body`, with this page in the place of the last one."""
    before, after = _around_the_page(body)
    room = max(_SHORTEST_PAGE, MAX_CHARACTERS - len(before) - len(after))
    lines = []
    for line in page.strip().split("\n"):
        room -= len(line) + 1 + _HASH_DIGITS
        if room < 0:
            lines += ["", "_`harness review` shows the rest._"]
            break
        lines.append(line)
    hashes = "".join(dict.fromkeys(_hash(line) for line in lines if line.strip()))
    begin = f"<!-- harness:page {mark.work} {'draft' if mark.is_draft else 'ready'} {hashes} -->"
    return "\n\n".join(filter(None, [before, begin, "\n".join(lines), _END, after]))


def _around_the_page(body: str) -> tuple[str, str]:
    found = _BEGIN.search(body)
    if found is None:
        return _END_LINE.sub("", body).strip(), ""
    inside, after, *_ = *_END_LINE.split(body[found.end() :], 1), ""
    ours = set(re.findall(rf".{{{_HASH_DIGITS}}}", found[3]))
    added = "\n".join("" if _hash(line) in ours else line for line in inside.split("\n"))
    theirs = [re.sub(r"\n{3,}", "\n\n", added).strip("\n"), after.strip("\n")]
    return body[: found.start()].strip("\n"), "\n\n".join(each for each in theirs if each.strip())


def _hash(line: str) -> str:
    return hashlib.sha256(line.strip().encode(errors="replace")).hexdigest()[:_HASH_DIGITS]
