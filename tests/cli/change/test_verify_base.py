"""`harness verify --base`, as CI calls it, and the action that wraps it."""

import re

import jsonschema
import pytest
from markdown_it import MarkdownIt
from pydantic import TypeAdapter

from benchmarks import merged_changes
from change_check.report import ChangeReport, FeatureWork, Finding, Requirement
from cli.change.render import markdown
from tests.support import (
    PROJECT,
    commit_all,
    git,
    harness,
    harness_json,
    read_json,
    write,
)
from tests.workflow.project import Project

TEST = "def test_a():\n    assert f() == 1\n"
BASE = ("verify", "--base", "main")
SCHEMA = read_json(PROJECT / "docs/schemas/change.schema.json")


@pytest.fixture
def weakened(root):
    config = {"testing": {"fastCommand": "git --version"}}
    write(root, {"test_a.py": TEST, "harness.config.json": config})
    harness(root, "setup")
    commit_all(root)
    git(root, "switch", "-qc", "work")
    write(root, {"test_a.py": f"@pytest.mark.skip\n{TEST}"})
    return root


def test_only_what_needs_a_person_can_be_accepted(weakened):
    said = "test_a.py::test_a is now skipped"
    harness(weakened, "verify", "--strict")
    assert said in harness(weakened, *BASE, code=1).stdout
    assert said in harness(weakened, *BASE, "--accept").stdout
    (weakened / ".mcp.json").unlink()
    result = harness_json(weakened, *BASE, "--accept", "--run", code=1)
    jsonschema.validate(result, SCHEMA)
    assert (result["passed"], result["verdict"]) == (False, "fails")
    assert {each["kind"] for each in result["change"]["findings"]} == {"fails", "needs_person"}


def test_a_base_that_only_the_remote_has_is_found_by_its_plain_name(weakened):
    git(weakened, "update-ref", "refs/remotes/origin/main", "main")
    git(weakened, "branch", "-D", "main")
    assert "tests.skipped" in harness(weakened, *BASE, code=1).stdout


def test_a_merged_approval_is_sought_at_the_base_and_not_the_default_branch(weakened):
    git(weakened, "restore", "test_a.py")
    git(weakened, "update-ref", "refs/remotes/origin/main", "main")
    harness(weakened, "config", "set", "gates.approval", "merged")
    project = Project(weakened)
    feature_id = project.add("export", sdd=True)
    project.write_spec("export")
    project.update(feature_id, "spec_ready")
    project.edit_backlog(0, status="in_progress")
    harness(weakened, "repair", code=None)
    commit_all(weakened)
    git(weakened, "branch", "release")
    harness(weakened, "verify", code=1)
    harness(weakened, "verify", "--base", "release")
    project.write_spec("export", design="Decision: another.\n")
    assert "trail.approval" in harness(weakened, "verify", "--base", "release", code=1).stdout


def test_the_published_schema_is_that_of_the_report():
    made = TypeAdapter(ChangeReport).json_schema(mode="serialization")
    for name, shape in {**made["$defs"], "ChangeReport": made}.items():
        published = SCHEMA["$defs"][name]
        assert list(published["properties"]) == published["required"] == list(shape["properties"])
        for key, field in shape["properties"].items():
            listed = field.get("enum") or field.get("anyOf", [{}])[0].get("enum") or []
            assert set(listed) <= set(published["properties"][key].get("enum", []))


def test_github_gets_annotations_and_the_summary(weakened, tmp_path):
    summary = tmp_path / "summary.md"
    env = {"GITHUB_STEP_SUMMARY": str(summary)}
    printed = harness(weakened, *BASE, "--format", "github", code=1, env=env).stdout
    assert "::warning file=test_a.py,line=2,title=tests.skipped::" in printed
    shown = harness(weakened, *BASE, "--format", "markdown", code=1).stdout
    assert shown == summary.read_text("utf-8")
    assert shown.startswith("## harness: needs a person\n")


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["--accept"], 2, "needs --base"),
        (["--base", "nope", "--accept"], 1, "names no commit"),
        (["--base", ""], 1, "names no commit"),
        (["--base=--all"], 1, "names no commit"),
    ],
)
def test_no_base_is_no_pass(root, arguments, code, said):
    commit_all(root)
    assert said in harness(root, "verify", *arguments, code=code).stderr


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x> <!-- </details>",
        "[a](http://x.example) ![b](c) www.x.example @team #12 :tada: GH-1",
        "`a` `` b ``` `<b>`x <i>`",
        "a\n\n## harness: passed\n::stop-commands::x\r\x1b[2J",
        "**a** _b_ ~~c~~ $d$ &amp; | \\` <b>",
        "1. a",
        "1) a",
        "- > # a",
    ],
)
def test_text_from_the_change_stays_text(text):
    def shown(said):
        work = FeatureWork(1, said, True, said, said, said, (Requirement(said, (said,)),))
        report = ChangeReport(said, "0", 1, [Finding("fails", "x", said, fix=said)], [work])
        return MarkdownIt().enable("strikethrough").parse(markdown(report, accept=False))

    assert [each.type for each in shown(text)] == [each.type for each in shown("plain")]
    inline = [child for each in shown(text) for child in each.children or ()]
    assert {each.type for each in inline} == {"text", "code_inline"}
    prose = " ".join(each.content for each in inline if each.type == "text")
    assert not re.search(r"[@#<$\x1b]|www\.|http|:\w+:|GH-", prose)


def test_a_long_summary_is_folded_to_a_screen():
    findings = [Finding("needs_person", "x", f"finding {number}") for number in range(500)]
    visible, _, folded = markdown(ChangeReport("main", "0", 1, findings), False).partition(
        "<details>"
    )
    assert visible.count("\n") < 20
    assert "492 more" in folded


def test_the_trial_counts_the_merged_changes_that_need_a_person(root, capsys):
    for content in (TEST, TEST + TEST.replace("_a", "_b"), ""):
        write(root, {"test_a.py": content})
        commit_all(root)
    merged_changes.main([str(root), "--command", "pytest"])
    assert "1 of 2 need a person" in capsys.readouterr().out
