"""Read Markdown's front matter as people write it, and write it as formatters leave it."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import yaml

from workspace.errors import ContentError
from workspace.text import with_lf

MAX_CHARACTERS = 16 * 1024
MAX_NESTING = 10
_MOST_REPAIRS = 50

_OPENING = re.compile(r"\s*?^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^---[ \t]*(?:\n|\Z)", re.MULTILINE)
_LINE_WITH_VALUE = re.compile(r"( *(?:[\w-]+:|-) +)(\S.*)")
_SINGLE_QUOTED = re.compile(r"""^ *(?:[\w-]+:|-) +\[?'[^'"\\\n]*'(?!')""", re.MULTILINE)
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class CutText(NamedTuple):
    """A text cut at its front matter, with LF line ends."""

    header: str  # the YAML between the two `---` lines
    body: str
    first_line: int  # of the header


class FrontMatter(NamedTuple):
    keys: dict[str, Any]
    body: str  # with LF line ends
    lines: Mapping[str, int]  # on which each top-level key stands
    sloppy_line: int | None = None  # the first that strict YAML refuses
    single_quotes: bool = False  # it has them where double ones would do
    header: str = ""  # the YAML as written


def split(text: str) -> CutText | None:
    """None where there is no front matter. Raises `ContentError` where it never ends."""
    text = with_lf(text)
    opening = _OPENING.match(text)
    if not opening:
        return None
    first_line = opening[0].count("\n") + 1
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise ContentError("the front matter never ends; close it with a line ---", first_line - 1)
    return CutText(text[opening.end() : closing.start()], text[closing.end() :], first_line)


def parse(text: str) -> FrontMatter:
    """Raises `ContentError`, with the line. Text without front matter is all body."""
    parts = split(text)
    if parts is None:
        return FrontMatter({}, with_lf(text), {})
    header, body, first_line = parts
    if len(header) > MAX_CHARACTERS:
        cause = f"the front matter is longer than the limit of {MAX_CHARACTERS:,} characters"
        raise ContentError(cause, first_line)
    document = _load_leniently(header.split("\n"), first_line)
    single_quotes = bool(_SINGLE_QUOTED.search(header))
    return document._replace(body=body, single_quotes=single_quotes, header=header)


def said_in(header: str) -> list[object]:
    """Its values, whatever their quotes, and its comments. Where it is not YAML: its lines."""
    # This also finds a `#` within quotes, so those do not count here either.
    comments = [re.sub("[\"']", "", found) for found in re.findall(r"(?<!\S)#.*", header)]
    try:
        events = yaml.parse(header, Loader=yaml.BaseLoader)
        return [*([type(each).__name__, getattr(each, "value", "")] for each in events), *comments]
    except yaml.YAMLError:
        return [line for line in header.splitlines() if line.strip()]


