import json
import random
import re
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator
from mcp import MCPError

from desired_state.prose import ROLES, TOPICS, doc_text
from desired_state.tool_names import READ_ONLY_TOOLS
from mcp_server.replies import MAX_REPLY_BYTES, render, size
from mcp_server.tools import all_tools
from tests.mcp_server.client import GENERATIONS, connect, in_process
from tests.support import PROJECT, harness, write


def read(client, uri):
    [content] = client.request("read_resource", f"harness://{uri}").contents
    return content


@pytest.mark.parametrize("generation", GENERATIONS)
def test_the_list_of_tools_is_small_flat_and_annotated(root, generation):
    with in_process(root, generation=generation) as client:
        listed = client.request("list_tools").model_dump(by_alias=True, exclude_unset=True)
        assert client.sdk.server_info.name == "harness"
        assert len(client.sdk.instructions) <= 250
    assert len(listed["tools"]) == 23 and size(listed) <= 7_000
    hints = {tool["name"]: tool.get("annotations", {}) for tool in listed["tools"]}
    assert {name for name in hints if hints[name].get("readOnlyHint")} == set(READ_ONLY_TOOLS)
    # With `destructiveHint: false` beside it, Codex would run a mutating tool unasked.
    assert not any("openWorldHint" in each for each in hints.values())
    for tool in listed["tools"]:
        assert tool["inputSchema"]["type"] == "object"
        for name, field in tool["inputSchema"]["properties"].items():
            if "anyOf" in field:  # Gemini's API wants nothing beside it.
                assert name in ("id", "feature_id") and len(field) == 1
                continue
            assert isinstance(field["type"], str) and not {"title", "anyOf", "$ref"} & set(field)


@pytest.mark.parametrize(
    ("given", "is_valid"), [(3, True), ("csv_export", True), (1.5, False), ({}, False)]
)
def test_a_client_that_validates_may_send_an_id_or_a_name(root, given, is_valid):
    with in_process(root) as client:
        schemas = {name: tool.input_schema for name, tool in client.tools().items()}
    event = {"phase": "plan", "actor": "leader", "outcome": "ok", "summary": "x"}
    for tool, arguments in (
        ("harness_add", {"name": "a", "depends_on": [given]}),
        ("harness_update", {"id": given}),
        ("harness_update", {"id": 1, "depends_on": [given]}),
        ("harness_loop_status", {"feature_id": given}),
        ("harness_loop_event", {"feature_id": given, **event}),
    ):
        assert Draft202012Validator(schemas[tool]).is_valid(arguments) == is_valid, tool


def test_arguments_are_forgiving_and_errors_name_the_field(root):
    write(root, {"a": "1\n2\n"})
    with in_process(root) as client:
        extras = {"wait_for_previous": True, "end_line": None, "start_line": "2"}
        assert client.data("read_file", path="a", **extras)["content"] == "2"
        message = client.error("read_file", start_line=0)
        assert "path: Field required" in message and "start_line" in message
        assert "'brief_minimal'" in client.error("harness_status", mode="short")
        assert "did you mean read_file" in client.error("readfile")


def test_toolsets_choose_the_tools(root):
    write(root, {"harness.config.json": {"toolsets": ["inbox"]}})
    with in_process(root) as client:
        assert set(client.tools()) == {"inbox_list", "inbox_consume"}
        assert "toolsets" in client.error("list_files")
        write(root, {"harness.config.json": {"toolsets": ["repo"]}})
        assert client.data("list_files")["files"] == ["harness.config.json"]


@pytest.mark.parametrize("generation", GENERATIONS)
def test_status_resources_and_prompts_in_a_repo_that_was_set_up(root, generation):
    harness(root, "setup")
    write(root, {"src/a": ""})
    with connect(root / "src", generation=generation, name="claude-code") as client:
        brief = client.text("harness_status", mode="brief_minimal")
        assert len(brief.replace(json.dumps(str(root)), "").encode()) <= 450
        assert json.loads(brief)["repo_path"] == str(root)
        verification = client.data("harness_status")["client_verification"]
        assert verification["claude_code"]["state"] == "verified"

        resources = client.request("list_resources").resources
        assert len(resources) == 6 + len(TOPICS)
        for resource in resources:
            [content] = client.request("read_resource", resource.uri).contents
            assert content.text and content.mime_type == resource.mime_type
        assert read(client, "config/raw").text == (root / "harness.config.json").read_text()
        assert json.loads(read(client, "config/resolved").text)["clientId"] == "claude-code"
        assert json.loads(read(client, "health").text)["doctor_summary"]["healthy"]
        assert json.loads(read(client, "loop/active").text) == {"exists": False}
        assert read(client, "docs/specs").text == doc_text("specs")
        assert "server_started" in read(client, "logs/main").text

        assert [prompt.name for prompt in client.request("list_prompts").prompts] == list(ROLES)
        [message] = client.request("get_prompt", "reviewer", {"task": "Feature 3"}).messages
        assert message.content.text.endswith("Feature 3\n")


def test_unknown_resources_and_prompts_and_a_broken_config(root):
    write(root, {"harness.config.json": "{"})
    with in_process(root) as client:
        for request in (("read_resource", "harness://docs/../x"), ("get_prompt", "../x")):
            with pytest.raises(MCPError) as raised:
                client.request(*request)
            assert raised.value.code == -32602
        assert read(client, "config/raw").text == "{"
        with pytest.raises(MCPError, match=r"harness\.config\.json:1"):
            read(client, "config/resolved")
        assert "broken" in client.data("harness_metrics")["note"]


def test_status_of_500_large_features_is_bounded(root):
    features = [
        {"id": n, "name": f"f{n}", "description": "é" * 1000, "status": "pending"}
        for n in range(1, 501)
    ]
    write(root, {".harness/feature_list.json": {"features": features}})
    with in_process(root) as client:
        assert client.data("harness_status")["total_features"] == 500


@pytest.mark.parametrize("seed", range(5))
def test_a_cut_result_fits_stays_json_and_says_how_to_go_on(seed):
    rng = random.Random(seed)

    def text():
        return rng.choice('a"\n漢😀') * rng.choice([1, 300, 5000])

    records = [{"id": n, "text": text(), "tags": [text()] * 3} for n in range(rng.randint(20, 40))]
    for result in (records, {"items": records, "total": 7}, "漢" * 9000):
        reply = render(result, "Ask for one.")
        assert len(reply.encode()) <= MAX_REPLY_BYTES and "Ask for one." in reply
    assert json.loads(render(records, ""))[0].keys() == records[0].keys()
    assert json.loads(render({"items": records, "total": 7}, ""))["total"] == 7


def test_replies_need_no_sdk_and_listing_tools_loads_nothing_heavy():
    program = (
        "import sys; from mcp_server import dispatch, resources; dispatch.all_tools();"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"mcp", "reconciler.planner", "sqlite3", "regex", "pathspec", "filelock"} & set(
        loaded
    )


def test_every_tool_and_argument_is_documented():
    rows = (PROJECT / "docs/mcp-tools.md").read_text("utf-8").splitlines()
    for name, tool in all_tools().items():
        words = {
            w for row in rows if row.startswith(f"| `{name}`") for w in re.findall(r"\w+", row)
        }
        assert {name, tool.risk, *tool.arguments.model_fields} <= words, name
