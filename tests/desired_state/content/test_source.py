"""Source files as people write them, and front matter as harness writes it."""

import random

import pytest
import yaml

from desired_state.content import globs
from desired_state.content.model import ItemKind
from desired_state.content.source import clashes, combined, parse_item
from workspace import front_matter
from workspace.errors import ContentError


def item(text, kind="rule", name="x", folder=".agents"):
    data = text.encode() if isinstance(text, str) else text
    return parse_item(ItemKind(kind), name, f"{folder}/{kind}s/{name}.md", data)


@pytest.mark.parametrize(
    "header",
    [
        "globs: *.ts,*.tsx",
        "globs: *.ts, *.tsx  ",
        "globs: [*.ts, *.tsx]",
        'applyTo: "*.ts,*.tsx"',
        "paths:\n  - *.ts\n  - *.tsx",
        "paths:\n- '*.ts'\n- '*.tsx'\nalwaysApply: false",
        'paths: ["*.ts", "*.tsx"] # why',
    ],
)
def test_globs_are_read_as_their_own_client_reads_them(header):
    rule = item(f"---\n{header}\n---\nText\n")
    assert (rule.paths, rule.body, rule.warnings) == (("*.ts", "*.tsx"), "Text\n", ())


@pytest.mark.parametrize(
    "header", ["", "globs:", "applyTo: '**'", "applyTo: **", "globs: *.ts\nalwaysApply: true"]
)
def test_these_rules_always_apply(header):
    assert item(f"---\n{header}\n---\nText\n").paths == ()


@pytest.mark.parametrize(
    "text",
    ["Use for: tests", "[WIP] rules", '"Quoted" words', "`a` first", "2024", "no", "!now", "Do:"],
)
def test_a_description_needs_no_quotes(text):
    rule = item(f"---\ndescription: {text}\nglobs: **/*.py\n---\nText")
    assert (rule.description, rule.paths) == (text, ("**/*.py",))


def test_a_colon_in_a_block_of_text_stays_as_it_is():
    rule = item("---\ndescription: |\n  note: a: b\n  c\nglobs: *.py\n---\nText")
    assert rule.description == "note: a: b c"


def test_the_way_a_file_was_saved_changes_nothing():
    clean = "---\ndescription: Café\npaths: [src/**]\n---\n\nOne\n\n---\n\nTwo\n"
    line_ends = (clean.replace("\n", end) for end in ("\r\n", "\r"))
    for saved in ("\ufeff" + clean, *line_ends, "\n" + clean, clean.rstrip()):
        assert item(saved) == item(clean)
    assert item(clean).body == "One\n\n---\n\nTwo\n"


def test_a_file_without_front_matter_is_all_text():
    command = item("# Ship it\n\nNow.\n", "command")
    assert (command.description, command.body) == ("Ship it", "# Ship it\n\nNow.\n")


@pytest.mark.parametrize(
    ("kind", "text", "line", "cause"),
    [
        ("rule", "---\ndescription: a\nText\n", 1, "never ends"),
        ("rule", "---\ndescription: a\npaths: [a, b\n---\n", 3, "not YAML"),
        ("rule", '---\n\ndescription: "open\npaths: a\n---\n', 3, "not YAML"),
        ("rule", "---\n- a\n---\n", 2, "key: value"),
        ("rule", "---\n\npaths: 3\n---\n", 3, "`paths` must be a list"),
        ("rule", "---\nclients: [claud]\n---\n", 2, "names claud; choose from"),
        ("rule", "---\nclaude: yes\n---\n", 2, "that client's keys"),
        ("rule", "---\na: &a [x]\nb: [*a, *a]\n---\n", 3, "alias"),
        ("rule", "---\na: " + "[" * 5000 + "\n---\n", 2, "nest"),
        ("rule", "---\na: " + "x" * 20_000 + "\n---\n", 2, "longer than the limit"),
        ("rule", "---\npaths: '" + "{a,b}" * 40 + "'\n---\n", 2, "limit of 200 globs"),
        ("rule", "---\nwhen: 2024-13-45\n---\n", 2, "not YAML"),
        ("rule", b"one\nCaf\xe9\n", 2, "not UTF-8"),
        ("rule", "a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> main\n", 2, "merge conflict"),
        ("subagent", "---\nreadonly: maybe\n---\nText", 2, "true or false"),
        ("subagent", "---\nreadonly: true\nreadonly: false\n---\nText", 3, "given twice"),
        ("command", "---\ndescription: a\n---\n", 1, "has no text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_line(kind, text, line, cause):
    with pytest.raises(ContentError, match=cause) as raised:
        item(text, kind)
    assert raised.value.line == line


@pytest.mark.parametrize(
    ("kind", "name"), [("rule", "my rule"), ("subagent", "Audit"), ("command", "harness")]
)
def test_a_name_that_some_client_cannot_take_is_refused(kind, name):
    with pytest.raises(ContentError, match="rename it"):
        item("Text", kind, name)


def test_a_key_that_no_client_gets_is_named_with_its_line():
    agent = item("---\nread-only: true\ntools: Read\n---\nText", "subagent")
    misspelt, misplaced = agent.warnings
    assert (misspelt.line, misplaced.line) == (2, 3)
    assert "write `readonly`" in misspelt.message and "client's name" in misplaced.message


def test_the_earliest_folder_wins_and_one_folder_may_not_repeat_a_name():
    own, preset = item("Own"), item("Preset", folder="p")
    other = item("Other", name="y", folder="p")
    assert combined([[own], [preset, other]]) == [own, other]
    assert [error.path for error in clashes([own, other, item("A", name="X")])] == [
        ".agents/rules/X.md"
    ]


def test_braces_are_spelled_out_for_a_line_with_commas():
    assert globs.split("*.{ts,tsx}, a/**") == ["*.{ts,tsx}", "a/**"]
    assert globs.without_braces(["{a,b/{c,d}}.py"]) == ["a.py", "b/c.py", "b/d.py"]


def test_whatever_is_written_reads_back_the_same_in_strict_yaml():
    chance = random.Random(15)
    pieces = [*"ab :#'\"\\\n*[]{}-,&!%é\t", "---", "yes", "\u2028"]
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 8)))
        keys = {"description": text, "list": [text], "map": {"key": text}}
        written = front_matter.render(keys, "Body\n", "A comment")
        assert front_matter.parse(written)[:2] == (keys, "\nBody\n")
        assert next(yaml.safe_load_all(written)) == keys