def _load_leniently(lines: list[str], first_line: int) -> FrontMatter:
    """Clients take `globs: *.ts` and `description: Use for: x`, so such a value gets its quotes."""
    repaired: list[int] = []
    while True:
        try:
            document = _load("\n".join(lines), first_line)
        except yaml.MarkedYAMLError as error:
            marks = [mark.line for mark in (error.context_mark, error.problem_mark) if mark]
            suspects = [index for index in reversed(marks) if index < len(lines)]
            index = next((index for index in suspects if _lacks_quotes(lines[index])), None)
            if index is None or len(repaired) == _MOST_REPAIRS:
                is_open = "flow" in (error.context or "") or "quoted" in (error.context or "")
                line = first_line + marks[0 if is_open else -1]
                raise ContentError(f"the front matter is not YAML: {error.problem}", line) from None
            lines[index] = _LINE_WITH_VALUE.sub(_with_quotes, lines[index])
            repaired.append(first_line + index)
        except (yaml.YAMLError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise ContentError(f"the front matter is not YAML: {cause}", first_line) from None
        else:
            return document._replace(sloppy_line=min(repaired, default=None))


def _lacks_quotes(line: str) -> bool:
    """An opening bracket or quote that is never closed is a slip, not text."""
    match = _LINE_WITH_VALUE.fullmatch(line)
    if not match or _CLOSERS.get(match[2][0], "") not in match[2][1:]:
        return False
    try:
        yaml.compose(line, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        return True
    return match[2].startswith("!")


def _with_quotes(line: re.Match[str]) -> str:
    return line[1] + json.dumps(line[2].rstrip(), ensure_ascii=False)


def _load(header: str, first_line: int) -> FrontMatter:
    _check_shape(header, first_line)
    loader = _Loader(header)
    root = loader.get_single_node()
    if root is None:
        return FrontMatter({}, "", {})
    if not isinstance(root, yaml.MappingNode):
        raise ContentError("the front matter must be lines of `key: value`", first_line)
    for key in _repeated_keys(root):
        raise ContentError(f"`{key.value}` is given twice", first_line + key.start_mark.line)
    for key, value in root.value:
        key.tag = "tag:yaml.org,2002:str"
        is_plain = isinstance(value, yaml.ScalarNode) and not value.tag.startswith("!")
        if is_plain and key.value in ("name", "description"):
            value.tag = key.tag  # `description: 2024` and `name: no` are text.
    keys = loader.construct_document(root)
    return FrontMatter(
        keys, "", {key.value: first_line + key.start_mark.line for key, _ in root.value}
    )


def _check_shape(header: str, first_line: int) -> None:
    """Aliases and deep nesting let a few lines stand for more than memory holds."""
    depth, anchors = 0, set()
    for event in yaml.parse(header, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        line = first_line + (event.start_mark.line if event.start_mark else 0)
        if depth > MAX_NESTING:
            raise ContentError(f"the front matter nests deeper than {MAX_NESTING} levels", line)
        if not isinstance(event, yaml.AliasEvent):
            anchors.add(getattr(event, "anchor", None))
        elif event.anchor in anchors:
            raise ContentError("the front matter uses a YAML alias; write the value out", line)


def _repeated_keys(mapping: yaml.MappingNode) -> Iterator[yaml.ScalarNode]:
    seen = set()
    for key, value in mapping.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                yield key
            seen.add(key.value)
        if isinstance(value, yaml.MappingNode):
            yield from _repeated_keys(value)


class Unquoted(str):
    """A value for a client that takes the rest of the line as it stands, quotes included."""


class _Dumper(yaml.SafeDumper):
    """Writes as Prettier does: lists indented, double quotes where they need no escapes."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        text = self.event.value  # type: ignore[union-attr]
        if isinstance(text, Unquoted):
            return ""
        needs_escapes = '"' in text or "\\" in text
        return '"' if "\n" in text or (style == "'" and not needs_escapes) else style


_Dumper.add_representer(Unquoted, _Dumper.represent_str)


class _SingleQuoteDumper(_Dumper):
    """As Prettier does under `singleQuote`."""

    def choose_scalar_style(self) -> str:
        style = super().choose_scalar_style()
        text = self.event.value  # type: ignore[union-attr]
        return "'" if style == '"' and text.isprintable() and "'" not in text else style


def with_keys_added(text: str, keys: Mapping[str, Any]) -> str:
    """The text with these keys at the end of its front matter. Its other lines stay as they are."""
    parts, added = split(text), split(render(keys, ""))
    assert added, "what `render` writes has front matter"
    header, body = (parts.header, parts.body) if parts else ("", with_lf(text))
    edited = f"---\n{header}{added.header}---\n{body}"
    return edited.replace("\n", "\r\n") if "\r\n" in text else edited


def render(
    keys: Mapping[str, Any], body: str, comment: str = "", single_quotes: bool = False
) -> str:
    """Markdown with these keys as its front matter. The comment is its first line."""
    header = f"# {comment}\n" if comment else ""
    if keys:
        dumper = _SingleQuoteDumper if single_quotes else _Dumper
        header += yaml.dump(
            dict(keys), Dumper=dumper, sort_keys=False, allow_unicode=True, width=1 << 30
        )
    return f"---\n{header}---\n" + (f"\n{body}" if body else "")
