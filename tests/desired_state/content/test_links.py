"""A relative link leads to the same file wherever its text lands."""

import pytest

from desired_state.content.links import relinked

OLD, NEW = ".github/notes.md", ".agents/rules/notes.md"
exists = {".github/near by.md", ".github/logo.png"}.__contains__


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[a](../docs/a.md#top 'A')", "[a](../../docs/a.md#top 'A')"),
        ("[`a`](../docs/) [b](../../out.md)", "[`a`](../../docs/) [b](../../../out.md)"),
        ("![l](logo.png)", "![l](../../.github/logo.png)"),
        ("[n](near%20by.md)", "[n](../../.github/near%20by.md)"),
        ("[n](<./near by.md>)", "[n](<../../.github/near by.md>)"),
        ("[a]: ../docs/a.md\r\n", "[a]: ../../docs/a.md\r\n"),
        ('<img src="../a.png">', '<img src="../../a.png">'),
        ("See @../a.md and #file:../b.md", "See @../../a.md and #file:../../b.md"),
    ],
)
def test_a_link_follows_its_target(before, after):
    assert relinked(before, OLD, NEW, exists) == after


@pytest.mark.parametrize(
    "text",
    [
        "[a](https://x.test/../a) [b](/docs/a.md) [c](#top) [d](mailto:a@x.test)",
        "[named from the root](docs/a.md)",
        "`[a](../a.md)`\n\n```md\n[a](../a.md)\n```\n",
        "[^note]: ../ is the parent\n",
    ],
)
def test_other_text_stays(text):
    assert relinked(text, OLD, NEW, exists) == text
