import random

import pytest

from resources.editors import block
from tests.resources.editors import documents
from workspace.errors import ContentError

MARKERS = block.Markers("<!-- s -->", "<!-- e -->", markdown=True)
START, END = MARKERS.start, MARKERS.end
BLOCK = f"{START}\nours\n{END}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", f"{BLOCK}\n"),
        ("# Team\nRun lint first.", f"# Team\nRun lint first.\n\n{BLOCK}"),
        ("a\n", f"a\n\n{BLOCK}\n"),
        ("a\rb\r", f"a\rb\r\r{START}\rours\r{END}\r"),
        ("a\rb", f"a\rb\r\r{START}\rours\r{END}"),
        ("a\n\n", f"a\n\n\n{BLOCK}\n"),
        ("a\r\n", f"a\r\n\r\n{START}\r\nours\r\n{END}\r\n"),
        (f"```\n{BLOCK}\n```\n", f"```\n{BLOCK}\n```\n\n{BLOCK}\n"),
        (f"<p>\n```\n\n{BLOCK}\n```\n", f"<p>\n```\n\n{BLOCK}\n```\n\n{BLOCK}\n"),
        ("- ```\n  ends with its item\n", f"- ```\n  ends with its item\n\n{BLOCK}\n"),
    ],
)
def test_a_block_is_appended_and_comes_out_again(before, after):
    assert block.read(before, MARKERS) is None
    assert block.put(before, MARKERS, "ours\n") == after
    assert block.remove(after, MARKERS) == before


def test_a_block_is_found_after_the_file_was_saved_with_cr_line_ends():
    text = f"a\n\n{BLOCK}\n".replace("\n", "\r")
    assert block.put(text, MARKERS, "new\n") == text.replace("ours", "new")
    assert block.remove(text, MARKERS) == "a\r"


def test_a_body_is_replaced_where_it_stands():
    text = f"a\n {START} \r\nold\r\n{END}\r\nb"
    assert block.read(text, MARKERS) == "old\n"
    assert block.put(text, MARKERS, "one\ntwo\n") == text.replace("old", "one\r\ntwo")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"a\n\n{BLOCK}\n\nb\n", "a\n\nb\n"),
        (f"a\n\n{BLOCK}\nb\n", "a\n\nb\n"),
        (f"a\n{BLOCK}\n\nb\n", "a\n\nb\n"),
        (f"{BLOCK}\n\na\n", "a\n"),
        (f"a\n{BLOCK}", "a"),
        (BLOCK, ""),
    ],
)
def test_a_moved_block_leaves_the_paragraphs_around_it_apart(before, after):
    assert block.remove(before, MARKERS) == after


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        (f"a\n{START}\nb\n", "start marker with no", 2),
        (f"{START}\n{BLOCK}\n", "start marker with no", 1),
        (f"a\n\n{END}\n", "end marker with no", 3),
        (f"{END}\n{START}\n", "end marker with no", 1),
        (f"{BLOCK}\n{END}\n", "end marker with no", 4),
        (f"{BLOCK}\n{BLOCK}\n", "second managed block", 4),
        ("a\n~~~\nb\n```\n", "never closed", 2),
    ],
)
def test_a_block_in_doubt_is_refused_with_its_line(text, cause, line):
    with pytest.raises(ContentError, match=cause) as refusal:
        block.put(text, MARKERS, "ours\n")
    assert refusal.value.line == line


@pytest.mark.parametrize("body", [f"{END}\n", "```\n"])
def test_a_body_that_would_hide_the_end_of_its_block_is_refused(body):
    with pytest.raises(ContentError, match="cannot take a block"):
        block.put("a\n", MARKERS, body)


def test_outside_markdown_nothing_is_code():
    markers = block.Markers("# start", "# end", markdown=False)
    assert block.put("```\n", markers, "logs/\n") == "```\n\n# start\nlogs/\n# end\n"


def test_generated_markdown_keeps_its_text_and_gets_it_back():
    for seed in range(1000):
        original = documents.markdown_text(random.Random(seed), MARKERS)
        text = block.put(block.put(original, MARKERS, "old\n"), MARKERS, "```\nnew\n```\n")
        assert text.startswith(original)
        assert block.read(text, MARKERS) == "```\nnew\n```\n"
        assert block.remove(text, MARKERS) == original


def test_damaged_markdown_is_edited_rightly_or_refused():
    for seed in range(1000):
        rng = random.Random(seed)
        sound = block.put(documents.markdown_text(rng, MARKERS), MARKERS, "old\n")
        text = documents.damaged(rng, sound)
        try:
            edited = block.put(text, MARKERS, "new\n")
        except ContentError as refusal:
            assert refusal.line
            continue
        assert block.read(edited, MARKERS) == "new\n"
        assert block.remove(edited, MARKERS) == block.remove(text, MARKERS)
