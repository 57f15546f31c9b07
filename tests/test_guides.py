"""The guides' commands run, in order, and print what the guides show."""

import html
import os
import re
import shlex

import pytest
import typer

from cli.app import build_app
from scripts.guides import FIRST_GUIDE, GUIDES, run, steps
from tests.support import PROJECT, assert_no_crash, environment

pytestmark = pytest.mark.slow

README = (PROJECT / "README.md").read_text("utf-8")
LATER_GUIDES = re.findall(r"^\d\. .*\(docs/guides/(.*)\.md\)", README, re.M)[1:]


def as_pattern(line):
    """`...` stands for any text, six digits for any feature's id, and spaces for any padding."""
    parts = (" +".join(map(re.escape, part.split())) for part in line.split("..."))
    return re.sub(r"\b\d{6}\b", r"\\d{6}", ".*".join(parts))


def follow(guide, folder):
    for command, shown in steps(guide):
        result = run(command, folder, environment(NO_COLOR="1"))
        assert_no_crash(result.stdout)
        is_refused = any(re.match("error:|Needs a person| *✗", line) for line in shown)
        assert result.returncode == is_refused, f"{command}\n{result.stdout}"
        printed = iter(result.stdout.splitlines())
        for line in shown:
            follows = any(re.fullmatch(as_pattern(line), each.strip()) for each in printed)
            assert follows, f"{line}\nis not next in\n{result.stdout}"


@pytest.mark.skipif(os.name == "nt", reason="needs sh and a pseudo-terminal")
@pytest.mark.parametrize("guide", LATER_GUIDES[1:])
def test_a_reader_can_go_straight_to_a_later_guide(guide, tmp_path):
    follow(FIRST_GUIDE, tmp_path)
    follow(guide, tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="needs sh and a pseudo-terminal")
def test_a_reader_can_follow_the_guides_in_order_in_one_repo(tmp_path):
    assert {FIRST_GUIDE, *LATER_GUIDES} == {page.stem for page in GUIDES.glob("*.md")}
    for guide in (FIRST_GUIDE, *LATER_GUIDES):
        follow(guide, tmp_path)


def test_the_readmes_picture_shows_what_the_guide_does():
    picture = (PROJECT / "docs/review.svg").read_text("utf-8")
    drawn = html.unescape(" ".join(re.findall(r"<text[^>]*>([^<]*)", picture)))
    shown = dict(steps("night"))["harness review"]
    words = " ".join(shown).split()
    assert drawn.split()[-len(words) :] == words, "run: python -m scripts.review_picture"


def test_the_commands_that_are_not_run_have_those_flags():
    root = typer.main.get_command(build_app())
    pages = "".join(
        page.read_text("utf-8") for page in [PROJECT / "README.md", *GUIDES.glob("*.md")]
    )
    blocks = "".join(re.findall(r"^```shell\n(.*?)^```", pages, re.S | re.M))
    lines = re.findall(r"^harness (.*)", blocks, re.M)
    assert lines
    for line in lines:
        command, words = root, shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(line, words)
