"""Arguments and paths as models and people really give them."""

import unicodedata

import pytest
from mcp import MCPError

from mcp_server.tools import all_tools
from tests.mcp_server.client import in_process
from tests.support import harness, write


def test_every_tool_names_the_arguments_that_it_ignored(root):
    with in_process(root) as client:
        for name in all_tools():
            assert "made_up" in client.call(name, made_up=1).text, name
            plain = client.call(name, made_up=None, wait_for_previous=True).text
            assert "gnored" not in plain.partition("Ignored files")[0], name


def test_an_ignored_argument_comes_with_what_was_meant_and_keeps_the_replys_form(root):
    harness(root, "setup")
    write(root, {"long": "a line\n" * 9000})
    with in_process(root) as client:
        reply = client.data("harness_add", name="a", made_up=True, dependsOn=[1])
        assert reply["ignoredArguments"].startswith(
            "made_up, dependsOn (did you mean depends_on?)."
        )
        assert reply["added"]["name"] == "a"
        assert "ignoredArguments" not in client.data("search_repo", query="x", ignoreCase=True)
        both = client.data("search_repo", query="x", ignoreCase=True, ignore_case=False)
        assert both["ignoredArguments"].startswith("ignoreCase")
        assert "ignoredArguments" in client.data("mem_context", size=1)[-1]
        page = client.data("read_file", path="long", lines=5)
        assert "Go on with start_line" in page["note"] and "lines" in page["ignoredArguments"]


def test_a_list_or_a_text_is_taken_in_the_forms_that_models_send(root):
    harness(root, "setup")
    with in_process(root) as client:
        client.data("harness_add", name="one")
        assert client.data("harness_add", name=404)["added"]["name"] == "404"
        forms = [("[1]", [1]), (["1"], [1]), ('["1", 2]', [1, 2]), ("1, 2", [1, 2]), (1, [1])]
        for number, (given, meant) in enumerate(forms):
            added = client.data("harness_add", name=f"f{number}", depends_on=given)["added"]
            assert added["depends_on"] == meant
        updated = client.data("harness_update", id="2", depends_on="[1]")["updated"]
        assert updated["depends_on"] == [1]
        assert "depends_on" in client.error("harness_add", name="x", depends_on={"id": 1})


def test_an_absolute_path_inside_the_repo_is_taken(root):
    write(root, {"src/a.py": "one\n", "harness.config.json": {"ignored": ["key"]}, "key": "k"})
    write(root.parent, {"outside": "x"})
    (alias := root.parent / "alias").symlink_to(root)
    with in_process(root) as client:
        for base in (root, alias):
            assert client.data("read_file", path=f"{base}/src/a.py")["content"] == "one"
            assert client.data("list_files", pattern=f"{base}/src")["files"] == ["src/a.py"]
            assert client.data("search_repo", query="one", include=f"{base}/**/*.py")["matches"]
            assert "ignored" in client.error("read_file", path=f"{base}/key")
            assert "outside" in client.error("read_file", path=f"{base}/../outside")
            config = f"{base}/harness.config.json"
            assert "protected" in client.error("write_file", path=config, content="{}")
        assert "outside" in client.error("read_file", path=str(root.parent / "outside"))
        client.data("write_file", path=f"{root}/src/b.py", content="two")
    assert (root / "src/b.py").read_text() == "two"


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_name_in_the_other_normal_form_is_the_same_file(root, stored, typed):
    on_disk, given = (unicodedata.normalize(form, "año/café.md") for form in (stored, typed))
    write(root, {on_disk: "one"})
    with in_process(root) as client:
        assert client.data("read_file", path=given)["content"] == "one"
        assert client.data("list_files", pattern=given[:-8].split("/")[0])["total"] == 1
        client.data("write_file", path=given, content="two")
        assert client.data("list_files")["total"] == 1
        write(root, {"harness.config.json": {"ignored": [given]}})
        assert "ignored" in client.error("read_file", path=on_disk)
        assert not client.data("search_repo", query="two")["matches"]
    assert (root / on_disk).read_text() == "two"


@pytest.mark.parametrize(
    ("content", "form"),
    [
        ("a\r\nb\r\n", {"lineEnds": "CRLF", "finalNewline": True}),
        ("a\nb", {"lineEnds": "LF", "finalNewline": False}),
        ("a\rb\r", {"lineEnds": "CR", "finalNewline": True}),
        ("\ufeffa\n", {"lineEnds": "LF", "finalNewline": True, "bom": True}),
        ("a\n" * 40_000 + "b\r\n", {"lineEnds": "mixed", "finalNewline": True}),
        ("", {"lineEnds": "none", "finalNewline": False}),
    ],
    ids=range(6),
)
def test_read_file_tells_how_the_file_is_saved(root, content, form):
    write(root, {"a": content})
    with in_process(root) as client:
        reply = client.data("read_file", path="a", end_line=1)
    assert {key: reply[key] for key in ("lineEnds", "finalNewline", "bom") if key in reply} == form


def test_a_link_in_our_own_folders_gives_no_ignored_file(root):
    write(root, {".env": "marker", "wish.md": "wish", ".harness/inbox/README.md": ""})
    write(root, {"harness.config.json": {"ignored": [".env"]}, ".harness-docs/x": ""})
    (root / ".harness/inbox/e.md").symlink_to("../../.env")
    (root / ".harness/inbox/w.md").symlink_to("../../wish.md")
    (root / ".harness-docs/specs.md").symlink_to("../.env")
    with in_process(root) as client:
        assert "is withheld" in client.error("inbox_consume", filename="e.md")
        assert "wish" in client.text("inbox_consume", filename="w.md")
        with pytest.raises(MCPError, match="is withheld"):
            client.request("read_resource", "harness://docs/specs")
    assert (root / ".harness/inbox/e.md").is_symlink()


def test_a_new_config_hides_env_files_and_keys_but_not_their_examples(root):
    hidden = (".env", "app/.env.local", "certs/server.key", "deploy/id_ed25519")
    shown = (".env.example", "app/.env.local.sample", "deploy/id_ed25519.pub", "src/env.py")
    write(root, dict.fromkeys((*hidden, *shown), "marker"))
    harness(root, "setup")
    with in_process(root) as client:
        assert all("is withheld" in client.error("read_file", path=path) for path in hidden)
        assert all(client.data("read_file", path=path)["content"] for path in shown)
        found = client.data("search_repo", query="marker")["matches"]
        assert {match["path"] for match in found} == set(shown)
