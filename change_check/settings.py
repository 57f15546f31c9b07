"""Other tools' config files as plain data, whatever their format."""

import configparser
from collections.abc import Iterator
from typing import Any

from testing.languages import language_of
from testing.languages.syntax import Node, Tree, bare, is_readable, outermost, unquoted
from workspace import json_text, toml_text
from workspace.errors import ContentError

# What a reader raises for a text that is not of its format.
UNREADABLE = (ContentError, ValueError, TypeError, SyntaxError, RecursionError, configparser.Error)
_INI_NAMES = (".ini", ".cfg", ".flake8", "pylintrc", ".coveragerc", "staticcheck.conf")
_MAX_VALUES = 100_000  # YAML's aliases can make a few lines stand for billions of values.


def read(path: str, source: str) -> Any:
    if not source.strip():
        return {}
    if path.endswith(".toml"):
        return toml_text.loads(source)
    if path.endswith(_INI_NAMES):
        return read_ini(source)
    if language_of(path):
        return _read_script(path, source)
    is_json = path.endswith((".json", ".jsonc")) or source.lstrip().startswith(("{", "/"))
    return json_text.parse_jsonc(source) if is_json else read_yaml(source)


def read_ini(source: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, allow_no_value=True, inline_comment_prefixes=("#",)
    )
    parser.read_string(source)
    return {name: dict(parser[name]) for name in parser.sections()}


def read_yaml(source: str) -> Any:
    """Every scalar stays text, so that the key `on` is no truth value."""
    import yaml

    try:
        document = yaml.load(source, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error
    if any(count > _MAX_VALUES for count, _ in enumerate(values_in(document))):
        raise ValueError("too many values")
    return document


def values_in(document: object) -> Iterator[object]:
    """The document and everything in it."""
    waiting = [document]
    while waiting:
        value = waiting.pop()
        yield value
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def at(document: object, dotted: str) -> Any:
    for step in dotted.split("."):
        document = mapping(document).get(step)
    return document


def _read_script(path: str, source: str) -> list[object]:
    """A config in JavaScript is not run. Its object literals are read, and the presets it names."""
    language = language_of(path)
    if language is None or not is_readable(source):
        raise ValueError("too large")
    tree = language.parse(path, source)
    ignored = [each for chain in tree.chains(r"^globalIgnores\(") for each in chain.arguments[:1]]
    return [
        {"extends": [chain.path for chain in tree.chains(r"\bconfigs\.")]},
        *({"ignores": _literal(each, tree)} for each in ignored),
        *(_literal(each, tree) for each in outermost(tree.find(("object",)))),
    ]


def _literal(node: Node, tree: Tree) -> object:
    if node.kind == "array":
        return [_literal(each, tree) for each in node.parts]
    if node.kind == "object":
        pairs = (each.parts for each in node.parts if each.kind in tree.kinds.pair)
        return {unquoted(key.text): _literal(value, tree) for key, value in pairs}
    return unquoted(node.text) if node.kind in tree.kinds.string else bare(node.text)
