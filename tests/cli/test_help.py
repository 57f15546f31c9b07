import re
import shlex

import pytest
import typer

from cli.app import build_app
from cli.help import EXAMPLES

ROOT = typer.main.get_command(build_app())


def commands(command, name="harness"):
    for child_name, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield f"{name} {child_name}", child
            yield from commands(child, f"{name} {child_name}")


def help_of(name, capsys):
    ROOT([*name.split()[1:], "--help"], prog_name="harness", standalone_mode=False)
    return capsys.readouterr().out


def test_no_help_shows_a_python_type(capsys):
    for name in ["harness", *dict(commands(ROOT))]:
        assert not re.search(r"<(bool|str|int|float|path|list)", help_of(name, capsys)), name


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_shown_and_parses(name, capsys):
    assert f"$ harness {EXAMPLES[name][0][:40]}" in help_of(f"harness {name}", capsys)
    for example in EXAMPLES[name]:
        command, words = ROOT, shlex.split(example)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert command.make_context("harness", words).params


def test_the_everyday_commands_come_first(capsys):
    listed = re.findall(r"(?m)^│ ([a-z]+)  ", help_of("harness", capsys))
    assert listed[:6] == ["status", "feature", "test", "run", "review", "approve"]
    assert listed[-2:] == ["mcp", "hook"]
